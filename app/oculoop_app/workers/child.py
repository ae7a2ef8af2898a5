"""The inside of a worker process: run the operations that the window sends. It never loads Qt."""

import inspect
import multiprocessing
import os
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from oculoop.operations.projects import open_project
from oculoop.progress import Cancelled, Stopped, Update
from oculoop_app.failures import explain


class Call(NamedTuple):
    operation: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Result(NamedTuple):
    value: Any


def serve(folder: Path, window: Connection) -> None:
    """Answer each Call with Updates, then a Result or an exception. Stopped or Cancelled interrupts it."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Drawing and grading come first.
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))

    def progress(update: Update) -> None:
        window.send(update)
        if window.poll():
            raise window.recv()

    with open_project(folder) as project:
        while True:
            call = window.recv()
            if not isinstance(call, Call):
                continue  # An interruption that crossed with the answer.
            if "progress" in inspect.signature(call.operation).parameters:
                call.keywords["progress"] = progress
            try:
                window.send(Result(call.operation(project, *call.arguments, **call.keywords)))
            except (Cancelled, Stopped):
                window.send(Cancelled())
            except Exception as error:
                window.send(explain(project, error))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
