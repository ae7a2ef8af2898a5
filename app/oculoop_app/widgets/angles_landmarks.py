"""The list of a scan's landmarks: the state of each, and what can be done with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from oculoop.segmentation.biometry.landmarks import TITLES, Landmarks
from oculoop_app.theme import MUTED, icon
from oculoop_app.widgets.angles_overlay import STATE_COLOURS
from oculoop_app.widgets.basics import column, label, row


class LandmarkList(QWidget):
    zoom_asked = Signal(str)
    """With the landmark's name, as are the others."""
    place_asked = Signal(str)
    hide_asked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._states = {name: label() for name in TITLES}
        rows = []
        for name, title in TITLES.items():
            actions = (
                ("magnify", f"Zoom to the {title.lower()}", self.zoom_asked),
                ("crosshairs", f"Place the {title.lower()} with a click", self.place_asked),
                ("eye-off-outline", f"The {title.lower()} is not visible", self.hide_asked),
            )
            buttons = (
                _button(picture, text, partial(signal.emit, name)) for picture, text, signal in actions
            )
            rows.append(row(label(title), None, self._states[name], 4, *buttons, spacing=0))
        self.setLayout(column(*rows, spacing=0))

    def show_landmarks(self, landmarks: Landmarks) -> None:
        for name, shown in self._states.items():
            state = landmarks[name].state if name in landmarks else None
            if shown.text() != (text := state or "not placed"):
                shown.setText(text)
                shown.setStyleSheet(f"color: {STATE_COLOURS[state] if state else MUTED}")


def _button(picture: str, text: str, on_click: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setIcon(icon(picture))
    made.setToolTip(text)
    made.setAccessibleName(text)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setFixedSize(24, 24)
    made.clicked.connect(lambda: on_click())
    return made
