"""What the votes come to, photograph by photograph: counts, label, entropy and what is still needed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles
from oculoop.grading.dawid_skene import dawid_skene
from oculoop.grading.entropy import HARD_ABOVE, Bools, Ints, is_provisional, label_entropy, plurality
from oculoop.grading.protocols import Protocol
from oculoop.grading.reads import Reads
from oculoop.grading.scales import Scale

Status = Literal["ungraded", "open", "needs adjudication", "agreed", "adjudicated"]


@dataclass(frozen=True)
class Tally:
    """One row per photograph. A grade is a position in `scale.grades`, whose first K are the classes."""

    scale: Scale
    image_ids: list[str]
    all_counts: Ints
    """(N, grades) current votes."""
    label: Ints
    """The adjudicated grade, else the consensus so far; -1 for a tie or no votes; K or more if ungradable."""
    adjudicated: Bools
    entropy: Doubles
    """Over the gradable votes; NaN without any."""
    provisional: Bools
    hard: Bools
    reads_needed: Ints
    needs_adjudication: Bools

    @property
    def counts(self) -> Ints:
        """(N, K) gradable votes."""
        return self.all_counts[:, : len(self.scale.gradable)]

    @property
    def ungradable(self) -> Bools:
        return self.label >= len(self.scale.gradable)

    @property
    def status(self) -> NDArray[np.object_]:
        """A `Status` per photograph."""
        reached = [
            self.adjudicated,
            self.needs_adjudication,
            self.reads_needed == 0,
            self.all_counts.any(axis=1),
        ]
        # References to five strings take a ninth of the room of their letters.
        names = np.array(["adjudicated", "needs adjudication", "agreed", "open", "ungraded"], object)
        return np.asarray(names[np.select(reached, range(4), 4)])


def count_votes(scale: Scale, protocol: Protocol, image_ids: list[str], reads: Reads, rulings: Ints) -> Tally:
    """`rulings` is each photograph's adjudicated grade, or -1."""
    classes = len(scale.gradable)
    counts = reads.votes().counts()
    pooled, label = pool_ungradable(counts, classes), majority(counts, classes)
    tie = (label < 0) & counts.any(axis=1)
    if protocol.consensus == "dawid-skene" and len(reads.item):
        # Only disagreement is weighed: the model never overrules graders who all said the same.
        weighed = plurality(np.where(counts > 0, dawid_skene(reads).posterior.round(6), 0))
        label = np.where((counts > 0).sum(axis=1) > 1, weighed, label)
    adjudicated, entropy = rulings >= 0, label_entropy(counts[:, :classes])
    return Tally(
        scale,
        image_ids,
        counts,
        np.where(adjudicated, rulings, label),
        adjudicated,
        entropy,
        is_provisional(counts[:, :classes]),
        (entropy > HARD_ABOVE) | tie,
        np.where(adjudicated, 0, protocol.reads_needed(pooled)),
        protocol.needs_adjudication(pooled) & ~adjudicated,
    )


def majority(counts: Ints, classes: int) -> Ints:
    """The leading grade of each row of (N, grades) votes; -1 for a tie or no votes."""
    label = plurality(pool_ungradable(counts, classes))
    if counts.shape[1] == classes:
        return label
    return np.where(label == classes, classes + counts[:, classes:].argmax(axis=1), label)


def pool_ungradable(counts: Ints, classes: int) -> Ints:
    """Graders who cannot grade a photograph agree, whatever their reasons."""
    return np.column_stack([counts[:, :classes], counts[:, classes:].sum(axis=1)])
