"""Running an operation on a thread, with its progress and result delivered on the window's thread."""

import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from oculoop.progress import Cancelled, Progress, Update
from oculoop_app.widgets.dialogs import report

T = TypeVar("T")
OnError = Callable[[Exception], object]

_SECONDS_BETWEEN_UPDATES = 0.05


class _Mailbox(QObject):
    """Outlives every widget, so that a thread never signals an object that is being deleted."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()


_mailbox = _Mailbox()
_running: set["Task[Any]"] = set()


def post(owner: QObject, callback: Callable[..., object], *arguments: object) -> None:
    """From any thread: call back on the window's thread, unless the owner is gone by then."""
    _mailbox.posted.emit(lambda: callback(*arguments) if isValid(owner) else None)


class Task(Generic[T]):
    """Starts `work(progress)` at once. It is cancelled when its owner is deleted.

    Errors go to `on_error`, or else to a dialog. So does `Cancelled`, which needs no dialog.
    """

    def __init__(
        self,
        owner: QObject,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object],
        on_error: OnError | None = None,
        on_progress: Progress | None = None,
    ) -> None:
        self._owner, self._on_progress = owner, on_progress
        self._cancelled = self._abandoned = False
        self._reported_at = 0.0
        on_error = on_error or (lambda error: report(owner, error))
        self._thread = threading.Thread(target=self._run, args=(work, on_done, on_error), name="task")
        _running.add(self)
        self._thread.start()

    def cancel(self) -> None:
        """Stop at the operation's next report of progress."""
        self._cancelled = True

    def _run(self, work: Callable[[Progress], T], on_done: Callable[[T], object], on_error: OnError) -> None:
        try:
            post(self._owner, self._deliver, on_done, work(self._progress))
        except Exception as error:
            post(self._owner, self._deliver, on_error, error)
        finally:
            post(_mailbox, _running.discard, self)

    def _deliver(self, callback: Callable[[Any], object], value: object) -> None:
        if not self._abandoned:
            callback(value)

    def _progress(self, update: Update) -> None:
        if self._cancelled or not isValid(self._owner):
            raise Cancelled
        now = time.monotonic()
        if self._on_progress and (update.notice or now - self._reported_at > _SECONDS_BETWEEN_UPDATES):
            self._reported_at = now
            post(self._owner, self._on_progress, update)


class Latest:
    """Runs one task at a time, where only the newest request matters: an older result is never delivered."""

    def __init__(self, owner: QObject) -> None:
        self._owner = owner
        self._task: Task[Any] | None = None
        self._start_next: Callable[[], Task[Any]] | None = None
        self._serial = 0

    @property
    def busy(self) -> bool:
        return self._task is not None

    def run(
        self, work: Callable[[Progress], T], on_done: Callable[[T], object], on_error: OnError | None = None
    ) -> None:
        self.cancel()
        serial = self._serial
        failed = on_error or (lambda error: report(self._owner, error))
        self._start_next = lambda: Task(
            self._owner,
            work,
            lambda result: self._finish(serial, on_done, result),
            lambda error: self._finish(serial, failed, error),
        )
        if self._task is None:
            self._advance()

    def cancel(self) -> None:
        self._serial += 1
        self._start_next = None
        if self._task:
            self._task.cancel()

    def _advance(self) -> None:
        start, self._start_next = self._start_next, None
        self._task = start() if start else None

    def _finish(self, serial: int, callback: Callable[[Any], object], value: object) -> None:
        self._advance()
        if serial == self._serial:
            callback(value)


def tasks_running() -> bool:
    return bool(_running)


def end_tasks() -> None:
    """Cancel every task, wait for it and drop its result, before the project closes under it."""
    tasks = list(_running)
    for task in tasks:
        task._cancelled = task._abandoned = True
    for task in tasks:
        task._thread.join()
