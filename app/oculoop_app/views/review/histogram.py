"""The histogram of label entropy. A click on a bar lists just its photographs."""

from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from oculoop.grading.entropy import HARD_ABOVE
from oculoop.operations.reviewing import Review
from oculoop_app import theme
from oculoop_app.views.review.columns import LABEL_ENTROPY
from oculoop_app.widgets.basics import column, label, tooltip
from oculoop_app.widgets.plots import plot


class EntropyHistogram(QWidget):
    range_chosen = Signal(object)
    """With (lowest, highest), or None for all."""

    def __init__(self) -> None:
        super().__init__()
        self._ranges: list[tuple[float, float]] = []
        self._chosen: tuple[float, float] | None = None
        self._plot = plot("", "")
        self._plot.getAxis("bottom").setTicks([[(x, f"{x:g}") for x in (0, HARD_ABOVE, 0.5, 1)]])
        self._plot.setXRange(0, 1, padding=0.04)
        self._plot.setMinimumHeight(90)
        self._plot.setCursor(Qt.CursorShape.PointingHandCursor)
        self._plot.setToolTip(tooltip(f"{LABEL_ENTROPY}\nClick a bar to list just its photographs."))
        self._plot.scene().sigMouseClicked.connect(self._clicked)
        self._bars = pg.BarGraphItem(x0=[0], width=0, height=[0], pen=pg.mkPen(theme.PANEL))
        self._plot.addItem(self._bars)
        self._plot.addItem(pg.InfiniteLine(HARD_ABOVE, pen=pg.mkPen(theme.MUTED, style=Qt.PenStyle.DashLine)))
        self._summary = label(role="muted", wrap=True)
        layout = column(label("Label entropy", "section"), self._plot, self._summary, spacing=2)
        layout.setStretchFactor(self._plot, 1)
        self.setLayout(layout)

    def show_review(self, review: Review) -> None:
        counts, edges = review.histogram()
        # A bin leaves out its upper edge, all but the last.
        self._ranges = [(low, high if high == 1 else np.nextafter(high, 0)) for low, high in pairwise(edges)]
        self._bars.setOpts(x0=edges[:-1], width=edges[1], height=counts)
        self._plot.setYRange(0, max(counts.max(), 4) * 1.08, padding=0)
        lines = {
            f"Hard cases: {review.hard.sum():,} of {counts.sum():,}": counts.any(),
            f"Masked from you: {review.masked.sum():,}": review.masked.any(),
        }
        self._summary.setText("\n".join(line for line, holds in lines.items() if holds) or "No votes yet")
        self._colour()

    def choose(self, entropy: tuple[float, float] | None = None) -> None:
        self._chosen = entropy
        self._colour()
        self.range_chosen.emit(entropy)

    def _colour(self) -> None:
        lit = [self._chosen in (None, each) for each in self._ranges]
        self._bars.setOpts(brushes=[theme.ACCENT if each else theme.BORDER for each in lit])

    def _clicked(self, event: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        x = self._plot.getViewBox().mapSceneToView(event.scenePos()).x()
        hit = next(((low, high) for low, high in self._ranges if low <= x <= high), None)
        self.choose(None if hit == self._chosen else hit)
