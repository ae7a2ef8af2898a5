"""Plots in the window's look. They are for reading, so the mouse does not move them."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout, QWidget

from oculoop_app import theme
from oculoop_app.widgets.basics import label

pg.setConfigOptions(antialias=True)


def plot(x_label: str, y_label: str) -> pg.PlotWidget:
    """A curve that is given a name gets a line in the legend. pyqtgraph reads names and labels as HTML."""
    made = pg.PlotWidget(background=None, enableMenu=False)
    made.setStyleSheet("background: transparent")
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setMouseEnabled(False, False)
    made.hideButtons()
    made.showGrid(y=True, alpha=0.15)
    made.addLegend(offset=(-8, 4), labelTextColor=theme.TEXT, verticalSpacing=-6)
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = made.getAxis(side)
        axis.setPen(theme.DISABLED)
        axis.setTextPen(theme.MUTED)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=1)
        axis.setLabel(text, color=theme.MUTED)
    return made


class ConfusionMatrix(QWidget):
    """Counts, each shaded by its share of its row."""

    def __init__(
        self, counts: Sequence[Sequence[int]], names: Sequence[str], rows_are: str, columns_are: str
    ) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        centre = Qt.AlignmentFlag.AlignCenter
        grid.addWidget(label(columns_are, "section"), 0, 1, 1, len(names), centre)
        grid.addWidget(label(rows_are, "section"), 1, 0)
        for number, (name, line) in enumerate(zip(names, counts, strict=True)):
            grid.addWidget(label(name, "muted"), 1, number + 1, centre)
            grid.addWidget(label(name + " ", "muted"), number + 2, 0)
            grid.setColumnStretch(number + 1, 1)
            for place, count in enumerate(line, start=1):
                shade = QColor(theme.ACCENT)
                shade.setAlphaF(0.06 + 0.5 * count / max(sum(line), 1))
                cell = label(f"{count:,}")
                cell.setAlignment(centre)
                cell.setMinimumSize(48, 36)
                cell.setStyleSheet(f"background: {shade.name(QColor.NameFormat.HexArgb)}; border-radius: 4px")
                grid.addWidget(cell, number + 2, place)
        grid.setRowStretch(len(names) + 2, 1)
