"""Named horizontal bars: votes, probabilities or progress."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from oculoop_app import theme

_ROW_POINTS, _BAR_POINTS, _GAP_POINTS = 21, 9, 10


class Bar(NamedTuple):
    name: str
    share: float
    figure: str
    colour: str = theme.ACCENT


class Bars(QWidget):
    def __init__(self, bars: Sequence[Bar] = ()) -> None:
        super().__init__()
        self.show_bars(bars)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self._bars = bars
        self.setFixedHeight(_ROW_POINTS * len(bars))
        self.setAccessibleName(", ".join(f"{bar.name}: {bar.figure}" for bar in bars))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, middle = self.fontMetrics(), Qt.AlignmentFlag.AlignVCenter
        names = max((metrics.horizontalAdvance(bar.name) + 1 for bar in self._bars), default=0)
        names = min(names, self.width() // 2)
        figures = max(map(metrics.horizontalAdvance, ["0.00", *(bar.figure for bar in self._bars)]))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, bar in enumerate(self._bars):
                line = QRectF(0, number * _ROW_POINTS, self.width(), _ROW_POINTS)
                painter.setPen(QColor(theme.TEXT if bar.share else theme.MUTED))
                painter.drawText(
                    line, middle, metrics.elidedText(bar.name, Qt.TextElideMode.ElideRight, names)
                )
                painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, bar.figure)
                inset = (_ROW_POINTS - _BAR_POINTS) / 2
                track = line.adjusted(names + _GAP_POINTS, inset, -figures - _GAP_POINTS, -inset)
                painter.setPen(Qt.PenStyle.NoPen)
                for colour, share in ((theme.CONTROL, 1), (bar.colour, bar.share)):
                    painter.setBrush(QColor(colour))
                    painter.drawRoundedRect(track.adjusted(0, 0, (share - 1) * track.width(), 0), 3, 3)
