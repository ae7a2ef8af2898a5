"""The order in which scans are worth annotating, and the reason for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Floats
from oculoop.segmentation.resampling import resized
from oculoop.selection.diversity import diverse_order

if TYPE_CHECKING:
    from oculoop.operations.images import Image

DESCRIPTOR_SHAPE = 12, 16
VALIDATION_EVERY = 5
"""Every fifth scan annotated is a validation scan, which is about their share of the patients."""


@dataclass(frozen=True, slots=True)
class QueuedScan:
    image: "Image"
    score: float
    """Higher is more useful. Validation and test scans are not ranked, and have 0."""
    reason: str


def describe(grey: Floats) -> NDArray[np.uint8]:
    """A scan's coarse layout, whatever its exposure. The root lets faint structures count."""
    layout = np.sqrt(resized(grey, DESCRIPTOR_SHAPE).ravel())
    return np.asarray(np.round(255 * layout / max(layout.max(), 1e-6)), np.uint8)


def order_scans(
    waiting: Sequence["Image"],
    annotated: Sequence["Image"],
    descriptors: Mapping[str, NDArray[np.uint8]],
    uncertainties: Mapping[str, float] | None,
    top: int | None = None,
) -> list[QueuedScan]:
    """Training scans by worth, with validation scans mixed in at random; test scans come last.

    `uncertainties` is None when there is no model. A training scan with no descriptor could not be read.
    """
    # Ids are content hashes, so their order is random, and the same every time.
    shuffled = sorted(waiting, key=lambda scan: scan.id)
    training = [scan for scan in shuffled if scan.split == "train"]
    known = [descriptors[scan.id] for scan in annotated if scan.split == "train" and scan.id in descriptors]
    ranked = _ranked(
        [scan for scan in training if scan.id in descriptors], known, descriptors, uncertainties, top
    )
    validation = (
        QueuedScan(scan, 0.0, "Validation scan, picked at random")
        for scan in shuffled
        if scan.split == "validation"
    )
    queue: list[QueuedScan] = []
    validated = sum(scan.split == "validation" for scan in annotated)
    for entry in ranked:
        # Turns are counted from the project's start, so they hold however often the queue is remade.
        turn = len(annotated) + len(queue) + 1
        if turn % VALIDATION_EVERY == 0 and validated < turn // VALIDATION_EVERY:
            queue += islice(validation, 1)
            validated += 1
        queue.append(entry)
    tests = (
        QueuedScan(scan, 0.0, "Test scan, picked at random") for scan in shuffled if scan.split == "test"
    )
    unread = (
        QueuedScan(scan, 0.0, "Its file could not be read") for scan in training if scan.id not in descriptors
    )
    return list(islice(chain(queue, validation, tests, unread), top))


def _ranked(
    scans: Sequence["Image"],
    known: Sequence[NDArray[np.uint8]],
    descriptors: Mapping[str, NDArray[np.uint8]],
    uncertainties: Mapping[str, float] | None,
    top: int | None,
) -> list[QueuedScan]:
    doubts = uncertainties or {}
    usual = float(np.median([doubts[scan.id] for scan in scans if scan.id in doubts] or [1]))
    relative = [(doubts.get(scan.id, usual) + 1e-6) / (usual + 1e-6) for scan in scans]
    picks = diverse_order(
        np.array([descriptors[scan.id] for scan in scans], np.float32),
        [scan.patient_id for scan in scans],
        top,
        # Every scan has some doubt along its outlines, so scores differ little. Squaring spreads them.
        values=np.square(relative),
        known=np.array(known, np.float32),
    )

    def reason(index: int, novelty: float) -> str:
        if uncertainties is None:
            return "No model yet: ordered by diversity"
        if scans[index].id not in uncertainties:
            return "No prediction yet: ordered by diversity"
        if relative[index] > 1.1:
            return f"The model is uncertain: {min(relative[index], 99):.1f}× the usual"
        return "Unlike the scans before it" if novelty >= 0.5 else "Like others, with no unusual uncertainty"

    return [QueuedScan(scans[pick.index], pick.score, reason(pick.index, pick.novelty)) for pick in picks]
