"""The image on a canvas, and coloured maps over it. Windowing is for display only."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from oculoop.arrays import Pixels

Bytes = NDArray[np.uint8]


def as_qimage(values: Bytes, layout: QImage.Format | None = None) -> QImage:
    """A view of a contiguous (H, W) grey or (H, W, 3) RGB array, which must outlive it."""
    layout = layout or (QImage.Format.Format_RGB888 if values.ndim == 3 else QImage.Format.Format_Grayscale8)
    return QImage(values.data, values.shape[1], values.shape[0], values.strides[0], layout)


class _Raster(QGraphicsItem):
    def __init__(self, parent: QGraphicsItem | None = None) -> None:
        super().__init__(parent)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._area = QRectF()

    def boundingRect(self) -> QRectF:
        return self._area

    def _cover(self, area: QRectF) -> None:
        if area != self._area:
            self.prepareGeometryChange()
            self._area = area


class Picture(_Raster):
    def __init__(self) -> None:
        super().__init__()
        self.setZValue(-1)
        self._pixels: Pixels | None = None
        self._white = 255
        self._brightness = self._contrast = 0.0
        self._shown = QImage()

    def set_pixels(self, pixels: Pixels | None) -> None:
        self._pixels = pixels
        self._cover(QRectF() if pixels is None else QRectF(-0.5, -0.5, pixels.shape[1], pixels.shape[0]))
        # Devices store 10 or 12 bits in 16.
        self._white = 255 if pixels is None or pixels.dtype == np.uint8 else max(int(pixels.max()), 1)
        self.set_levels(self._brightness, self._contrast)

    def set_levels(self, brightness: float, contrast: float) -> None:
        """Both run from -1 to 1, and 0 shows the image as it is."""
        self._brightness, self._contrast = brightness, contrast
        self._shown = QImage()
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, _: QWidget | None = None) -> None:
        if self._pixels is None:
            return
        height, width = self._pixels.shape[:2]
        on_screen = painter.deviceTransform().mapRect(self._area)
        size = max(1, min(width, round(on_screen.width()))), max(1, min(height, round(on_screen.height())))
        if size != (self._shown.width(), self._shown.height()):
            self._shown = self._render(self._pixels, size)
        # Far in, single pixels are what the user has come to see.
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, 1 < on_screen.width() / width < 6)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(self._area, self._shown)

    def _render(self, pixels: Pixels, size: tuple[int, int]) -> QImage:
        # Averaged down once to the screen's size: speckle does not alias, and a repaint is a plain copy.
        # Halving is several times faster than averaging by any other ratio.
        reduced: NDArray[Any] = pixels
        while reduced.shape[1] >= 2 * size[0] and reduced.shape[0] >= 2 * size[1]:
            reduced = cv2.resize(reduced, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        reduced = cv2.resize(reduced, size, interpolation=cv2.INTER_LINEAR)
        if self._white != 255 or reduced.dtype != np.uint8 or self._brightness or self._contrast:
            levels = np.linspace(0, 1, self._white + 1) ** (3.0**-self._brightness)
            levels = (levels - 0.5) * 3.0**self._contrast + 0.5
            reduced = np.round(255 * levels.clip(0, 1)).astype(np.uint8).take(reduced, mode="clip")
        return as_qimage(np.asarray(reduced, np.uint8)).convertToFormat(QImage.Format.Format_RGB32)


class Overlay(_Raster):
    """Bytes shown through a table of 256 colours, stretched over the whole picture."""

    def __init__(self, picture: Picture, colours: Sequence[int], *, smooth: bool = False) -> None:
        super().__init__(picture)
        self._picture, self._colours, self._smooth = picture, colours, smooth
        self.values: Bytes | None = None
        self._image = QImage()

    def set_colours(self, colours: Sequence[int]) -> None:
        """As 0xAARRGGBB."""
        self._colours = colours
        self.set_values(self.values)

    def set_values(self, values: Bytes | None, changed: tuple[slice, slice] | None = None) -> None:
        """Show this array, without copying it. If only a box of it has changed, only that is repainted."""
        self._cover(self._picture.boundingRect())
        self.values = None if values is None else np.ascontiguousarray(values)
        self._image = QImage()
        if self.values is not None:
            self._image = as_qimage(self.values, QImage.Format.Format_Indexed8)
            self._image.setColorTable(self._colours)
        if changed is None:
            self.update()
        else:
            rows, columns = changed
            box = QRectF(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
            self.update(box.adjusted(-1, -1, 1, 1))

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, _: QWidget | None = None) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(self._area, self._image)


def heat_colours() -> list[int]:
    """Inferno, from clear at 0 to solid at 255, for an Overlay of uncertainty or attention."""
    ramp = np.linspace(70, 255, 256).astype(np.uint8)
    blue, green, red = cv2.applyColorMap(ramp, cv2.COLORMAP_INFERNO).reshape(256, 3).T.astype(np.uint32)
    alpha = np.interp(np.arange(256), [8, 110], [0, 235]).astype(np.uint32)
    return [int(colour) for colour in alpha << 24 | red << 16 | green << 8 | blue]
