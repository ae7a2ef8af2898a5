"""Which scans to annotate next. It reads cached predictions, and so does not load torch."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from oculoop.errors import OculoopError
from oculoop.formats.images import to_grey
from oculoop.operations.annotating import list_scans
from oculoop.operations.images import thumbnail
from oculoop.operations.models import current_model
from oculoop.operations.scan_predictions import read_arrays, scan_uncertainties, write_arrays
from oculoop.progress import Progress, silent, track
from oculoop.selection.scan_queue import QueuedScan as QueuedScan
from oculoop.selection.scan_queue import describe, order_scans
from oculoop.store.project import Project


def scan_queue(project: Project, top: int | None = None, progress: Progress = silent) -> list[QueuedScan]:
    """The scans that have no strokes or mask and are not marked done, the most useful first."""
    if top is not None and top < 0:
        raise OculoopError(f"The queue cannot list {top} scans. Ask for one or more.")
    rows = list_scans(project)
    annotated = [row.image for row in rows if row.scribbled or row.mask_origin]
    waiting = [row.image for row in rows if not (row.scribbled or row.mask_origin or row.done)]
    descriptors = _descriptors(
        project, [row.image.id for row in rows if row.image.split == "train"], progress
    )
    uncertainties = scan_uncertainties(project) if current_model(project, "segmenter") else None
    return order_scans(waiting, annotated, descriptors, uncertainties, top)


def _descriptors(
    project: Project, image_ids: Sequence[str], progress: Progress
) -> dict[str, NDArray[np.uint8]]:
    """Of the scans that can be read. They share one cache file, since opening thousands is slow."""
    path = project.cache / "scan-descriptors.npz"
    cached = read_arrays(path)
    found = dict(zip(cached["ids"].tobytes().decode().split(), cached["rows"], strict=True)) if cached else {}
    count = len(found)
    try:
        for image_id in track([i for i in image_ids if i not in found], "Comparing scans", progress):
            with suppress(OculoopError):
                found[image_id] = describe(to_grey(thumbnail(project, image_id)))
    finally:
        if len(found) > count:
            ids = np.frombuffer(" ".join(found).encode(), np.uint8)
            write_arrays(path, {"ids": ids, "rows": np.array(list(found.values()))})
    return found
