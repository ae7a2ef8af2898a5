"""The Scribble screen: the worklist, the scan with its overlays, and Retrain."""

from contextlib import suppress
from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget

from oculoop.errors import OculoopError
from oculoop.operations.annotating import ScanRow, list_scans
from oculoop.operations.images import get_image, thumbnail
from oculoop.operations.scan_queue import scan_queue
from oculoop_app.menus import Handlers
from oculoop_app.preferences import keep_layout, recent, remember
from oculoop_app.session import Session
from oculoop_app.views.screen import Screen
from oculoop_app.views.scribble.desk import Desk
from oculoop_app.widgets.basics import EmptyState, button, column
from oculoop_app.widgets.dialogs import report
from oculoop_app.widgets.worklist import Worklist
from oculoop_app.workers.threads import Latest

_QUEUE_LENGTH = 50


class ScribbleScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.worklist = Worklist(partial(thumbnail, session.project))
        self.desk = Desk(session)
        self._lists, self._queues = Latest(self), Latest(self)
        self._announcing = False
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(self.worklist)
        self._splitter.addWidget(self.desk)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([240, 1000])
        keep_layout(self._splitter, "scribble_layout")
        self._empty = EmptyState(
            "image-multiple-outline",
            "No scans yet",
            "Drop a folder of AS-OCT scans here: PNG, JPEG, TIFF, BMP or DICOM.",
            button("Import scans…", session.menus["import_scans"].trigger, "primary"),
            button("Import fundus photographs…", session.menus["import_photos"].trigger),
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._splitter)
        self._pages.addWidget(self._empty)
        self.setLayout(column(self._pages))
        self.setFocusProxy(self.desk.canvas)
        self.worklist.chosen.connect(self.open_scan)
        self.desk.opened.connect(self._read_ahead)
        self.desk.editor.edited.connect(self._edited)
        self.desk.actions_changed.connect(self.actions_changed)
        self.watch(
            session.images_changed,
            session.annotations_changed,
            session.models_changed,
            session.predictions_changed,
        )
        self._show_worklist()
        self._resume()

    def handlers(self) -> Handlers:
        if self._pages.currentWidget() is self._empty:
            return {}
        return {
            **self.desk.handlers(),
            "previous": partial(self._move, -1),
            "next": partial(self._move, 1),
            "done_and_next": self._done_and_next,
            "search": self._search,
            "show_worklist": self._show_worklist,
        }

    def labels(self) -> dict[str, str]:
        return {**self.desk.labels(), "previous": "Previous scan", "next": "Next scan"}

    def refresh(self) -> None:
        if not self._announcing:
            self.desk.refresh()
            self._lists.run(lambda _: list_scans(self.session.project), self._listed)

    def open_scan(self, image_id: str) -> None:
        self.worklist.set_current(image_id)
        self.desk.open_scan(image_id, self.worklist.reasons.get(image_id, ""))
        self.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._read_ahead()

    def hideEvent(self, event: QHideEvent) -> None:
        self.desk.loader.forget()  # Scans read ahead hold much memory.
        if self.desk.image_id:
            remember("scans", self.desk.image_id)

    def _resume(self) -> None:
        """Open the scan that was last on screen, without waiting for a long list."""
        self.desk.clear("Choosing where to start…")
        for image_id in recent("scans"):
            with suppress(OculoopError):  # It is another project's.
                self.open_scan(get_image(self.session.project, image_id).id)
                break

    def _listed(self, scans: list[ScanRow]) -> None:
        self.worklist.set_scans(scans)
        self._pages.setCurrentWidget(self._splitter if scans else self._empty)
        self.actions_changed.emit()
        if self.desk.image_id not in self.worklist.scans:
            self._resume()
        if scans:
            self._fetch_queue()

    def _fetch_queue(self) -> None:
        self._queues.run(
            lambda progress: scan_queue(self.session.project, _QUEUE_LENGTH, progress=progress),
            lambda queue: self._queued({item.image.id: item.reason for item in queue}),
            self._no_queue,
        )

    def _no_queue(self, error: Exception) -> None:
        self._queued({})
        report(self, error)

    def _queued(self, reasons: dict[str, str]) -> None:
        self.worklist.set_queue(reasons)
        if self.desk.image_id:
            self._read_ahead()
        elif first := self.worklist.next_to_do() or self.worklist.beside(0):
            self.open_scan(first)

    def _read_ahead(self) -> None:
        near = (self.worklist.beside(1), self.worklist.beside(-1)) if self.isVisible() else ()
        self.desk.loader.read_ahead([image_id for image_id in near if image_id])

    def _edited(self) -> None:
        if scan := self.desk.editor.scan:
            annotation = scan.annotation
            self.worklist.update_scan(
                ScanRow(scan.image, scan.scribbled, annotation.mask_origin, annotation.done)
            )
        # Other screens need to know. This one is up to date already.
        self._announcing = True
        self.session.annotations_changed.emit()
        self._announcing = False

    def _move(self, step: int) -> None:
        if image_id := self.worklist.beside(step):
            self.open_scan(image_id)

    def _done_and_next(self) -> None:
        if self.desk.toolbox.polygon.is_open:
            self.desk.toolbox.polygon.close()
        elif self.desk.editor.scan:
            self.desk.editor.mark_done(True)
            if (image_id := self.worklist.next_to_do()) is None:
                self.session.message.emit("Every scan in this list is done.")
                return
            self.open_scan(image_id)
            if list(self.worklist.reasons)[-1:] == [image_id]:
                self._fetch_queue()

    def _search(self) -> None:
        self.session.menus["show_worklist"].setChecked(True)
        self._show_worklist()
        self.worklist.search.setFocus()
        self.worklist.search.selectAll()

    def _show_worklist(self) -> None:
        self.worklist.setVisible(self.session.menus["show_worklist"].isChecked())
