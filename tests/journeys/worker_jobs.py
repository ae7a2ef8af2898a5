"""Operations for a worker process to run in tests. Like real ones, they import no Qt."""

import os
import sys
import time

from oculoop.errors import OculoopError
from oculoop.progress import Stopped, Update


def echo(project, value):
    return value, "PySide6" in sys.modules


def until_stopped(project, progress):
    try:
        while True:
            progress(Update("Working"))
            time.sleep(0.005)
    except Stopped:
        return "best so far"


def refuse(project):
    raise OculoopError("Draw an iris first.")


def fail_unexpectedly(project):
    raise KeyError("Smith_OD.png")


def die(project):
    os._exit(1)
