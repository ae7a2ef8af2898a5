"""Small parts that every screen is put together from. Users' text is never read as markup."""

import html
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from oculoop_app.theme import MUTED, icon

Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | int | None
"""In a row or column, a number is a gap in pixels and None takes up the slack."""


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Roles: title, heading, section, muted, warning."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def tooltip(text: str) -> str:
    """Tooltips have no plain-text mode, so the text is escaped."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def when(time: datetime | str) -> str:
    """A UTC time, or its ISO text, in the user's own zone."""
    local = (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """Roles: primary, choice. It is reached by Tab, but a click leaves the keyboard where it was."""
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    return made


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Roles: panel, card, hint, alert."""
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(layout))
    return area


class EmptyState(QWidget):
    """Fills the place of missing content, and says what to do next."""

    def __init__(self, icon_name: str, title: str, advice: str, *buttons: QWidget) -> None:
        super().__init__()
        picture = QLabel()
        picture.setPixmap(icon(icon_name, MUTED).pixmap(56, 56))
        self.title, self.advice = label(title, "title", wrap=True), label(advice, "muted", wrap=True)
        for each in (picture, self.title, self.advice):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = frame(column(None, picture, self.title, self.advice, 8, row(None, *buttons, None), None))
        middle.setMaximumWidth(480)
        layout = row(None, middle, None, margin=24)
        layout.setStretchFactor(middle, 100)
        self.setLayout(layout)


def _fill(layout: Box, parts: tuple[Part, ...], margin: int, spacing: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
