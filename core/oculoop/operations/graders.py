"""The graders of a study: what each should read next, how far they are, and withdrawing one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from oculoop.errors import OculoopError
from oculoop.grading.protocols import assign_reads
from oculoop.grading.tally import Status
from oculoop.operations.ledger import load_ledger
from oculoop.operations.photo_queue import photo_queue
from oculoop.store import records, votes
from oculoop.store.project import Project
from oculoop.store.votes import grader_key


@dataclass(frozen=True)
class GraderProgress:
    done: int
    left: int
    skipped: int


@dataclass(frozen=True)
class GradingStatus:
    photos: int
    votes: int
    graders: int
    by_status: dict[Status, int]
    labels: dict[str, int]
    hard: int
    mean_entropy: float | None
    reads_needed: int
    """The fewest further reads that could finish the study."""


def next_reads(project: Project, grader: str, top: int = 50) -> list[str]:
    """The ids of the photographs to show a grader, with hidden repeats among them, and nothing else."""
    return [photo.image_id for photo in photo_queue(project, grader, top)]


def grader_progress(project: Project, grader: str) -> GraderProgress:
    with project.read() as db:
        ledger = load_ledger(db)
    owed, skipped = ledger.owed(grader), ledger.touched(grader, "skip")
    done = ledger.touched(grader, "vote")
    return GraderProgress(int(done.sum()), int((owed & ~skipped).sum()), int((owed & skipped).sum()))


def grading_status(project: Project) -> GradingStatus:
    with project.read() as db:
        ledger = load_ledger(db)
    tally = ledger.tally
    statuses, entropy = Counter(tally.status.tolist()), tally.entropy[~np.isnan(tally.entropy)]
    return GradingStatus(
        len(tally.image_ids),
        int(tally.all_counts.sum()),
        len(np.unique(ledger.reads.grader)),
        {status: statuses[status] for status in get_args(Status)},
        {grade.name: int((tally.label == i).sum()) for i, grade in enumerate(tally.scale.grades)},
        int(tally.hard.sum()),
        float(entropy.mean()) if len(entropy) else None,
        int(tally.reads_needed.sum()),
    )


def list_graders(project: Project) -> list[str]:
    """Everyone who has voted and is not withdrawn, in alphabetical order."""
    with project.read() as db:
        ledger = load_ledger(db)
    return [ledger.graders[i] for i in np.unique(ledger.reads.grader)]


def withdraw_grader(project: Project, grader: str, person: str) -> None:
    """Stop counting a grader's votes and rulings, which reopens their cases. The records are kept."""
    with project.write() as db:
        ledger = load_ledger(db)
        if not ledger.withdrawn[ledger.require(grader)]:
            votes.add_event(db, "withdrawn", grader, person)


def reinstate_grader(project: Project, grader: str, person: str) -> None:
    with project.write() as db:
        standing = [
            event for event, key in votes.standing_withdrawals(db).items() if key == grader_key(grader)
        ]
        if not standing:
            raise OculoopError(f"'{grader}' is not withdrawn. Check the spelling.")
        for event in standing:
            records.withdraw(db, event, None, person)


def plan_round(
    project: Project,
    graders: Sequence[str],
    outstanding: Iterable[tuple[str, str]] = (),
    most: int | None = None,
    seed: int = 0,
) -> dict[str, list[str]]:
    """Which photographs each grader should read next: the reads that the protocol needs, shared evenly.

    `outstanding` holds (image id, grader) for reads that were asked for and may yet come back.
    `most` caps a grader's share. Nobody is given a photograph that they voted on, skipped or unmasked.
    """
    columns = {grader_key(name): i for i, name in enumerate(graders)}
    if not graders or len(columns) < len(graders):
        raise OculoopError("Name at least one grader, and each of them once.")
    with project.read() as db:
        ledger, gone = load_ledger(db), votes.withdrawn(db)
    if withdrawn := [name for name in graders if grader_key(name) in gone]:
        raise OculoopError(f"{withdrawn[0]} was withdrawn from this study. Reinstate them or leave them out.")
    eligible = np.column_stack([~ledger.touched(name, "vote", "skip", "unmask") for name in graders])
    needed, rows = ledger.tally.reads_needed.copy(), {name: i for i, name in enumerate(ledger.image_ids)}
    waiting: dict[str, list[int]] = {}
    for image_id, name in outstanding:
        waiting.setdefault(grader_key(name), []).append(rows[image_id])
    for key in waiting.keys() - gone:
        needed[waiting[key]] -= ~ledger.touched(key, "vote", "skip")[waiting[key]]
        if key in columns:
            eligible[waiting[key], columns[key]] = False
    assigned = assign_reads(needed, eligible, most, seed)
    return {name: ledger.ids(assigned[:, i]) for i, name in enumerate(graders)}
