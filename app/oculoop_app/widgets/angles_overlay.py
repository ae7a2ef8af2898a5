"""Landmarks to drag, and the lines along which the measures were taken, on a canvas."""

from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsSceneMouseEvent,
    QStyleOptionGraphicsItem,
    QWidget,
)

from oculoop.segmentation.biometry.landmarks import TITLES, Landmark, Landmarks, Name, State
from oculoop.segmentation.biometry.measures import Measurements
from oculoop.segmentation.biometry.outlines import Point
from oculoop_app.theme import GOOD, MUTED, SERIES, TEXT
from oculoop_app.widgets.canvas import Canvas, thin_pen
from oculoop_app.widgets.tools import Click

PROPOSED = SERIES[4]
STATE_COLOURS: dict[State, str] = {
    "proposed": PROPOSED,
    "confirmed": GOOD,
    "imported": GOOD,
    "not visible": MUTED,
}
_ALWAYS_DRAWN = ("aod500", "aod750", "tisa500", "it750", "it2000", "acw", "acd", "cct", "pupil")
_RING_PX, _GRIP_PX = 8, 14
_CAPTIONS = {
    "left": QRectF(-80, -36, 76, 17),
    "right": QRectF(4, -36, 76, 17),
    "lens": QRectF(-38, 18, 76, 17),
}
"""Outside the chamber, where the lines are."""
_ABOVE_OVERLAYS = 100


class AngleOverlay(QObject):
    dragged = Signal(str, object)
    """With the landmark's name and its (x, y), as is `dropped`."""
    dropped = Signal(str, object)

    def __init__(self, canvas: Canvas, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self._root = QGraphicsPathItem()
        self._root.setZValue(_ABOVE_OVERLAYS)
        self._root.hide()
        canvas.scene().addItem(self._root)
        # One-pixel pens take Qt's fast path; the dark twin keeps them legible on bright tissue.
        self._shadow, self._lines = self._path_item("#000000", 1), self._path_item(TEXT, 1)
        self._chosen = self._path_item(PROPOSED, 2)
        self.handles = {name: _Handle(name, self, self._root) for name in TITLES}

    def set_visible(self, visible: bool) -> None:
        self._root.setVisible(visible)

    def show_landmarks(self, landmarks: Landmarks, proposals: Landmarks) -> None:
        """One that is not visible is crossed out where it would be proposed, so that it can be dragged."""
        for name, handle in self.handles.items():
            landmark = landmarks.get(name)
            xy = landmark and (landmark.xy or proposals.get(name, landmark).xy)
            handle.setVisible(xy is not None)
            if landmark and xy:
                handle.show_as(Landmark(xy, landmark.state))

    def show_lines(self, measurements: Measurements, chosen: str | None) -> None:
        """`chosen` is the key of a measure to pick out."""
        usual, picked = QPainterPath(), QPainterPath()
        for measures in measurements.parts.values():
            for key, measure in measures.items():
                if measure.line_xy is not None and (key == chosen or key.startswith(_ALWAYS_DRAWN)):
                    line = QPolygonF([QPointF(x, y) for x, y in measure.line_xy.tolist()])
                    (picked if key == chosen else usual).addPolygon(line)
        self._lines.setPath(usual)
        self._shadow.setPath(usual.translated(1 / self._canvas.zoom, 1 / self._canvas.transform().m22()))
        self._chosen.setPath(picked)

    def place_by_click(self, name: Name) -> None:
        def place(xy: Point) -> None:
            self._canvas.set_tool(None)
            self.dropped.emit(name, self.on_scan(QPointF(*xy)))

        self._canvas.set_tool(Click(place))

    def on_scan(self, point: QPointF) -> Point:
        area = self._canvas.picture.boundingRect()
        return min(max(point.x(), 0), area.width() - 1), min(max(point.y(), 0), area.height() - 1)

    def _path_item(self, colour: str, width: int) -> QGraphicsPathItem:
        item = QGraphicsPathItem(self._root)
        item.setPen(thin_pen(colour, width))
        item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        return item


class _Handle(QGraphicsItem):
    """A dashed ring while proposed, a solid one once confirmed, a cross if not visible; each says so."""

    def __init__(self, name: Name, overlay: AngleOverlay, parent: QGraphicsItem) -> None:
        super().__init__(parent)
        self._name, self._overlay = name, overlay
        self.state: State = "proposed"
        self._grip = QPointF()
        self._moved = False
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self.setAcceptedMouseButtons(Qt.MouseButton.LeftButton)
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self.hide()

    def show_as(self, landmark: Landmark) -> None:
        self.state = landmark.state
        self.setPos(*landmark.xy or (0, 0))
        self.update()

    def boundingRect(self) -> QRectF:
        return self.shape().boundingRect() | _CAPTIONS[self._name]

    def shape(self) -> QPainterPath:
        grip = QPainterPath()
        grip.addEllipse(QPointF(), _GRIP_PX, _GRIP_PX)
        return grip

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        colour, mark = QColor(STATE_COLOURS[self.state]), QPainterPath()
        if self.state == "not visible":
            for x in (-6, 6):
                mark.moveTo(x, -6)
                mark.lineTo(-x, 6)
        else:
            mark.addEllipse(QPointF(), _RING_PX, _RING_PX)
            painter.fillRect(QRectF(-1.5, -1.5, 3, 3), colour)
        style = Qt.PenStyle.DotLine if self.state == "proposed" else Qt.PenStyle.SolidLine
        painter.strokePath(mark, QPen(Qt.GlobalColor.black, 4))
        painter.strokePath(mark, QPen(colour, 2, style))
        caption = _CAPTIONS[self._name]
        painter.fillRect(caption, QColor(0, 0, 0, 170))
        painter.setPen(colour)
        painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, self.state)

    def mousePressEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        self._grip, self._moved = self.pos() - event.scenePos(), False

    def mouseMoveEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        self._moved = True
        self.setPos(*self._overlay.on_scan(event.scenePos() + self._grip))
        self._overlay.dragged.emit(self._name, (self.x(), self.y()))

    def mouseReleaseEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        if self._moved:
            self._overlay.dropped.emit(self._name, (self.x(), self.y()))
