"""Which photographs need the next vote."""

import zlib
from bisect import bisect_left
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles, Floats
from oculoop.errors import OculoopError
from oculoop.grading.entropy import Bools
from oculoop.operations.images import thumbnail
from oculoop.operations.ledger import load_ledger, photo_names
from oculoop.operations.voting import due_repeats
from oculoop.selection.diversity import diverse_order
from oculoop.selection.photo_queue import (
    NEW_SHARE,
    OPINION_SHARE,
    RANDOM_SHARE,
    REPEAT_SHARE,
    Entries,
    Lane,
    interleave,
)
from oculoop.store import photo_predictions, votes
from oculoop.store.project import Project

_CANDIDATES = 10_000  # The most uncertain, among which diversity chooses.
_COMPARED_EMBEDDINGS = 2_000
_COMPARED_THUMBNAILS = 400
_NO_MODEL = "There is no model yet, so the order is by diversity"


@dataclass(frozen=True)
class QueuedPhoto:
    image_id: str
    name: str
    """Not for the Grade screen: a file's name can give the diagnosis away."""
    score: float
    """One over the place in the queue."""
    reason: str


def photo_queue(project: Project, grader: str | None = None, top: int | None = 20) -> list[QueuedPhoto]:
    """The photographs that the grader owes a vote, or without one all that need a vote, best first.

    A grader's queue gives no reasons, and its order does not move when someone else votes.
    """
    with project.read() as db:
        if grader is not None and votes.grader_key(grader) in votes.withdrawn(db):
            return []
        names, said = photo_names(db), photo_predictions.for_queue(db)
        ledger = load_ledger(db)
        repeats = [] if grader is None else due_repeats(db, grader)
    if grader is None:
        wanted, voted, place = ledger.tally.reads_needed > 0, ledger.tally.all_counts.any(axis=1), 0
    else:
        wanted = ledger.owed(grader) & ~ledger.touched(grader, "skip")
        voted = ledger.touched(grader, "vote") | said["had_votes"]
        place = int((ledger.grader == ledger.position(grader)).sum())
    ids, waiting = ledger.image_ids, int(wanted.sum()) + len(repeats)
    top = waiting if top is None else min(top, waiting)
    if top <= 0:
        return []

    has_model = not np.isnan(said["model_uncertainty"]).all()
    by_chance = "Drawn at random." if has_model else f"{_NO_MODEL}; this one is drawn at random."

    def at_random(chosen: Bools) -> Entries:
        """In order of id, a hash of the content: a random order that all graders share."""
        return ((ids[row], by_chance) for row in np.flatnonzero(chosen))

    # Without an estimate of disagreement, a second opinion is worth less than a first.
    opinions_wait = grader is None and bool(np.isnan(said["predicted_entropy"]).all())
    # Held-out patients come up by chance alone, so that their scores describe ordinary photographs.
    ranked = wanted & said["training"]
    known = voted & said["training"]
    lanes = [
        Lane(NEW_SHARE, _first_votes(project, ids, ranked & ~voted, known, said["model_uncertainty"], top)),
        Lane(0 if opinions_wait else OPINION_SHARE, _opinions(ids, ranked & voted, said, has_model)),
        Lane(RANDOM_SHARE, at_random(wanted & ~(opinions_wait & voted))),
        Lane(0, at_random(wanted)),
        Lane(REPEAT_SHARE, ((key, "") for key in repeats)),
    ]
    # The draws go on from the grader's last vote, so that asking again does not restart the pattern.
    draws = np.random.default_rng(zlib.crc32(votes.grader_key(grader or "anyone").encode())).random(
        place + top
    )
    masked = "Next in your queue." if has_model else f"{_NO_MODEL}."
    return [
        QueuedPhoto(key, names[bisect_left(ids, key)], 1 / rank, reason if grader is None else masked)
        for rank, (key, reason) in enumerate(interleave(lanes, draws[place:]).items(), start=1)
    ]


def _first_votes(
    project: Project, ids: list[str], new: Bools, known: Bools, uncertainty: Doubles, top: int
) -> Entries:
    if (seen := ~np.isnan(uncertainty)).any():
        rows, compared = np.flatnonzero(new & seen), np.flatnonzero(known & seen)[:_COMPARED_EMBEDDINGS]
        rows = rows[np.argsort(-uncertainty[rows], kind="stable")[:_CANDIDATES]]
        values = uncertainty[rows]
        reasons = [f"Model uncertainty {value:.2f}, weighed by diversity." for value in values]
    else:
        rows, compared = (np.flatnonzero(chosen)[:_COMPARED_THUMBNAILS] for chosen in (new, known))
        values, reasons = np.ones(len(rows)), [f"{_NO_MODEL}."] * len(rows)
    keys = [ids[row] for row in (*rows, *compared)]
    with project.read() as db:
        found = photo_predictions.embeddings(db, keys)
    points = [found[key][1] if seen.any() else _appearance(project, key) for key in keys if key in found]
    # A model that came into use just now has yet to see them, and a patient may have been erased.
    if not len(rows) or len(points) < len(keys) or any(point is None for point in points):
        return []
    candidates, others = np.split(np.array(points), [len(rows)])
    patients = [found[key][0] for key in keys[: len(rows)]]
    picks = diverse_order(candidates, patients, top, values=values, known=others)
    return [(keys[pick.index], reasons[pick.index]) for pick in picks]


def _opinions(ids: list[str], chosen: Bools, said: NDArray[np.void], has_model: bool) -> Entries:
    field = "model_uncertainty" if np.isnan(said["predicted_entropy"]).all() else "predicted_entropy"
    unseen = "A further opinion." if has_model else f"{_NO_MODEL}; this one needs a further opinion."
    rows = np.flatnonzero(chosen)
    for row in rows[np.argsort(-said[field][rows], kind="stable")]:
        value = said[field][row]
        yield (
            ids[row],
            unseen if np.isnan(value) else f"A further opinion: {field.replace('_', ' ')} {value:.2f}.",
        )


def _appearance(project: Project, image_id: str) -> Floats:
    try:
        small = cv2.resize(thumbnail(project, image_id), (8, 8), interpolation=cv2.INTER_AREA)
    except OculoopError:  # A lost file is reported when its turn comes; it must not hold up the others.
        small = np.zeros((8, 8), np.uint8)
    return np.broadcast_to(np.atleast_3d(small), (8, 8, 3)).astype(np.float32).ravel()
