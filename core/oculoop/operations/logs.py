"""The log of unexpected failures. It is made to be passed on, so it holds no one's data."""

import traceback
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import platformdirs

from oculoop.store import records
from oculoop.store.project import Project


def log_failure(project: Project | None, error: BaseException) -> Path:
    """Append where the error arose, and return the log's path.

    The error's message is left out: any library may quote a file name or a header in it.
    """
    log = (project.logs if project else platformdirs.user_log_path("oculoop")) / "failures.log"
    lines = [f"{records.now()} Oculoop {version('oculoop')}"]
    cause: BaseException | None = error
    while cause is not None:
        lines.append(type(cause).__name__)
        for frame in traceback.extract_tb(cause.__traceback__):
            lines.append(f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}")
        cause = cause.__cause__
    # A full disk may be the very failure that is being logged.
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n\n")
    return log
