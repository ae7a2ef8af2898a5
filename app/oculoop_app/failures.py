"""Putting any failure into words for the user. Worker processes use this too, so it has no Qt."""

import logging
from typing import TYPE_CHECKING

from oculoop.errors import OculoopError

if TYPE_CHECKING:
    from oculoop.operations.projects import Project


def explain(project: "Project | None", error: BaseException) -> OculoopError:
    """The error itself if it was written for users. Anything unexpected is logged first."""
    from oculoop.operations.logs import log_failure

    if isinstance(error, OculoopError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return OculoopError(
            f"{error.filename or 'A file'} could not be read or written: {error.strerror}. "
            "Check that the drive is connected, has room and is not read-only, then try again."
        )
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return OculoopError(
        "Something unexpected went wrong, and the last step was not completed. "
        "Everything before it is saved, and you can carry on.\n\n"
        "If it happens again, pass this log to whoever supports Oculoop for you. "
        f"It holds no names of patients or files.\n{log_failure(project, error)}"
    )
