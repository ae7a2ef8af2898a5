"""A grading scale on screen: its colours, its keys and its buttons."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from oculoop.grading.scales import Grade, Scale
from oculoop_app.actions import DIGITS
from oculoop_app.menus import Handlers
from oculoop_app.theme import SURROUND
from oculoop_app.widgets.basics import button, column, label
from oculoop_app.widgets.wording import capital

# Okabe and Ito's colours: cool for healthy, warm for referable, and greys for ungradable.
_HEALTHY = "#56b4e9", "#009e73", "#99ddff"
_REFERABLE = "#e69f00", "#e8632b", "#cc79a7", "#f0e442"
_UNGRADABLE = "#b4bac2", "#858c96"
_KEY_POINTS = 22


def grade_colours(scale: Scale) -> list[str]:
    """In the order of `scale.grades`."""
    healthy, referable, ungradable = cycle(_HEALTHY), cycle(_REFERABLE), cycle(_UNGRADABLE)
    return [next((referable if g.referable else healthy) if g.gradable else ungradable) for g in scale.grades]


def grade_handlers(scale: Scale, choose: Callable[[Grade], object]) -> Handlers:
    return {digit.id: partial(choose, grade) for digit, grade in zip(DIGITS, scale.offered, strict=False)}


def grade_labels(scale: Scale) -> dict[str, str]:
    return {digit.id: capital(grade.name) for digit, grade in zip(DIGITS, scale.offered, strict=False)}


def key_cap(key: str, colour: str) -> QIcon:
    """Drawn at four times its size, to be sharp on any display."""
    side = 4 * _KEY_POINTS
    cap = QPixmap(side, side)
    cap.fill(Qt.GlobalColor.transparent)
    with QPainter(cap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(cap.rect()), side / 5, side / 5)
        font = painter.font()
        font.setPixelSize(round(0.62 * side))
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(SURROUND))
        painter.drawText(cap.rect(), Qt.AlignmentFlag.AlignCenter, key)
    return QIcon(cap)


class GradeButtons(QWidget):
    """A button for each grade on offer, with its key, and its rubric beneath it."""

    def __init__(self, scale: Scale, choose: Callable[[Grade], object]) -> None:
        super().__init__()
        colours = dict(zip(scale.grades, grade_colours(scale), strict=True))
        keys = iter(DIGITS)
        self._rubrics = [label(grade.rubric, "muted", wrap=True) for grade in scale.offered]
        layout = column(spacing=4)
        self.setLayout(layout)
        for grade, rubric in zip(scale.offered, self._rubrics, strict=True):
            made = button(f" {capital(grade.name)}", partial(choose, grade), "choice")
            made.setAccessibleName(grade.name)
            made.setStyleSheet("padding: 6px 8px")
            made.setIcon(key_cap(digit.keys if (digit := next(keys, None)) else "", colours[grade]))
            made.setIconSize(QSize(_KEY_POINTS, _KEY_POINTS))
            rubric.setContentsMargins(2, 0, 0, 6)
            rubric.setStyleSheet("font-size: 12px")
            layout.addWidget(made)
            layout.addWidget(rubric)

    def show_rubric(self, shown: bool) -> None:
        for rubric in self._rubrics:
            rubric.setVisible(shown and bool(rubric.text()))
