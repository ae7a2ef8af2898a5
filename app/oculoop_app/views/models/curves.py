"""Training curves, live or from a model's card."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QFrame, QLabel

from oculoop.colours import SERIES
from oculoop_app.widgets.basics import column, label, row
from oculoop_app.widgets.plots import plot

Curves = Mapping[str, Sequence[Sequence[float]]]

_MOST_POINTS_MARKED = 25


class CurvePlots(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedHeight(240)
        self._title = label(role="heading")
        self._losses, self._scores = plot("Seconds", "Loss"), plot("Seconds", "Score")
        self._scores.setLimits(yMin=0, yMax=1.02, minYRange=0.1)  # Or noise would look like a climb.
        self.lines: dict[str, pg.PlotDataItem] = {}
        # A legend inside plots this small would cover the curves.
        self._keys: list[QLabel] = []
        self._heading = row(self._title, None, spacing=14)
        self.setLayout(column(self._heading, row(self._losses, self._scores), margin=14))

    def show_curves(self, title: str, curves: Curves) -> None:
        self._title.setText(title)
        if list(curves) != list(self.lines):
            self._start_lines(list(curves))
        self._scores.setVisible(bool(self._scores.getPlotItem().listDataItems()))
        for name, points in curves.items():
            marked = len(points) <= _MOST_POINTS_MARKED
            self.lines[name].setData(*np.reshape(points, (-1, 2)).T, symbol="o" if marked else None)

    def _start_lines(self, names: list[str]) -> None:
        self._losses.clear()
        self._scores.clear()
        for key in self._keys:
            key.hide()
            key.deleteLater()
        self.lines, self._keys = {}, [label(f"● {name}") for name in names]
        for name, key, colour in zip(names, self._keys, cycle(SERIES)):
            key.setStyleSheet(f"color: {colour}")
            self._heading.addWidget(key)
            where = self._losses if "loss" in name.casefold() else self._scores
            self.lines[name] = where.plot(
                pen=pg.mkPen(colour, width=2), symbolBrush=colour, symbolPen=None, symbolSize=6
            )
