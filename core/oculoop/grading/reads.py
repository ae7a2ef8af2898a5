"""Who gave which grade to what, as arrays: the input of every statistic."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oculoop.grading.entropy import Bools, Ints


@dataclass(frozen=True)
class Reads:
    """One entry per read, oldest first. An item and a grader share at most one read that is no repeat."""

    item: Ints
    grader: Ints
    grade: Ints
    repeat: Bools
    first_reads: Ints
    """For a read collected until graders agreed, how many reads came regardless; otherwise 0."""
    shape: tuple[int, int, int]
    """The numbers of items, graders and grades."""

    def where(self, keep: Bools) -> Self:
        if keep.all():
            return self
        arrays = ("item", "grader", "grade", "repeat", "first_reads")
        return replace(self, **{name: getattr(self, name)[keep] for name in arrays})

    def votes(self) -> Self:
        return self.where(~self.repeat)

    def unconditional(self) -> Self:
        """The votes that were not asked for because earlier ones disagreed."""
        votes = self.votes()
        return votes.where((votes.first_reads == 0) | (occurrence(votes.item) < votes.first_reads))

    def counts(self) -> Ints:
        """(items, grades)."""
        return cross_count((self.item, self.grade), (self.shape[0], self.shape[2]))


def cross_count(indices: tuple[Ints, ...], shape: tuple[int, ...]) -> Ints:
    """How often each combination of the indices occurs."""
    flat = np.ravel_multi_index(indices, shape) if len(indices[0]) else np.zeros(0, np.int64)
    return np.bincount(flat, minlength=int(np.prod(shape))).reshape(shape)


def occurrence(keys: Ints) -> Ints:
    """For each entry, the number of earlier entries with the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks
