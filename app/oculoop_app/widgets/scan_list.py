"""The rows of the worklist. Only those in view are drawn, and only their thumbnails are read."""

from collections.abc import Callable
from pathlib import PurePath
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap, QPixmapCache
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from oculoop.errors import OculoopError
from oculoop.operations.annotating import ScanRow
from oculoop_app import theme
from oculoop_app.widgets.picture import Bytes, as_qimage
from oculoop_app.widgets.table import Index
from oculoop_app.widgets.wording import frame_of
from oculoop_app.workers.threads import Task

ROW_HEIGHT = 66
_THUMBNAILS_AT_ONCE = 12


class Entry(NamedTuple):
    scan: ScanRow
    reason: str
    """Why the queue proposes it, if it does."""
    folded: bool
    """Whether it stands for all the frames of its file."""

    @property
    def text(self) -> str:
        """All of it, for tooltips and screen readers."""
        image = self.scan.image
        return f"{image.name}{frame_of(image)}\n{status_of(self.scan)}\n{self.reason}".strip()


def status_of(scan: ScanRow) -> str:
    labelled = "Full mask" if scan.mask_origin else "Scribbled" if scan.scribbled else ""
    return (f"Done, {labelled.lower() or 'no labels'}" if scan.done else labelled) or "Not started"


class ScanDelegate(QStyledItemDelegate):
    def __init__(
        self, viewport: QWidget, entry: Callable[[int], Entry], thumbnail: Callable[[str], Bytes]
    ) -> None:
        super().__init__(viewport)
        self._viewport, self._entry, self._thumbnail = viewport, entry, thumbnail
        self._unreadable: set[str] = set()
        self._wanted: dict[str, None] = {}
        self._loading = False
        self._tick = theme.icon("check-circle", theme.GOOD)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        scan, reason, folded = self._entry(index.row())
        area: QRect = option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(theme.SELECTED))
        slot = QRect(area.left() + 8, area.top() + 9, 64, ROW_HEIGHT - 18)
        self._paint_thumbnail(painter, slot, scan.image.id)
        if scan.done and not folded:
            self._tick.paint(painter, QRect(slot.right() - 17, slot.bottom() - 17, 16, 16))
        text = QRect(slot.right() + 9, area.top() + 5, area.right() - slot.right() - 13, 20)
        name = PurePath(scan.image.name).stem + ("" if folded else frame_of(scan.image))
        font = painter.font()
        font.setPixelSize(12)
        painter.setFont(font)
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(
            text, painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, text.width())
        )
        started = scan.done or scan.scribbled or scan.mask_origin
        if folded:
            detail, colour = f"▸ {scan.image.frame_count} frames", theme.MUTED
        elif started:
            detail, colour = status_of(scan), theme.GOOD if scan.done else theme.ACCENT
        else:
            detail, colour = reason or status_of(scan), theme.MUTED
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        metrics = painter.fontMetrics()
        detail = metrics.elidedText(detail, Qt.TextElideMode.ElideRight, round(1.75 * text.width()))
        two_lines = QRect(text.left(), text.bottom() + 1, text.width(), 2 * metrics.lineSpacing())
        painter.drawText(two_lines, Qt.TextFlag.TextWordWrap, detail)
        painter.restore()

    def _paint_thumbnail(self, painter: QPainter, slot: QRect, image_id: str) -> None:
        painter.fillRect(slot, Qt.GlobalColor.black)
        picture = QPixmap()
        if QPixmapCache.find(image_id, picture):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            fitted = QRect(
                slot.topLeft(), picture.size().scaled(slot.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            fitted.moveCenter(slot.center())
            painter.drawPixmap(fitted, picture)
        elif image_id not in self._unreadable:
            self._wanted[image_id] = None
            self._load_wanted()

    def _load_wanted(self) -> None:
        if self._wanted and not self._loading:
            # The last asked for are those in view. Rows scrolled past ask again if they come back.
            batch = list(self._wanted)[-_THUMBNAILS_AT_ONCE:]
            self._wanted, self._loading = {}, True
            Task(self, lambda _: {image_id: self._read(image_id) for image_id in batch}, self._loaded)

    def _read(self, image_id: str) -> Bytes | None:
        try:
            return self._thumbnail(image_id)
        except OculoopError:
            return None  # Opening the scan gives the reason.

    def _loaded(self, thumbnails: dict[str, Bytes | None]) -> None:
        for image_id, pixels in thumbnails.items():
            if pixels is None:
                self._unreadable.add(image_id)
            else:
                smooth = Qt.TransformationMode.SmoothTransformation
                QPixmapCache.insert(image_id, QPixmap.fromImage(as_qimage(pixels).scaledToWidth(128, smooth)))
        self._wanted, self._loading = {}, False
        self._viewport.update()
