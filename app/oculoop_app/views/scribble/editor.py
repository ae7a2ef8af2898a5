"""The scan on screen and the edits to it. Each edit is on the disk before it counts."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from oculoop.arrays import BACKGROUND, UNLABELLED, Labels
from oculoop.formats.images import to_grey
from oculoop.operations import annotating
from oculoop.operations.annotating import MaskOrigin, ScanAnnotation
from oculoop.operations.models import current_model
from oculoop.operations.segmenter import cached_prediction, predict_scan
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.preview import Previewer
from oculoop.segmentation.strokes import Stroke, paint
from oculoop_app.session import Session
from oculoop_app.views.scribble.loading import Scan
from oculoop_app.widgets.overlays import ScanOverlays
from oculoop_app.workers.threads import Latest

_LONGEST_PAUSE_S = 120
"""Anything longer between two actions was a break, not work."""


class Editor(QObject):
    changed = Signal()
    """The mask, the prediction or the annotation on show is another."""
    edited = Signal()
    """Something was written."""
    changing_mask = Signal()
    """The full mask is about to change, which should never happen out of sight."""
    lost = Signal(object)
    """With the error: the annotation could not be read again, so there is no scan any more."""

    def __init__(self, session: Session, overlays: ScanOverlays, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._project, self._overlays = session, session.project, overlays
        self.scan: Scan | None = None
        self.awaiting_model = False
        self._draft: Labels | None = None
        """The scribbles or the full mask, with the stroke under the pen."""
        self._previews, self._predictions = Latest(self), Latest(self)
        self._acted_at = time.monotonic()
        self._saw_model = self._caught_up = False

    def show(self, scan: Scan | None) -> None:
        """With None, nothing can be edited until a scan comes."""
        self._previews.cancel()
        self._predictions.cancel()
        self.awaiting_model = False
        self.scan, self._draft, self._acted_at, self._saw_model = scan, None, time.monotonic(), False
        if scan:
            self._redraw()
            if scan.prediction is None:
                self.fetch_prediction()

    def draw(self, piece: Stroke) -> None:
        """Show part of a stroke while the pen is down. On a full mask, the eraser paints background."""
        if self.scan is None:
            return
        scribbles, mask = self.scan.annotation.scribbles, self.scan.annotation.mask
        if self._draft is None:
            self._draft = (scribbles if mask is None else mask).copy()
        if mask is None:
            self._overlays.strokes.show_labels(self._draft, paint(self._draft, piece))
        else:
            self.changing_mask.emit()
            piece = replace(piece, class_id=BACKGROUND) if piece.class_id == UNLABELLED else piece
            self._overlays.mask.show_labels(self._draft, paint(self._draft, piece))

    def finish(self, stroke: Stroke | None) -> None:
        """Save the stroke that was drawn, or with None drop it."""
        draft, self._draft = self._draft, None
        if (scan := self.scan) is None or draft is None:
            return
        scribbles, mask = scan.annotation.scribbles, scan.annotation.mask
        if stroke is None or np.array_equal(draft, scribbles if mask is None else mask):
            self._redraw()
        elif mask is not None:
            self._save_mask(scan, draft, self._origin(scan))
        else:
            self._save(
                replace(scan.annotation, scribbles=draft),
                lambda assisted, seconds: annotating.add_stroke(
                    self._project,
                    scan.image.id,
                    stroke,
                    self._session.person,
                    assisted=assisted,
                    seconds=seconds,
                ),
            )

    def change_mask(self, change: Callable[[Labels], object]) -> None:
        """Change the mask on show in place, which makes it the scan's full mask."""
        if scan := self.scan:
            if self._previews.busy:
                scan = replace(scan, mask=scan.best_mask())
            mask = np.zeros_like(scan.annotation.scribbles) if scan.mask is None else scan.mask.copy()
            change(mask)
            if mask.any() or scan.mask is not None:
                self._save_mask(scan, mask, self._origin(scan))

    def start_empty_mask(self) -> None:
        if scan := self.scan:
            self._save_mask(scan, np.zeros_like(scan.annotation.scribbles), "drawn")

    def mark_done(self, done: bool) -> None:
        if scan := self.scan:
            person = self._session.person
            annotating.mark_done(self._project, scan.image.id, person, done=done, seconds=self._seconds())
            self.scan = replace(scan, annotation=replace(scan.annotation, done=done))
            self.changed.emit()
            self.edited.emit()

    def undo(self) -> None:
        self._step(annotating.undo, "You have nothing to undo on this scan.")

    def redo(self) -> None:
        self._step(annotating.redo, "You have nothing to redo on this scan.")

    def reload(self) -> None:
        """Read the annotation again. A stroke in progress goes on if nothing has changed under it."""
        if scan := self.scan:
            try:
                stored = annotating.load_annotation(self._project, scan.image.id)
            except Exception as error:
                self.show(None)
                self.lost.emit(error)
                return
            if stored.revision != scan.annotation.revision:
                self._draft = None
            self._adopt(stored)
            self._redraw()

    def fetch_prediction(self) -> None:
        """Bring in the current model's answer: from the cache, or else from the worker."""
        if (scan := self.scan) is None or (card := current_model(self._project, "segmenter")) is None:
            return

        def use(prediction: Prediction | None) -> None:
            if self.scan is None or self.scan.image.id != scan.image.id:
                return
            self._await_model(prediction is None)
            if prediction is None:
                self._session.inference.request(
                    self, predict_scan, scan.image.id, on_done=use, on_error=self._cannot_predict
                )
                if not self._caught_up:
                    self._caught_up = True
                    self._session.refresh_predictions("segmenter")
            elif current_model(self._project, "segmenter") == card:
                self._predictions.run(
                    lambda _: Previewer(to_grey(scan.pixels), prediction),
                    lambda previewer: self._use_prediction(prediction, previewer),
                )

        self._predictions.run(lambda _: cached_prediction(self._project, scan.image.id), use)

    def note_what_shows(self) -> None:
        """Hiding the model's answer does not make the user forget it."""
        showing = self._overlays.mask.isVisible() or self._overlays.uncertainty.isVisible()
        self._saw_model |= showing and self.scan is not None and self.scan.prediction is not None

    def _await_model(self, awaiting: bool) -> None:
        if awaiting != self.awaiting_model:
            self.awaiting_model = awaiting
            self.changed.emit()

    def _cannot_predict(self, error: Exception) -> None:
        self._await_model(False)
        self._session.message.emit(" ".join(str(error).split()))

    def _use_prediction(self, prediction: Prediction, previewer: Previewer) -> None:
        assert self.scan is not None
        self.scan = replace(self.scan, prediction=prediction, previewer=previewer)
        self._adopt(self.scan.annotation)
        self._redraw()

    def _origin(self, scan: Scan) -> MaskOrigin:
        began_as_answer = scan.annotation.mask is None and scan.mask is not None
        return "accepted" if began_as_answer or scan.annotation.mask_origin == "accepted" else "drawn"

    def _save_mask(self, scan: Scan, mask: Labels, origin: MaskOrigin) -> None:
        self.changing_mask.emit()
        self._save(
            replace(scan.annotation, mask=mask, mask_origin=origin),
            lambda assisted, seconds: annotating.set_mask(
                self._project,
                scan.image.id,
                mask,
                origin,
                self._session.person,
                assisted=assisted,
                seconds=seconds,
            ),
        )

    def _save(self, annotation: ScanAnnotation, write: Callable[[bool, float], object]) -> None:
        before = self.scan
        assert before is not None
        # The preview is worked out while the disk is busy, and is withdrawn unseen if the write fails.
        self._adopt(annotation)
        try:
            write(self._saw_model, self._seconds())
        except Exception:
            self.scan = before
            self._adopt(before.annotation)
            self._redraw()
            raise
        assert self.scan is not None
        revision = annotating.annotation_revision(self._project, before.image.id)
        self.scan = replace(self.scan, annotation=replace(annotation, revision=revision))
        if annotation.mask is not None:
            self._redraw()
            if before.annotation.mask is None:
                self._session.message.emit(
                    "This scan now has a full mask in place of its strokes. Ctrl+Z takes that back."
                )
        self.edited.emit()

    def _step(self, operation: Callable[..., bool], otherwise: str) -> None:
        if self.scan and not operation(self._project, self.scan.image.id, self._session.person):
            self._session.message.emit(otherwise)
        elif self.scan:
            self.reload()
            self.edited.emit()

    def _adopt(self, annotation: ScanAnnotation) -> None:
        assert self.scan is not None
        self.scan = scan = replace(self.scan, annotation=annotation)
        if annotation.mask is None:
            self._previews.run(lambda _: scan.best_mask(), self._show_preview)
        else:
            self._previews.cancel()
            self.scan = replace(scan, mask=annotation.mask)

    def _show_preview(self, mask: Labels | None) -> None:
        assert self.scan is not None
        self.scan = replace(self.scan, mask=mask)
        self._overlays.mask.show_labels(mask)
        self.changed.emit()

    def _redraw(self) -> None:
        assert self.scan is not None
        annotation, prediction = self.scan.annotation, self.scan.prediction
        if self._draft is None:
            # A full mask outranks the strokes, which would only hide it.
            self._overlays.strokes.show_labels(annotation.scribbles if annotation.mask is None else None)
            self._overlays.mask.show_labels(self.scan.mask)
        self._overlays.show_uncertainty(prediction.uncertainty if prediction else None)
        self.note_what_shows()
        self.changed.emit()

    def _seconds(self) -> float:
        before, self._acted_at = self._acted_at, time.monotonic()
        return min(self._acted_at - before, _LONGEST_PAUSE_S)
