"""An image to zoom and pan, with a tool under the pointer.

Scene coordinates are the image's own pixels, with whole numbers at pixel centres.
"""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QPointingDevice,
    QResizeEvent,
    QTabletEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from oculoop.arrays import Pixels
from oculoop_app.menus import Handlers
from oculoop_app.theme import SURROUND
from oculoop_app.widgets.picture import Picture

_ZOOM_STEP = 1.25
_MOST_ZOOM = 40.0
_WHEEL_NOTCH = 120
_ROOM_TO_PAN_PX = 1e5


def thin_pen(colour: QColor | str, width: int = 2) -> QPen:
    """Its width is on the screen, whatever the zoom."""
    pen = QPen(QColor(colour), width)
    pen.setCosmetic(True)
    return pen


class Tool:
    """What the left button or the pen's tip does. Points are in image pixels."""

    cursor = Qt.CursorShape.CrossCursor

    def press(self, point: QPointF) -> None: ...

    def drag(self, point: QPointF) -> None: ...

    def release(self, point: QPointF) -> None: ...

    def double_click(self, point: QPointF) -> None:
        self.press(point)

    def hover(self, point: QPointF | None) -> None:
        """The pointer moved with no button down, or left the canvas."""

    def abandon(self) -> None:
        """Forget the gesture in progress: the image or the tool is about to change."""


class Canvas(QGraphicsView):
    """With no tool, dragging moves a movable item of `scene()` or else pans."""

    zoomed = Signal()
    shift_wheeled = Signal(float)
    """With the number of notches."""

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setSceneRect(-_ROOM_TO_PAN_PX, -_ROOM_TO_PAN_PX, 2 * _ROOM_TO_PAN_PX, 2 * _ROOM_TO_PAN_PX)
        self.setBackgroundBrush(QColor(SURROUND))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setAcceptDrops(False)
        self.setMouseTracking(True)
        self.picture = Picture()
        self.scene().addItem(self.picture)
        self.tool: Tool | None = None
        self.pen_reversed = False
        """Whether the pen's eraser end is in use."""
        self._aspect = 1.0
        self._fitted = True
        self._space_held = self._tool_held = False
        self._panning_from: QPoint | None = None
        self._show_cursor()

    @property
    def zoom(self) -> float:
        """Screen points per image pixel, across."""
        return self.transform().m11()

    def handlers(self) -> Handlers:
        return {
            "fit": self.fit,
            "zoom_in": lambda: self._zoom_about(QRectF(self.viewport().rect()).center(), _ZOOM_STEP),
            "zoom_out": lambda: self._zoom_about(QRectF(self.viewport().rect()).center(), 1 / _ZOOM_STEP),
        }

    def set_image(self, pixels: Pixels | None, *, aspect: float = 1.0, keep_view: bool = False) -> None:
        """`aspect` is a pixel's height over its width. The view can be kept for an image of the same size."""
        self.abandon_gesture()
        before = self.picture.boundingRect(), self._aspect
        self.picture.set_pixels(pixels)
        self._aspect = aspect
        if not keep_view or before != (self.picture.boundingRect(), aspect):
            self.fit()

    def set_tool(self, tool: Tool | None) -> None:
        self.abandon_gesture()
        if self.tool:
            self.tool.hover(None)
        self.tool = tool
        self._show_cursor()

    def abandon_gesture(self) -> None:
        self._tool_held = False
        if self.tool:
            self.tool.abandon()

    def fit(self) -> None:
        self.zoom_to(self.picture.boundingRect())
        self._fitted = True

    def zoom_to(self, area: QRectF) -> None:
        if not area.isEmpty():
            self._set_zoom(min(self._zoom_that_fits(area), _MOST_ZOOM))
            self.centerOn(area.center())

    def to_image(self, position: QPointF) -> QPointF:
        """Unlike `mapToScene`, this keeps the fractions that a pen or a scaled display gives."""
        return self.viewportTransform().inverted()[0].map(position)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fitted:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Some systems turn the wheel sideways while Shift is down.
        notches = (event.angleDelta().y() or event.angleDelta().x()) / _WHEEL_NOTCH
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.shift_wheeled.emit(notches)
        else:
            self._zoom_about(event.position(), _ZOOM_STEP**notches)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QTabletEvent):
            # Left unaccepted, it comes again as a mouse event: one path for both, and one stroke.
            eraser = event.pointerType() == QPointingDevice.PointerType.Eraser
            self.pen_reversed = eraser and event.type() != QEvent.Type.TabletRelease
            event.ignore()
            return False
        if event.type() == QEvent.Type.Leave and self.tool:
            self.tool.hover(None)
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._tool_held:
            return
        if event.button() == Qt.MouseButton.LeftButton and not self._space_held:
            if self.tool:
                self._tool_held = True
                double = event.type() == QEvent.Type.MouseButtonDblClick
                (self.tool.double_click if double else self.tool.press)(self.to_image(event.position()))
                return
            super().mousePressEvent(event)
            if self.scene().mouseGrabberItem():
                return
        self._panning_from = event.position().toPoint()
        self._show_cursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self._pan(event.position().toPoint() - self._panning_from)
            self._panning_from = event.position().toPoint()
        elif self.tool:
            (self.tool.drag if self._tool_held else self.tool.hover)(self.to_image(event.position()))
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self._panning_from = None
            self._show_cursor()
        elif self.tool is None:
            super().mouseReleaseEvent(event)
        elif self._tool_held and event.button() == Qt.MouseButton.LeftButton:
            self._tool_held = False
            self.tool.release(self.to_image(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._hold_space(True)
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)
        super().focusOutEvent(event)

    def _hold_space(self, held: bool) -> None:
        self._space_held = held
        self._show_cursor()

    def _show_cursor(self) -> None:
        cursor = self.tool.cursor if self.tool and not self._space_held else Qt.CursorShape.OpenHandCursor
        self.viewport().setCursor(cursor if self._panning_from is None else Qt.CursorShape.ClosedHandCursor)

    def _zoom_that_fits(self, area: QRectF) -> float:
        room = self.viewport().size()
        return max(min(room.width() / area.width(), room.height() / (area.height() * self._aspect)), 1e-3)

    def _set_zoom(self, zoom: float) -> None:
        self.setTransform(QTransform.fromScale(zoom, zoom * self._aspect))
        self._fitted = False
        self.zoomed.emit()

    def _zoom_about(self, position: QPointF, factor: float) -> None:
        whole = self.picture.boundingRect()
        if whole.isEmpty():
            return
        if self.zoom * factor <= self._zoom_that_fits(whole):
            self.fit()
            return
        anchor = self.to_image(position)
        self._set_zoom(min(self.zoom * factor, _MOST_ZOOM))
        self._pan((position - self.viewportTransform().map(anchor)).toPoint())

    def _pan(self, by: QPoint) -> None:
        self._fitted = False
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() - by.x())
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() - by.y())
