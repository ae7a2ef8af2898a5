"""Asking who is working, and what a new project is to be."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from oculoop.errors import OculoopError
from oculoop_app.preferences import recent
from oculoop_app.widgets.basics import button, label, row
from oculoop_app.widgets.dialogs import Dialog, choose_file, choose_folder
from oculoop_app.widgets.progress import ProgressDialog

_SCALES = {
    "gon": "Unlikely, suspect, certain (glaucomatous optic neuropathy)",
    "referable": "Non-referable, referable",
}


def ask_person(parent: QWidget, then: Callable[[str], object]) -> None:
    from oculoop.operations.projects import default_person

    def chosen() -> None:
        if not (person := " ".join(name.currentText().split())):
            raise OculoopError("Enter a name or initials.")
        dialog.accepted.connect(lambda: then(person))

    name, typed = QComboBox(), QLineEdit()
    name.setLineEdit(typed)
    name.addItems(recent("people") or [default_person()])
    # Completing "Ann" to "Anna" would put one grader's votes under another's name.
    name.setCompleter(None)  # type: ignore[arg-type]
    why = "Every stroke and vote is saved with this name. Use the same one each time."
    dialog = Dialog(parent, "Who is working?", label(why, "muted", wrap=True), name, width=380)
    dialog.add_button("Cancel")
    dialog.add_button("Continue", chosen, primary=True)
    dialog.open()
    name.setFocus()
    typed.selectAll()


def ask_new_project(parent: QWidget, then: Callable[[Path], object]) -> None:
    from oculoop.operations.projects import DEFAULT_CLASSES, create_project

    def create() -> None:
        if not name.text().strip() or not Path(place.text()).is_absolute():
            raise OculoopError("Give the project a name, and choose the folder to keep it in.")
        folder = Path(place.text()) / name.text().strip()
        create_project(folder, classes.text().split(","), scale.currentData()).close()
        dialog.accepted.connect(lambda: then(folder))

    def use_scale_file(path: Path) -> None:
        scale.addItem(path.name, str(path))
        scale.setCurrentIndex(scale.count() - 1)

    name, place = QLineEdit(placeholderText="Angle study"), QLineEdit(str(usual_place()))
    classes, scale = QLineEdit(", ".join(DEFAULT_CLASSES)), QComboBox()
    for key, text in _SCALES.items():
        scale.addItem(text, key)
    browse = button("Choose…", lambda: choose_folder(dialog, "Keep it in", lambda p: place.setText(str(p))))
    own = button("From a file…", lambda: choose_file(dialog, "Grading scale", "", use_scale_file))
    form = QFormLayout(verticalSpacing=10, horizontalSpacing=14)
    form.addRow("Name", name)
    form.addRow("Keep it in", row(place, browse))
    form.addRow("Tissues on scans", classes)
    form.addRow("Grades of photographs", row(scale, own))
    advice = "A project is one folder. Keep it on this computer's own disk, not on a shared or synced drive."
    dialog = Dialog(parent, "New project", label(advice, "muted", wrap=True), form)
    dialog.add_button("Cancel")
    dialog.add_button("Create", create, primary=True)
    dialog.open()
    name.setFocus()


def make_demo(parent: QWidget, then: Callable[[Path], object]) -> None:
    """Open the demo study, making it on first use."""
    from oculoop.operations.demo import create_demo

    folder = usual_place() / "Demo (synthetic)"
    ProgressDialog(
        parent,
        "Preparing the synthetic study",
        lambda progress: create_demo(folder, progress=progress).close(),
        lambda _: then(folder),
    )


def usual_place() -> Path:
    # Not Documents, which hospital PCs often redirect to a share or to OneDrive.
    return Path.home() / "Oculoop"
