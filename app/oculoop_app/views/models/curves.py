"""Training curves, live or from a model's card."""

import html
from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QFrame

from oculoop.colours import SERIES
from oculoop_app.widgets.basics import column, label, row
from oculoop_app.widgets.plots import plot

Curves = Mapping[str, Sequence[Sequence[float]]]

_MOST_POINTS_MARKED = 25


class CurvePlots(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedHeight(220)
        self._title = label(role="section")
        self._losses, self._scores = plot("Seconds", "Loss"), plot("Seconds", "Score")
        self._scores.getPlotItem().legend.setOffset((-8, -8))
        self.lines: dict[str, pg.PlotDataItem] = {}
        self.setLayout(column(self._title, row(self._losses, self._scores), margin=12, spacing=2))

    def show_curves(self, title: str, curves: Curves) -> None:
        self._title.setText(title)
        if list(curves) != list(self.lines):
            self._losses.clear()
            self._scores.clear()
            self.lines = {}
            for number, name in enumerate(curves):
                colour = SERIES[number % len(SERIES)]
                where = self._losses if "loss" in name.casefold() else self._scores
                self.lines[name] = where.plot(
                    name=html.escape(name),
                    pen=pg.mkPen(colour, width=2),
                    symbolBrush=colour,
                    symbolPen=None,
                    symbolSize=6,
                )
        self._scores.setVisible(bool(self._scores.getPlotItem().listDataItems()))
        for name, points in curves.items():
            marked = len(points) <= _MOST_POINTS_MARKED
            self.lines[name].setData(*np.reshape(points, (-1, 2)).T, symbol="o" if marked else None)
