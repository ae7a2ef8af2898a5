"""A spawned process that runs operations for the window, which must never import torch itself."""

import multiprocessing
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from shiboken6 import isValid

from oculoop.errors import OculoopError
from oculoop.progress import Cancelled, Progress, Stopped, Update, silent
from oculoop_app.widgets.dialogs import report
from oculoop_app.workers.child import Call, Result, serve
from oculoop_app.workers.threads import OnError, post

_DIED = (
    "The background process that runs the model ended unexpectedly, perhaps for lack of memory. "
    "Your work and your models are safe. It starts again when it is next needed."
)


@dataclass
class _Job:
    owner: QObject
    call: Call
    on_done: Callable[[Any], object]
    on_error: OnError
    on_progress: Progress
    background: bool
    wanted: bool = True


class Worker(QObject):
    """Starts on its first request, and again on the first one after it has ended or died."""

    def __init__(self, folder: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._folder = folder
        self._link: tuple[BaseProcess, Connection, threading.Thread] | None = None
        self._waiting: dict[Callable[..., Any], _Job] = {}
        self._job: _Job | None = None

    @property
    def pid(self) -> int | None:
        return self._link[0].pid if self._link else None

    def request(
        self,
        owner: QObject,
        operation: Callable[..., Any],
        *arguments: object,
        on_done: Callable[[Any], object],
        on_error: OnError | None = None,
        on_progress: Progress = silent,
        background: bool = False,
        **keywords: object,
    ) -> None:
        """Run `operation(project, *arguments, **keywords)`, and call back unless the owner is gone.

        A newer request for the same operation replaces this one, whose answer is then never delivered.
        A background job gives way to any other and is run again afterwards.
        """
        on_error = on_error or (lambda error: report(owner, error))
        call = Call(operation, arguments, keywords)
        self._waiting[operation] = _Job(owner, call, on_done, on_error, on_progress, background)
        if (running := self._job) and running.wanted:
            superseded = running.call.operation is operation
            if superseded or (running.background and not background):
                self._waiting.setdefault(running.call.operation, _Job(**vars(running)))
                running.wanted = False
                self.interrupt(Cancelled())
        self._send_next()

    def interrupt(self, how: Cancelled | Stopped) -> None:
        """Raise this in the running operation, at its next report of progress."""
        self._send(how)

    def end(self) -> None:
        """End the process now. Operations write whole files and transactions, so none is left half done."""
        self._waiting.clear()
        self._job = None
        self._disconnect()

    def _send_next(self) -> None:
        if self._job or not self._waiting:
            return
        self._job = min(self._waiting.values(), key=lambda job: job.background)
        del self._waiting[self._job.call.operation]
        if self._link is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve, args=(self._folder, theirs), daemon=True)
            process.start()
            theirs.close()
            listener = threading.Thread(target=self._listen, args=(ours,), name="worker", daemon=True)
            self._link = process, ours, listener
            listener.start()
        self._send(self._job.call)

    def _send(self, message: object) -> None:
        # If the process has died, the listener says so.
        with suppress(OSError):
            if self._link:
                self._link[1].send(message)

    def _listen(self, connection: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                post(self, self._receive, connection, connection.recv())
        post(self, self._receive, connection, None)

    def _receive(self, connection: Connection, message: Update | Result | Exception | None) -> None:
        if self._link is None or connection is not self._link[1]:
            return
        job = self._job
        if message is None:
            self._disconnect()
            message = OculoopError(_DIED)
        if not isinstance(message, Update):
            self._job = None
            self._send_next()
        if job is None or not job.wanted or not isValid(job.owner):
            return
        if isinstance(message, Update):
            job.on_progress(message)
        elif isinstance(message, Result):
            job.on_done(message.value)
        else:
            job.on_error(message)

    def _disconnect(self) -> None:
        if self._link:
            (process, connection, listener), self._link = self._link, None
            process.kill()
            process.join()
            listener.join()
            connection.close()
