"""The tool, class and brush size in hand, and what each gesture does with them."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSlider

from oculoop.arrays import BACKGROUND, UNLABELLED
from oculoop.operations.images import Image
from oculoop.segmentation.mask_tools import fill_polygon, flood_fill
from oculoop.segmentation.strokes import PointsXY, Stroke
from oculoop_app.menus import Handlers, Menus
from oculoop_app.theme import class_colour
from oculoop_app.views.scribble.editor import Editor
from oculoop_app.widgets.basics import label, row
from oculoop_app.widgets.canvas import Canvas, Tool
from oculoop_app.widgets.dialogs import reporting
from oculoop_app.widgets.tools import Brush, Click, Polygon

_RADII_PX = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 40, 52, 64)
_BRUSHES_ACROSS_A_SCAN = 130
_WIDTH_WITHOUT_NAMES = 450


class Toolbox(QFrame):
    """The bar above the canvas."""

    changed = Signal()

    def __init__(self, menus: Menus, canvas: Canvas, editor: Editor) -> None:
        super().__init__()
        self._menus, self._canvas, self._editor = menus, canvas, editor
        self.tool, self.class_id = "brush", 1
        self._scan_width = 0
        self._held: Stroke | None = None
        self._brush = Brush(canvas, self._draw, self._finish)
        self.polygon = Polygon(canvas, self._fill_polygon)
        self._tools: dict[str, Tool | None] = {
            "brush": self._brush,
            "eraser": self._brush,
            "polygon": self.polygon,
            "fill": Click(self._flood),
            "measure": None,
        }
        self._size = QSlider(Qt.Orientation.Horizontal)
        self._size.setMaximum(len(_RADII_PX) - 1)
        self._size.setPageStep(2)
        self._size.setFixedWidth(100)
        self._size.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._size.setToolTip("Brush size ([ and ], or Shift+wheel)")
        self._size.valueChanged.connect(self._show_brush)
        self._width = label(role="muted")
        self._width.setFixedWidth(46)
        canvas.shift_wheeled.connect(lambda notches: self._resize((notches > 0) - (notches < 0)))
        self._buttons = tools = [menus.button(name, text=True) for name in self._tools]
        history = [menus.button(name) for name in ("undo", "redo", "fit")]
        self.setLayout(row(*tools, 10, self._size, 4, self._width, None, *history, margin=5, spacing=2))
        self._width_with_names = self.sizeHint().width()
        self.setMinimumWidth(_WIDTH_WITHOUT_NAMES)
        self.pick_tool("brush")

    def resizeEvent(self, event: QResizeEvent) -> None:
        roomy, style = self.width() >= self._width_with_names, Qt.ToolButtonStyle
        for button in self._buttons:
            button.setToolButtonStyle(style.ToolButtonTextBesideIcon if roomy else style.ToolButtonIconOnly)

    def handlers(self) -> Handlers:
        return {name: partial(self.pick_tool, name) for name in self._tools} | {
            "smaller_brush": partial(self._resize, -1),
            "larger_brush": partial(self._resize, 1),
        }

    def pick_tool(self, tool: str) -> None:
        self.tool = tool
        for name in self._tools:
            self._menus[name].setChecked(name == tool)
        self._canvas.set_tool(self._tools[tool])
        self._size.setEnabled(self._tools[tool] is self._brush)
        self._show_brush()
        self.changed.emit()

    def pick_class(self, class_id: int) -> None:
        self.class_id = class_id
        if self.tool in ("eraser", "measure"):
            self.pick_tool("brush")
        self._show_brush()
        self.changed.emit()

    def suit(self, image: Image) -> None:
        """Size the brush for the scan. The user's own size is kept among scans of one width."""
        if image.width != self._scan_width:
            self._scan_width = image.width
            radius = max(image.width / _BRUSHES_ACROSS_A_SCAN / 2, 1)
            self._size.setValue(min(range(len(_RADII_PX)), key=lambda i: abs(_RADII_PX[i] - radius)))

    def _resize(self, steps: int) -> None:
        self._size.setValue(self._size.value() + steps)

    def _show_brush(self) -> None:
        width_px = 2 * _RADII_PX[self._size.value()] + 1
        self._width.setText(f"{width_px} px")
        self._brush.show_as(class_colour(BACKGROUND if self.tool == "eraser" else self.class_id), width_px)
        self.polygon.show_as(class_colour(self.class_id))

    def _draw(self, points_xy: PointsXY) -> None:
        # A key pressed while the pen is down applies to the next stroke.
        if self._held is None:
            erasing = self.tool == "eraser" or self._canvas.pen_reversed
            self._held = Stroke(
                UNLABELLED if erasing else self.class_id, (), _RADII_PX[self._size.value()] + 0.5
            )
        self._editor.draw(Stroke(self._held.class_id, points_xy, self._held.radius_px))

    def _finish(self, points_xy: PointsXY | None) -> None:
        held, self._held = self._held, None
        with reporting(self):
            self._editor.finish(
                Stroke(held.class_id, points_xy, held.radius_px) if held and points_xy else None
            )

    def _fill_polygon(self, corners_xy: PointsXY) -> None:
        with reporting(self):
            self._editor.change_mask(lambda mask: fill_polygon(mask, corners_xy, self.class_id))

    def _flood(self, point_xy: tuple[float, float]) -> None:
        # With no mask there are no regions, and the fill would take the whole scan.
        if self._editor.scan and self._editor.scan.mask is not None:
            with reporting(self):
                self._editor.change_mask(lambda mask: flood_fill(mask, point_xy, self.class_id))
