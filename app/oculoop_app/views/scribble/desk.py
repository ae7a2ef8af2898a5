"""One scan being worked on: the canvas with the tools above it and the controls beside it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from oculoop.errors import OculoopError
from oculoop.operations.device_profiles import pixel_scale
from oculoop.operations.images import get_image
from oculoop.operations.projects import list_classes
from oculoop_app.failures import explain
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.scribble.classes import ClassList, edit_classes
from oculoop_app.views.scribble.editor import Editor
from oculoop_app.views.scribble.footer import Footer
from oculoop_app.views.scribble.hint import Hint
from oculoop_app.views.scribble.layers import Layers
from oculoop_app.views.scribble.loading import Loader, Scan
from oculoop_app.views.scribble.toolbox import Toolbox
from oculoop_app.widgets.basics import EmptyState, button, column, frame, row, scrolling
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.widgets.overlays import ScanOverlays
from oculoop_app.widgets.retrain import RetrainControl

if TYPE_CHECKING:
    from oculoop_app.views.scribble.angles import AnglePanel

_SIDE_WIDTH = 264
_PAUSE_BEFORE_WARMING_MS = 3000


class Desk(QWidget):
    opened = Signal()
    actions_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, menus = session, session.menus
        self.image_id = self._reason = ""
        self.canvas = Canvas()
        self.overlays = ScanOverlays(self.canvas)
        self.loader, self.editor = Loader(session.project, self), Editor(session, self.overlays, self)
        self.toolbox = Toolbox(menus, self.canvas, self.editor)
        self.layers = Layers(menus, self.canvas, self.overlays)
        self._classes, self._hint = ClassList(menus), Hint(self)
        self._footer = Footer(menus, in_packet=session.assignment is not None)
        self._retrain = RetrainControl(session, "segmenter")
        self.angles: AnglePanel | None = None
        self._retry = button("Try again", lambda: self.open_scan(self.image_id, self._reason))
        self._notice = EmptyState("image-outline", "", "", self._retry)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.canvas)
        self._pages.addWidget(self._notice)
        self._drawing = frame(column(self._classes, self._hint, self.layers, spacing=14))
        self._controls = column(self._drawing, None, margin=12)
        side = frame(column(scrolling(self._controls), column(self._retrain, margin=12), spacing=0), "panel")
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(column(self.toolbox, self._pages, self._footer, spacing=0), side, spacing=0))
        # Someone who draws will soon press Retrain.
        self._warming = QTimer(self, singleShot=True, interval=_PAUSE_BEFORE_WARMING_MS)
        self._warming.timeout.connect(lambda: session.training.warm("segmenter"))
        self._classes.picked.connect(self.toolbox.pick_class)
        self.toolbox.changed.connect(self._show_tool)
        self.layers.changed.connect(self.editor.note_what_shows)
        self.editor.changed.connect(self._show_state)
        self.editor.edited.connect(self._edited)
        session.training.finished.connect(self._hint.dismiss)
        self.editor.changing_mask.connect(self.layers.reveal_mask)
        self.editor.lost.connect(self._fail)
        session.images_changed.connect(self._rescale)
        session.classes_changed.connect(self._show_classes)
        self._show_classes()
        self._show_state()

    def handlers(self) -> Handlers:
        study = {**self._retrain.handlers(), "edit_classes": lambda: edit_classes(self, self._session)}
        return {
            **self.canvas.handlers(),
            **self.toolbox.handlers(),
            **self.layers.handlers(),
            **({} if self._session.assignment else study),
            **(self.angles.handlers() if self.angles and self.toolbox.tool == "measure" else {}),
            **{digit: partial(self.toolbox.pick_class, i) for digit, i in self._classes.digits().items()},
            "undo": partial(self._between_gestures, self.editor.undo),
            "redo": partial(self._between_gestures, self.editor.redo),
            "accept_mask": partial(self._between_gestures, self._accept),
            "empty_mask": partial(self._between_gestures, self.editor.start_empty_mask),
            "reopen_scan": partial(self.editor.mark_done, False),
            "cancel_gesture": partial(self._between_gestures, self.canvas.setFocus),
            "show_hint": self._hint.show,
        }

    def labels(self) -> dict[str, str]:
        return {digit: self._classes.names[i] for digit, i in self._classes.digits().items()}

    def open_scan(self, image_id: str, reason: str) -> None:
        self.canvas.abandon_gesture()
        self.image_id, self._reason = image_id, reason
        self.editor.show(None)
        self.loader.load(image_id, self._show_scan, self._fail)

    def refresh(self) -> None:
        self.loader.forget()
        self.editor.reload()
        self.editor.fetch_prediction()

    def clear(self, title: str, advice: str = "") -> None:
        """Put words in place of the scan. With advice, the scan failed to open and can be tried again."""
        self.image_id = self.image_id if advice else ""
        self.editor.show(None)
        self._notice.title.setText(title)
        self._notice.advice.setText(advice)
        self._retry.setVisible(bool(advice))
        self._pages.setCurrentWidget(self._notice)
        self._show_state()
        self._show_angles()

    def _fail(self, error: Exception) -> None:
        advice = f"{explain(self._session.project, error)}\n\nNothing saved for this scan has been changed."
        self.clear("This scan could not be opened", advice)

    def _show_scan(self, scan: Scan) -> None:
        if self._pages.currentWidget() is not self.canvas:
            self._pages.setCurrentWidget(self.canvas)
            self.canvas.setFocus()
        self._show_pixels(scan)
        self.toolbox.suit(scan.image)
        self._show_angles(scan)
        self.editor.show(scan)
        self.opened.emit()

    def _show_pixels(self, scan: Scan) -> None:
        across, down = pixel_scale(self._session.project, scan.image).spacing_um or (1, 1)
        self.canvas.set_image(scan.pixels, aspect=down / across, keep_view=True)

    def _rescale(self) -> None:
        # The scan may have been erased with its patient. The worklist then moves on.
        with suppress(OculoopError):
            if scan := self.editor.scan:
                self._show_pixels(replace(scan, image=get_image(self._session.project, scan.image.id)))

    def _show_state(self) -> None:
        scan = self.editor.scan
        self._footer.show_scan(scan, self._reason, awaiting_model=self.editor.awaiting_model)
        self.layers.set_has_uncertainty(scan is not None and scan.prediction is not None)
        if scan and self.angles and self.toolbox.tool == "measure":
            self.angles.set_mask(scan.mask, scan.prediction)

    def _show_classes(self) -> None:
        self._classes.set_classes(list_classes(self._session.project))
        if self.toolbox.class_id not in self._classes.names:
            self.toolbox.pick_class(next(iter(self._classes.names)))
        self._show_tool()

    def _show_tool(self) -> None:
        measuring = self.toolbox.tool == "measure"
        if measuring and self.angles is None:
            from oculoop_app.views.scribble.angles import AnglePanel

            self.angles = AnglePanel(self._session, self.canvas)
            self.angles.edited.connect(self.editor.edited)
            self._controls.insertWidget(0, self.angles)
            self._show_angles(self.editor.scan)
        self._drawing.setVisible(not measuring)
        self.layers.set_measuring(measuring)
        self._retrain.setVisible(not measuring and not self._session.assignment)
        if self.angles:
            self.angles.setVisible(measuring)
        self._classes.show_picked(None if self.toolbox.tool == "eraser" else self.toolbox.class_id)
        self._show_state()
        self.actions_changed.emit()

    def _show_angles(self, scan: Scan | None = None) -> None:
        if self.angles:
            self.angles.show_scan(scan.image if scan else None)

    def _edited(self) -> None:
        if self.angles:
            self.angles.reload()
        if not self._warming.isActive() and not self._session.assignment:
            self._warming.start()

    def _accept(self) -> None:
        if (scan := self.editor.scan) and scan.annotation.mask is None:
            self.editor.change_mask(id)

    def _between_gestures(self, act: Callable[[], object]) -> None:
        self.canvas.abandon_gesture()
        act()
