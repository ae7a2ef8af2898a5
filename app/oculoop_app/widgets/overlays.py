"""What lies over a scan: its mask, the model's uncertainty and the strokes."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from oculoop.arrays import BACKGROUND, UNLABELLED, Floats, Labels
from oculoop.segmentation.strokes import Box
from oculoop_app import theme
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.widgets.picture import Overlay, as_qimage, heat_colours

_EDGE = 128
"""Added to a class id on the class's edge, so that fill or outline is only a choice of colours."""


def _class_colours(alpha: float, count: int) -> list[int]:
    return [theme.class_colour(i).rgb() & 0xFFFFFF | round(255 * alpha) << 24 for i in range(count)]


def _with_edges(labels: Labels, reach_px: int) -> Labels:
    square = np.ones((2 * reach_px + 1,) * 2, np.uint8)
    on_edge = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, square) > 0
    return labels + on_edge.view(np.uint8) * np.uint8(_EDGE)


def _thickened(scribbles: Labels, reach_px: int) -> Labels:
    return np.asarray(cv2.erode(scribbles, np.ones((reach_px, reach_px), np.uint8)), np.uint8)


class LabelOverlay(Overlay):
    """Labels, dressed so that their lines are never thinner than a point on the screen, at any zoom."""

    def __init__(self, canvas: Canvas, dress: Callable[[Labels, int], Labels]) -> None:
        super().__init__(canvas.picture, [])
        self._dress = dress
        self._labels: Labels | None = None
        self._reach_px = 1
        canvas.zoomed.connect(lambda: self._set_zoom(canvas.zoom))

    def _set_zoom(self, zoom: float) -> None:
        if (reach_px := min(math.ceil(1 / zoom), 16)) != self._reach_px:
            self._reach_px = reach_px
            if self._labels is not None:
                self.set_values(self._dress(self._labels, reach_px))

    def show_labels(self, labels: Labels | None, changed: Box | None = None) -> None:
        """Without a box, the changed area is found by comparison with the labels on show."""
        before, self._labels = self._labels, labels
        if labels is None:
            if before is not None:
                self.set_values(None)
        elif before is None or self.values is None or before.shape != labels.shape:
            self.set_values(self._dress(labels, self._reach_px))
        else:
            if changed is None:
                left, top, width, height = cv2.boundingRect(cv2.compare(before, labels, cv2.CMP_NE))
                changed = slice(top, top + height), slice(left, left + width)
            # The dressing changes a little way around the box, and depends on labels further out again.
            inner = _grown(changed, self._reach_px, labels.shape)
            outer = _grown(inner, self._reach_px, labels.shape)
            within = tuple(
                slice(i.start - o.start, i.stop - o.start) for i, o in zip(inner, outer, strict=True)
            )
            self.values[inner] = self._dress(labels[outer], self._reach_px)[within]
            self.set_values(self.values, inner)


class ScanOverlays:
    def __init__(self, canvas: Canvas) -> None:
        self.uncertainty = Overlay(canvas.picture, heat_colours(), smooth=True)
        self.mask = LabelOverlay(canvas, _with_edges)
        self.strokes = LabelOverlay(canvas, _thickened)
        self.strokes.set_colours([*_class_colours(1, UNLABELLED), 0])

    def style_mask(self, opacity: float, *, outline: bool) -> None:
        inside = _class_colours(0 if outline else opacity, _EDGE)
        edge = _class_colours(min(1.0, 0.3 + 2 * opacity), _EDGE)
        inside[BACKGROUND] = edge[BACKGROUND] = 0
        self.mask.set_colours(inside + edge)

    def show_uncertainty(self, uncertainty: Floats | None) -> None:
        if uncertainty is not None or self.uncertainty.values is not None:
            self.uncertainty.set_values(None if uncertainty is None else (255 * uncertainty).astype(np.uint8))


def _grown(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    rows, columns = (
        slice(max(side.start - margin, 0), min(side.stop + margin, size))
        for side, size in zip(box, shape, strict=True)
    )
    return rows, columns


class ColourBar(QWidget):
    """The key to `heat_colours`."""

    def __init__(self, low: str, high: str) -> None:
        super().__init__()
        self._words = {Qt.AlignmentFlag.AlignLeft: low, Qt.AlignmentFlag.AlignRight: high}
        self._ramp = np.arange(256, dtype=np.uint8)[None]
        self.setFixedHeight(28)

    def paintEvent(self, event: QPaintEvent) -> None:
        ramp = as_qimage(self._ramp, QImage.Format.Format_Indexed8)
        ramp.setColorTable(heat_colours())
        with QPainter(self) as painter:
            painter.fillRect(QRect(0, 0, self.width(), 8), QColor(theme.SURROUND))
            painter.drawImage(QRect(0, 0, self.width(), 8), ramp)
            painter.setPen(QColor(theme.MUTED))
            for side, word in self._words.items():
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, word)
