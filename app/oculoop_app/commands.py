"""The actions that the window handles itself, whichever screen shows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from oculoop_app.actions import SCREEN_NAMES, STUDY
from oculoop_app.menus import Handlers
from oculoop_app.views.help import show_about, show_keys
from oculoop_app.views.welcome import forms
from oculoop_app.widgets.dialogs import choose_folder, tell

# What needs the store is imported on use, which keeps the launch short.
if TYPE_CHECKING:
    from oculoop_app.session import Session
    from oculoop_app.views.importing.dialog import What
    from oculoop_app.window import Window

_IMPORTS: tuple["What", ...] = "scans", "photos", "scribbles", "masks"


def handlers(window: "Window") -> Handlers:
    offered: dict[str, Callable[[], object]] = {
        "go_welcome": partial(window.go_to, "welcome"),
        "new_project": lambda: forms.ask_new_project(window, window.open_project),
        "open_project": lambda: choose_folder(window, "Open a project's folder", window.open_project),
        "open_packet": partial(_choose_packet, window),
        "open_demo": lambda: forms.make_demo(window, window.open_project),
        "change_person": lambda: forms.ask_person(window, window.set_person),
        "show_keys": lambda: show_keys(window, window.menus),
        "about": lambda: show_about(window),
        "quit": window.close,
    }
    if (session := window.session) is None:
        return offered
    from oculoop_app.views import packet, upkeep

    offered |= upkeep.handlers(window, session)
    if session.assignment:
        screen = session.first_screen()
        del offered["change_person"]
        offered["return_packet"] = partial(packet.return_work, window, session)
        return offered | {f"go_{screen}": partial(window.go_to, screen)}
    offered |= {f"go_{name}": partial(window.go_to, name) for name in SCREEN_NAMES}
    offered |= {action.id: partial(_in_study, window, action.id) for action in STUDY}
    for what in _IMPORTS:
        offered[f"import_{what}"] = partial(_import, window, session, what, [])
    if session.training.running:
        offered |= {"stop_training": session.training.stop, "cancel_training": session.training.cancel}
    return offered


def take_drop(window: "Window", paths: list[Path]) -> None:
    """Open a project or a packet. Import anything else."""
    from oculoop.formats.packets import PACKET_SUFFIX
    from oculoop.operations.projects import is_project

    if is_project(paths[0]) or paths[0].suffix == PACKET_SUFFIX:
        window.open_project(paths[0])
    elif window.session is None or window.session.assignment:
        tell(
            window, "Open a project first", "Make or open a project of your own, then drop the images again."
        )
    else:
        _import(window, window.session, "photos" if window.current in ("grade", "review") else "scans", paths)


def _choose_packet(window: "Window") -> None:
    from oculoop_app.views.packet import choose_packet

    choose_packet(window, window.open_project)


def _import(window: "Window", session: "Session", what: "What", paths: list[Path]) -> None:
    from oculoop_app.views.importing.dialog import ImportDialog

    def show_them() -> None:
        screens = ("grade", "review") if dialog.what == "photos" else ("scribble",)
        if window.current not in (*screens, "study"):
            window.go_to(screens[0])

    dialog = ImportDialog(window, session, what, paths)
    dialog.imported.connect(show_them)
    dialog.open()


def _in_study(window: "Window", action_id: str) -> None:
    window.go_to("study")
    window.screens["study"].handlers()[action_id]()
