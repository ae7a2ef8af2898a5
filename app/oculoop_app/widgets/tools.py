"""Drawing tools for a canvas. They turn gestures into shapes and know nothing of labels."""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainterPath, QPolygonF

from oculoop.segmentation.strokes import PointsXY
from oculoop_app.widgets.canvas import Canvas, Tool, thin_pen

_CLOSING_DISTANCE_PT = 8
_ABOVE_OVERLAYS = 10


def _xy(point: QPointF) -> tuple[float, float]:
    return round(point.x(), 2), round(point.y(), 2)


class Brush(Tool):
    """Reports each piece of a stroke as it is drawn, then the whole stroke, or None if it is abandoned."""

    def __init__(
        self,
        canvas: Canvas,
        on_piece: Callable[[PointsXY], object],
        on_end: Callable[[PointsXY | None], object],
    ) -> None:
        self._on_piece, self._on_end = on_piece, on_end
        self._points: list[tuple[float, float]] = []
        self._ring = canvas.scene().addEllipse(QRectF())
        self._ring.setZValue(_ABOVE_OVERLAYS)
        self._ring.hide()

    def show_as(self, colour: QColor, width_px: int) -> None:
        self._ring.setPen(thin_pen(colour))
        self._ring.setRect(-width_px / 2, -width_px / 2, width_px, width_px)

    def press(self, point: QPointF) -> None:
        self.drag(point)

    def drag(self, point: QPointF) -> None:
        self.hover(point)
        if self._points[-1:] != [_xy(point)]:
            self._points.append(_xy(point))
            self._on_piece(tuple(self._points[-2:]))

    def release(self, point: QPointF) -> None:
        self.drag(point)
        points, self._points = tuple(self._points), []
        self._on_end(points)

    def hover(self, point: QPointF | None) -> None:
        self._ring.setVisible(point is not None)
        if point is not None:
            self._ring.setPos(point)

    def abandon(self) -> None:
        if self._points:
            self._points = []
            self._on_end(None)


class Polygon(Tool):
    """Click corners or drag along an edge. A double-click, or a click on the first corner, closes it."""

    def __init__(self, canvas: Canvas, on_close: Callable[[PointsXY], object]) -> None:
        self._canvas, self._on_close = canvas, on_close
        self._corners: list[QPointF] = []
        self._outline = canvas.scene().addPath(QPainterPath())
        self._outline.setZValue(_ABOVE_OVERLAYS)

    @property
    def is_open(self) -> bool:
        return bool(self._corners)

    def show_as(self, colour: QColor) -> None:
        self._outline.setPen(thin_pen(colour))

    def press(self, point: QPointF) -> None:
        if len(self._corners) > 2 and self._near(point, self._corners[0]):
            self.close()
        else:
            self._corners.append(point)
            self.hover(point)

    def drag(self, point: QPointF) -> None:
        if self._corners and not self._near(point, self._corners[-1]):
            self._corners.append(point)
        self.hover(point)

    def double_click(self, point: QPointF) -> None:
        self.close()

    def hover(self, point: QPointF | None) -> None:
        path = QPainterPath()
        if self._corners:
            path.addPolygon(QPolygonF(self._corners if point is None else [*self._corners, point]))
            reach = _CLOSING_DISTANCE_PT / 2 / self._canvas.zoom
            path.addEllipse(self._corners[0], reach, reach)
        self._outline.setPath(path)

    def close(self) -> None:
        corners = tuple(map(_xy, self._corners))
        self.abandon()
        if len(corners) > 2:
            self._on_close(corners)

    def abandon(self) -> None:
        self._corners = []
        self.hover(None)

    def _near(self, one: QPointF, other: QPointF) -> bool:
        return self._canvas.transform().map(QLineF(one, other)).length() < _CLOSING_DISTANCE_PT


class Click(Tool):
    def __init__(self, on_click: Callable[[tuple[float, float]], object]) -> None:
        self._on_click = on_click

    def release(self, point: QPointF) -> None:
        self._on_click(_xy(point))
