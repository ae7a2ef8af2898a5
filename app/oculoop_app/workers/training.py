"""One training run at a time, in a process of its own, and its live state for any screen to show."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QElapsedTimer, QObject, Signal

from oculoop.operations.models import ModelKind, TrainingOutcome
from oculoop.progress import Cancelled, Stopped, Update
from oculoop_app.preferences import recent, remember
from oculoop_app.workers.process import Worker

_CANCELLED = "Training was cancelled. The model in use is unchanged."


def _operation(kind: ModelKind, name: str) -> Callable[..., Any]:
    operation: Callable[..., Any] = getattr(import_module(f"oculoop.operations.{kind}"), name)
    return operation


def warm(worker: Worker, kind: ModelKind) -> None:
    """Start the worker and load torch in it. If that fails, the first real request will say why."""
    if worker.pid is None:
        worker.request(worker, _operation(kind, "warm_up"), on_done=id, on_error=id)


class Training(QObject):
    changed = Signal()
    """The run began, advanced or ended."""
    running_changed = Signal()
    finished = Signal(object)
    """With the TrainingOutcome."""
    failed = Signal(object)
    """With the error. A cancelled run is not a failure."""

    def __init__(self, folder: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(folder, self)
        self.running = False
        self.kind: ModelKind = "segmenter"
        """Of the current or the last run, as are the fields below."""
        self.update = Update("")
        self.curves: dict[str, list[list[float]]] = {}
        self.notices: list[str] = []
        self.verdict = ""
        self.presets: dict[ModelKind, str] = {"segmenter": "quick", "screener": "quick"}
        self._clock = QElapsedTimer()
        self._ending = ""

    def trained_here(self, kind: ModelKind) -> bool:
        """Whether anyone has trained this kind of model on this computer, and so is likely to again."""
        return kind in recent("trained")

    def warm(self, kind: ModelKind) -> None:
        """Load torch now, so that a click on Retrain need not wait for it."""
        warm(self.worker, kind)

    def start(self, kind: ModelKind, *, pretrained: bool = True) -> None:
        if self.running:
            return
        remember("trained", kind)
        self.running, self.kind, self.update = True, kind, Update("Getting ready")
        self.curves, self.notices, self.verdict, self._ending = {}, [], "", ""
        self._clock.invalidate()
        self.worker.request(
            self,
            _operation(kind, f"train_{kind}"),
            preset=self.presets[kind],
            pretrained=pretrained,
            on_done=self._finish,
            on_error=self._fail,
            on_progress=self._advance,
        )
        self.running_changed.emit()
        self.changed.emit()

    def stop(self) -> None:
        """End now and keep the best model so far."""
        if self.running and not self._ending:
            self._ending = "Finishing"
            self.worker.interrupt(Stopped())
            self._advance(self.update)

    def cancel(self) -> None:
        if self.running:
            self._end(_CANCELLED, renew=True)

    def _advance(self, update: Update) -> None:
        if not self._clock.isValid():
            self._clock.start()
        if update is not self.update:
            for name, value in update.metrics.items():
                self.curves.setdefault(name, []).append([self._clock.elapsed() / 1000, value])
            if update.notice:
                self.notices.append(update.notice)
        self.update = Update(self._ending) if self._ending else update
        self.changed.emit()

    def _finish(self, outcome: TrainingOutcome) -> None:
        self._end(outcome.message, renew=True)
        self.finished.emit(outcome)

    def _fail(self, error: Exception) -> None:
        cancelled = isinstance(error, Cancelled)  # It was stopped before it had learnt anything.
        # A run that was refused at the start holds no memory, and the user is about to try again.
        self._end(_CANCELLED if cancelled else "", renew=bool(self.curves))
        if not cancelled:
            self.failed.emit(error)

    def _end(self, verdict: str, *, renew: bool) -> None:
        if renew:
            # Only ending the process gives all of its memory back.
            self.worker.end()
            self.warm(self.kind)
        self.running, self.verdict = False, verdict
        self.running_changed.emit()
        self.changed.emit()
