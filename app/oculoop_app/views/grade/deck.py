"""A grader's queue, with the next photographs loaded before they are wanted."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from oculoop.operations.graders import GraderProgress, grader_progress, next_reads
from oculoop.operations.projects import Project
from oculoop_app.widgets.dialogs import report
from oculoop_app.widgets.photo import Preloader
from oculoop_app.workers.threads import Latest

_QUEUED = 100
_REFILL_BELOW = 20
_LOADED = 3


class Deck(QObject):
    changed = Signal()

    def __init__(self, project: Project, grader: str, parent: QObject) -> None:
        super().__init__(parent)
        self._project, self._grader = project, grader
        self.progress: GraderProgress | None = None
        self._queue: list[str] = []
        self.photos = Preloader(project, self)
        self.photos.changed.connect(self.changed)
        self._refilling = Latest(self)
        self._moved_since_refill: set[str] = set()

    @property
    def image_id(self) -> str | None:
        return self._queue[0] if self._queue else None

    @property
    def finished(self) -> bool:
        return not self._queue and not self._refilling.busy

    def restart(self) -> None:
        """Drop the queue, since what the grader owes has changed."""
        self._queue = []
        self.refill()
        self.photos.want(())

    def refill(self) -> None:
        """Queue afresh behind the photographs that are already loaded."""
        project, grader = self._project, self._grader
        self._moved_since_refill.clear()
        self._refilling.run(
            lambda _: (next_reads(project, grader, _QUEUED), grader_progress(project, grader)),
            self._refilled,
            self._refill_failed,
        )

    def advance(self, *, skipped: bool) -> None:
        self._moved_since_refill.add(self._queue.pop(0))
        if was := self.progress:
            done, put_off = was.done + (not skipped), was.skipped + skipped
            self.progress = replace(was, done=done, left=max(was.left - 1, 0), skipped=put_off)
        more = self.progress is None or self.progress.left > len(self._queue)
        if not self._queue or (more and len(self._queue) < _REFILL_BELOW and not self._refilling.busy):
            self.refill()
        self.photos.want(self._queue[:_LOADED])

    def put_back(self, image_id: str) -> None:
        self._queue = [image_id, *(other for other in self._queue if other != image_id)]
        self.refill()
        self.photos.want(self._queue[:_LOADED])

    def _refilled(self, answer: tuple[list[str], GraderProgress]) -> None:
        image_ids, progress = answer
        # Votes cast while the answer was worked out may or may not be in it.
        fresh = [image_id for image_id in image_ids if image_id not in self._moved_since_refill]
        self._queue = list(dict.fromkeys(self._queue[:_LOADED] + fresh))
        if not self._moved_since_refill:
            self.progress = progress
        self.photos.want(self._queue[:_LOADED])

    def _refill_failed(self, error: Exception) -> None:
        self.changed.emit()
        report(self, error)
