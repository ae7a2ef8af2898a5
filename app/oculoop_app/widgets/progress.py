"""Showing how far an operation has come."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QProgressBar, QWidget

from oculoop.progress import Progress, Update
from oculoop_app.widgets.basics import label
from oculoop_app.widgets.dialogs import Dialog, report, reporting
from oculoop_app.workers.threads import Task

T = TypeVar("T")

_BAR_STEPS = 1000


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setRange(0, 0)

    def show_update(self, update: Update) -> None:
        self.setMaximum(_BAR_STEPS if update.total else 0)
        if update.total:
            self.setValue(round(_BAR_STEPS * min(update.done / update.total, 1)))


def describe(update: Update) -> str:
    return update.stage + ("" if update.seconds_left is None else f", {duration(update.seconds_left)} left")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class ProgressDialog(Dialog, Generic[T]):
    """Opens at once, runs `work(progress)` on a thread, and closes when that ends or has been cancelled."""

    def __init__(
        self, parent: QWidget, title: str, work: Callable[[Progress], T], on_done: Callable[[T], object]
    ) -> None:
        stage, bar = label("Starting", "muted"), ProgressBar()
        super().__init__(parent, title, stage, bar, width=380)
        self._parent, self._stage, self._bar, self._on_done = parent, stage, bar, on_done
        self.add_button("Cancel")
        self._task = Task(self, work, self._finish, self._fail, self._advance)
        self.open()

    def reject(self) -> None:
        self._task.cancel()
        self._stage.setText("Cancelling")

    def _advance(self, update: Update) -> None:
        self._stage.setText(describe(update))
        self._bar.show_update(update)

    def _finish(self, result: T) -> None:
        self.accept()
        with reporting(self._parent):
            self._on_done(result)

    def _fail(self, error: Exception) -> None:
        self.accept()
        report(self._parent, error)
