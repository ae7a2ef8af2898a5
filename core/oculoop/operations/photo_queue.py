"""Which photographs need the next vote."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from oculoop.arrays import Floats
from oculoop.errors import OculoopError
from oculoop.formats.names import unique_names
from oculoop.operations.images import thumbnail
from oculoop.operations.ledger import load_ledger
from oculoop.operations.voting import due_repeats
from oculoop.selection.diversity import diverse_order
from oculoop.selection.photo_queue import (
    NEW_SHARE,
    OPINION_SHARE,
    RANDOM_SHARE,
    REPEAT_SHARE,
    Lane,
    interleave,
)
from oculoop.store import images, photo_predictions, votes
from oculoop.store.project import Project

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
        ledger = load_ledger(db)
        photos = images.of_kind(db, "photo")
        predicted = photo_predictions.for_queue(db)
        repeats = [] if grader is None else due_repeats(db, grader)
    if grader is None:
        wanted, done = ledger.tally.reads_needed > 0, ledger.tally.all_counts.any(axis=1)
        voted, place = set(ledger.ids(done)), 0
    else:
        wanted, done = ledger.owed(grader) & ~ledger.touched(grader, "skip"), ledger.touched(grader, "vote")
        voted = set(ledger.ids(done)) | {key for key, (_, _, had_votes, _) in predicted.items() if had_votes}
        place = int((ledger.grader == ledger.position(grader)).sum())
    owed = ledger.ids(wanted)  # In order of id, a hash of the content: a random order that all graders share.
    top = len(owed) + len(repeats) if top is None else min(top, len(owed) + len(repeats))
    if top <= 0:
        return []

    # Held-out patients come up by chance alone, so that their scores describe ordinary photographs.
    patients = {photo.id: photo.patient_id for photo in photos if photo.split == "train"}
    new = [key for key in owed if key in patients and key not in voted]
    again = [key for key in owed if key in patients and key in voted]
    # Without an estimate of disagreement, a second opinion is worth less than a first.
    opinions_wait = grader is None and all(entropy is None for _, entropy, _, _ in predicted.values())
    by_chance = "Drawn at random." if predicted else f"{_NO_MODEL}; this one is drawn at random."
    lanes = [
        Lane(NEW_SHARE, _first_votes(project, new, sorted(voted), patients, predicted, top)),
        Lane(0 if opinions_wait else OPINION_SHARE, _opinions(again, predicted)),
        Lane(RANDOM_SHARE, ((key, by_chance) for key in owed if not (opinions_wait and key in voted))),
        Lane(0, ((key, by_chance) for key in owed)),
        Lane(REPEAT_SHARE, ((key, "") for key in repeats)),
    ]
    # The draws go on from the grader's last vote, so that asking again does not restart the pattern.
    draws = np.random.default_rng(zlib.crc32(votes.grader_key(grader or "anyone").encode())).random(
        place + top
    )
    masked = "Next in your queue." if predicted else f"{_NO_MODEL}."
    names = dict(zip((photo.id for photo in photos), unique_names(photos), strict=True))
    return [
        QueuedPhoto(key, names[key], 1 / rank, reason if grader is None else masked)
        for rank, (key, reason) in enumerate(interleave(lanes, draws[place:]).items(), start=1)
    ]


def _first_votes(
    project: Project,
    new: list[str],
    voted: list[str],
    patients: Mapping[str, str],
    predicted: photo_predictions.QueueInputs,
    top: int,
) -> list[tuple[str, str]]:
    voted = [key for key in voted if key in patients]
    if predicted:
        new, voted = ([key for key in keys if key in predicted] for keys in (new, voted))
        points = [np.frombuffer(predicted[key][3], np.float32) for key in new + voted]
        values = [predicted[key][0] for key in new]
        reasons = [f"Model uncertainty {value:.2f}, weighed by diversity." for value in values]
    else:
        new, voted = new[:_COMPARED_THUMBNAILS], voted[:_COMPARED_THUMBNAILS]
        points = [_appearance(project, key) for key in new + voted]
        values, reasons = [1.0] * len(new), [f"{_NO_MODEL}."] * len(new)
    if not new:
        return []
    candidates, known = np.split(np.array(points), [len(new)])
    picks = diverse_order(candidates, [patients[key] for key in new], top, values=values, known=known)
    return [(new[pick.index], reasons[pick.index]) for pick in picks]


def _opinions(voted: list[str], predicted: photo_predictions.QueueInputs) -> list[tuple[str, str]]:
    def worth(key: str) -> tuple[float, str]:
        if key not in predicted:
            return 0, "A further opinion." if predicted else f"{_NO_MODEL}; this one needs a further opinion."
        uncertainty, entropy, _, _ = predicted[key]
        name, value = (
            ("model uncertainty", uncertainty) if entropy is None else ("predicted entropy", entropy)
        )
        return value, f"A further opinion: {name} {value:.2f}."

    ranked = sorted(((key, *worth(key)) for key in voted), key=lambda entry: -entry[1])
    return [(key, reason) for key, _, reason in ranked]


def _appearance(project: Project, image_id: str) -> Floats:
    try:
        small = cv2.resize(thumbnail(project, image_id), (8, 8), interpolation=cv2.INTER_AREA)
    except OculoopError:  # A lost file is reported when its turn comes; it must not hold up the others.
        small = np.zeros((8, 8), np.uint8)
    return np.broadcast_to(np.atleast_3d(small), (8, 8, 3)).astype(np.float32).ravel()
