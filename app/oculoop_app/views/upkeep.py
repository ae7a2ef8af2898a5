"""Keeping the open project safe: backups, a check, a copy, and moving it off a risky drive."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox

from oculoop.errors import OculoopError
from oculoop.operations import backups
from oculoop.operations.checking import check_project
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.welcome.forms import usual_place
from oculoop_app.widgets.basics import label, when
from oculoop_app.widgets.dialogs import Dialog, ask, choose_folder, reporting, tell
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.wording import first_lines

if TYPE_CHECKING:
    from oculoop_app.window import Window


def handlers(window: "Window", session: Session) -> Handlers:
    project = session.project

    def copy_into(parent: Path) -> None:
        copy = parent / f"{project.folder.name} {datetime.now():%Y-%m-%d %H.%M}"
        ProgressDialog(
            window,
            "Saving a copy",
            lambda progress: backups.copy_project(project, copy, progress),
            lambda _: tell(window, "The copy is saved", f"{copy} is a whole project that opens by itself."),
        )

    def checked(problems: list[str]) -> None:
        text = first_lines(problems) or "Every image, label and model is intact."
        tell(window, "The check found problems" if problems else "The project is sound", text)

    return {
        "back_up": lambda: ProgressDialog(
            window,
            "Backing up",
            lambda _: backups.back_up(project),
            lambda _: session.message.emit("The project is backed up."),
        ),
        "save_copy": lambda: choose_folder(window, "Save a copy in", copy_into),
        "check": lambda: ProgressDialog(
            window, "Checking the project", lambda progress: check_project(project, progress), checked
        ),
        "restore": lambda: offer_restore(window, project.folder),
    }


def offer_restore(window: "Window", folder: Path, why: str = "") -> None:
    if not (saved := backups.list_backups(folder)):
        raise OculoopError(why or "There is no backup yet. One is made every ten minutes while you work.")

    def restore(backup: Path) -> None:
        window.close_project()
        ProgressDialog(
            window,
            "Restoring",
            lambda _: backups.restore(folder, backup),
            lambda _: window.open_project(folder),
        )

    choice = QComboBox()
    choice.addItems([when(backup.time) for backup in saved])
    effect = "The project goes back to how it was then. Its present state is kept in the backups folder."
    dialog = Dialog(window, "Restore a backup", label(f"{why}\n\n{effect}".strip(), wrap=True), choice)
    dialog.add_button("Cancel")
    dialog.add_button("Restore", lambda: restore(saved[choice.currentIndex()].path), primary=True)
    dialog.open()


def offer_move(window: "Window", session: Session) -> None:
    """If the project lies where its database is at risk."""
    project = session.project

    def move(destination: Path) -> None:
        with reporting(window):
            window.close_project()
            ProgressDialog(
                window,
                "Moving the project",
                lambda progress: backups.move_project(project, destination, progress),
                lambda _: window.open_project(destination),
            )

    if risk := backups.location_risk(project):
        local = usual_place() / project.folder.name
        answers = {
            "Choose a place…": lambda: choose_folder(window, "Move it to", lambda p: move(p / local.name)),
            "Move it": lambda: move(local),
        }
        text = f"{risk}\n\nMove it to {local}? The old folder stays as a backup."
        ask(window, "Move this project to this computer", text, answers, cancel="Not now")
