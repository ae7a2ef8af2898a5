"""Four points that give a vertical cup/disc ratio. It informs the grader and never sets the grade."""

from collections.abc import Callable

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath

from oculoop_app.widgets.canvas import Canvas, Tool, thin_pen

_STEPS = ("top of the disc", "top of the cup", "bottom of the cup", "bottom of the disc")
_DISC_COLOUR, _CUP_COLOUR = "#ffffff", "#00e5ff"  # Neither occurs in a fundus, in colour or red-free.
_HALF_MARK_POINTS = 26


class Caliper(Tool):
    """The points may come in any order: the outer two are the disc. Once all are set, the nearest moves."""

    def __init__(self, canvas: Canvas, on_change: Callable[[], object]) -> None:
        self._canvas, self._on_change = canvas, on_change
        self._points: list[QPointF] = []
        self._held = 0
        self._marks = [
            canvas.scene().addPath(QPainterPath(), thin_pen(colour)) for colour in (_DISC_COLOUR, _CUP_COLOUR)
        ]
        canvas.zoomed.connect(self._draw)

    @property
    def started(self) -> bool:
        return bool(self._points)

    @property
    def vcdr(self) -> float | None:
        if len(self._points) < len(_STEPS):
            return None
        disc_top, cup_top, cup_bottom, disc_bottom = sorted(point.y() for point in self._points)
        return (cup_bottom - cup_top) / (disc_bottom - disc_top) if disc_bottom > disc_top else None

    @property
    def advice(self) -> str:
        if len(self._points) < len(_STEPS):
            return f"Click the {_STEPS[len(self._points)]}"
        return "Drag the marks apart" if self.vcdr is None else f"Vertical cup/disc ratio {self.vcdr:.2f}"

    def set_active(self, active: bool) -> None:
        """Put away, it hides its marks and keeps its measurement."""
        self._canvas.set_tool(self if active else None)
        for marks in self._marks:
            marks.setVisible(active)
        self._on_change()

    def clear(self) -> None:
        self._canvas.abandon_gesture()
        self._points.clear()
        self._draw()
        self._on_change()

    def press(self, point: QPointF) -> None:
        if len(self._points) < len(_STEPS):
            self._held = len(self._points)
            self._points.append(point)
        else:
            self._held = min(range(len(_STEPS)), key=lambda i: abs(self._points[i].y() - point.y()))
        self.drag(point)

    def drag(self, point: QPointF) -> None:
        self._points[self._held] = point
        self._draw()
        self._on_change()

    def _draw(self) -> None:
        whole = len(self._points) == len(_STEPS)
        points = sorted(self._points, key=QPointF.y) if whole else self._points
        half = QPointF(_HALF_MARK_POINTS / self._canvas.zoom, 0)
        for marks, ends in zip(self._marks, (points[::3], points[1:3]), strict=True):
            path = QPainterPath()
            for point in ends:
                path.moveTo(point - half)
                path.lineTo(point + half)
            marks.setPath(path)
