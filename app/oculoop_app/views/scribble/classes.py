"""The classes to draw with, which are also the legend, and the dialog that changes them."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QLineEdit, QPushButton, QWidget

from oculoop.arrays import BACKGROUND
from oculoop.operations.projects import TissueClass, add_class, change_class, list_classes
from oculoop_app.menus import Menus
from oculoop_app.session import Session
from oculoop_app.theme import class_colour
from oculoop_app.widgets.basics import button, column, label, row, scrolling, tooltip
from oculoop_app.widgets.dialogs import Dialog
from oculoop_app.widgets.wording import capital

_LAST_DIGIT = 9
_LONGEST_NAME_PX = 140


def _swatch(class_id: int) -> QPixmap:
    swatch = QPixmap(14, 14)
    swatch.fill(class_colour(class_id))
    return swatch


class ClassList(QWidget):
    """A class's key is its id, and so never changes."""

    picked = Signal(int)

    def __init__(self, menus: Menus) -> None:
        super().__init__()
        self.names: dict[int, str] = {}
        self._buttons: dict[int, QPushButton] = {}
        self._list = column(spacing=2)
        self.setLayout(
            column(row(label("Draw", "section"), None, menus.button("edit_classes")), self._list, spacing=0)
        )

    def set_classes(self, tissues: list[TissueClass]) -> None:
        for old in self._buttons.values():
            old.hide()
            old.deleteLater()
        self.names = {t.id: capital(t.name) for t in tissues if not t.retired}
        self.names[BACKGROUND] = "Background"
        self._buttons = {}
        for class_id, name in self.names.items():
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _LONGEST_NAME_PX)
            self._buttons[class_id] = made = button(f" {short}", partial(self.picked.emit, class_id), "class")
            made.setAccessibleName(name)
            made.setToolTip(tooltip(name) if short != name else "")
            made.setIcon(QIcon(_swatch(class_id)))
            made.setCheckable(True)
            made.setLayout(row(None, label(str(class_id) if class_id <= _LAST_DIGIT else "", "muted"), 8))
            self._list.addWidget(made)

    def show_picked(self, picked: int | None) -> None:
        for class_id, each in self._buttons.items():
            each.setChecked(class_id == picked)

    def digits(self) -> dict[str, int]:
        """Class ids by the action that picks them."""
        return {f"digit_{class_id}": class_id for class_id in self.names if class_id <= _LAST_DIGIT}


def edit_classes(parent: QWidget, session: Session) -> None:
    def save() -> None:
        try:
            if new.text().strip():
                add_class(session.project, new.text())
                new.clear()
            # Those in use come first, so that the project is never left with none.
            for class_id, (name, in_use) in sorted(rows.items(), key=lambda item: not item[1][1].isChecked()):
                change_class(session.project, class_id, name.text(), retired=not in_use.isChecked())
        finally:
            session.classes_changed.emit()

    grid, tissues = QGridLayout(), list_classes(session.project)
    rows = {t.id: (QLineEdit(t.name), QCheckBox("In use")) for t in tissues}
    for class_id, (name, in_use) in rows.items():
        in_use.setChecked(not tissues[class_id - 1].retired)
        for place, part in enumerate((QLabel(pixmap=_swatch(class_id)), name, in_use)):
            grid.addWidget(part, class_id, place)
    new = QLineEdit(placeholderText="Add a class, such as lens")
    grid.addWidget(new, len(rows) + 1, 1)
    listing = scrolling(column(grid, None))
    listing.setFixedHeight(min(40 * (len(rows) + 1), 360))
    advice = "A class that is not in use keeps its number and its labels, but has no brush."
    dialog = Dialog(parent, "Classes", label(advice, "muted", wrap=True), listing, width=400)
    dialog.add_button("Cancel")
    dialog.add_button("Save", save, primary=True)
    dialog.open()
    new.setFocus()
