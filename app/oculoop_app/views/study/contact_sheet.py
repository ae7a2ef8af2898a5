"""The images of a round as their graders would get them, and drawing the regions to blank or keep."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QRadioButton, QWidget

from oculoop.arrays import Pixels
from oculoop.formats.packets import Redaction, Region
from oculoop.operations.images import Image, load_pixels
from oculoop.operations.packets import PacketPlan, Redactions, packet_thumbnail
from oculoop.operations.projects import Project
from oculoop_app import theme
from oculoop_app.widgets.basics import button, column, label, row
from oculoop_app.widgets.canvas import Canvas, Tool, thin_pen
from oculoop_app.widgets.dialogs import room_for
from oculoop_app.widgets.picture import Bytes, as_qimage
from oculoop_app.widgets.wording import counted
from oculoop_app.workers.threads import Latest

_PER_PAGE = 16
_TILE = QSize(124, 100)


class ContactSheet(QWidget):
    def __init__(self, project: Project, plan: PacketPlan, redactions: Redactions) -> None:
        super().__init__()
        self._project, self.redactions = project, dict(redactions)
        self._images = _one_of_each_size_first({image for share in plan.images.values() for image in share})
        self._start = 0
        self._shown: tuple[Image, Pixels] | None = None
        self._drawing, self._opening = Latest(self), Latest(self)
        self.tiles = QListWidget()
        self.tiles.setViewMode(QListWidget.ViewMode.IconMode)
        self.tiles.setMovement(QListWidget.Movement.Static)
        self.tiles.setIconSize(_TILE)
        self.tiles.setGridSize(_TILE + QSize(10, 10))
        self.tiles.setFixedSize(4 * (_TILE.width() + 10) + 16, room_for(self, 4 * (_TILE.height() + 10) + 4))
        self.tiles.currentRowChanged.connect(self._open)
        self.canvas = Canvas()
        self.canvas.setFixedSize(470, self.tiles.height())
        self.canvas.set_tool(_Box(self.canvas, self._add_region))
        self._blank, self._crop = QRadioButton("Drag to blank"), QRadioButton("Drag to crop")
        self._blank.setChecked(True)
        self._place, self._one_size = label(role="muted"), QCheckBox()
        self._back = button("Previous", lambda: self.show_page(self._start - _PER_PAGE))
        self._forward = button("Next page", lambda: self.show_page(self._start + _PER_PAGE))
        clear = button("Clear the regions", lambda: self._redact(lambda _: Redaction()))
        left = column(
            row(self._place, None, self._back, self._forward),
            self.tiles,
            label("File names and metadata are left out of every packet.", "muted"),
        )
        right = column(row(self._blank, self._crop, None, clear), self.canvas, self._one_size)
        self.setLayout(row(left, right, spacing=16))

    def show_page(self, start: int) -> None:
        self._start, page = start, self._images[start : start + _PER_PAGE]
        self._place.setText(f"{start + 1:,} to {start + len(page):,} of {len(self._images):,}")
        self._back.setEnabled(start > 0)
        self._forward.setEnabled(start + _PER_PAGE < len(self._images))
        self.tiles.clear()
        for _ in page:
            QListWidgetItem(self.tiles).setSizeHint(_TILE + QSize(8, 8))
        self.tiles.setCurrentRow(0)
        self._draw_tiles()

    def _draw_tiles(self) -> None:
        def show(tiles: list[Bytes]) -> None:
            for place, tile in enumerate(tiles):
                whole = tile.copy()  # A crop is not contiguous.
                icon = QIcon(picture := QPixmap.fromImage(as_qimage(whole).copy()))
                icon.addPixmap(picture, QIcon.Mode.Selected)  # Qt would dim it.
                self.tiles.item(place).setIcon(icon)

        page, redactions = self._images[self._start : self._start + _PER_PAGE], dict(self.redactions)
        self._drawing.run(
            lambda _: [packet_thumbnail(self._project, image, redactions) for image in page], show
        )

    def _open(self, place: int) -> None:
        if place >= 0:
            image = self._images[self._start + place]
            self._opening.run(lambda _: (image, load_pixels(self._project, image.id)), self._show)

    def _show(self, shown: tuple[Image, Pixels]) -> None:
        self._shown = image, pixels = shown
        size = _size(image)
        self.canvas.set_image(self._redaction(size).apply(pixels, keep_size=True), keep_view=True)
        alike = counted(sum(_size(other) == size for other in self._images), "image")
        self._one_size.setText(f"Apply only to images of this size, {size[0]} × {size[1]} ({alike})")

    def _redaction(self, size: tuple[int, int] | None) -> Redaction:
        return self.redactions.get(size) or self.redactions.get(None) or Redaction()

    def _add_region(self, region: Region) -> None:
        if self._crop.isChecked():
            self._redact(lambda old: replace(old, crop=region))
        else:
            self._redact(lambda old: replace(old, blanks=(*old.blanks, region)))

    def _redact(self, change: Callable[[Redaction], Redaction]) -> None:
        if self._shown:
            size = _size(self._shown[0])
            sizes = [size] if self._one_size.isChecked() else [None, *self.redactions]
            self.redactions |= {each: change(self._redaction(each)) for each in sizes}
            self._show(self._shown)
            self._draw_tiles()


class _Box(Tool):
    def __init__(self, canvas: Canvas, on_drawn: Callable[[Region], object]) -> None:
        self._canvas, self._on_drawn = canvas, on_drawn
        self._corner = QPointF()
        self._outline = canvas.scene().addRect(QRectF(), thin_pen(theme.ACCENT))

    def press(self, point: QPointF) -> None:
        self._corner = point

    def drag(self, point: QPointF) -> None:
        self._outline.setRect(QRectF(self._corner, point).normalized())

    def release(self, point: QPointF) -> None:
        whole = self._canvas.picture.boundingRect()
        box = (QRectF(self._corner, point).normalized() & whole).translated(-whole.topLeft())
        self.abandon()
        if min(box.width(), box.height()) >= 1:
            width, height = whole.width(), whole.height()
            self._on_drawn(
                (
                    box.left() / width,
                    box.top() / height,
                    min(box.right() / width, 1),
                    min(box.bottom() / height, 1),
                )
            )

    def abandon(self) -> None:
        self._outline.setRect(QRectF())


def _size(image: Image) -> tuple[int, int]:
    return image.width, image.height


def _one_of_each_size_first(images: set[Image]) -> list[Image]:
    """A size tells a device, and no device may be hidden on a late page."""
    listed = sorted(images, key=lambda image: (_size(image), image.id))
    examples = {_size(image): image for image in listed}
    return list(dict.fromkeys([*examples.values(), *listed]))
