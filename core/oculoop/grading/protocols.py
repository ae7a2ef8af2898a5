"""Grading protocols: how many reads a photograph still needs, and who should give them."""

import zlib
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from oculoop.errors import OculoopError
from oculoop.grading.entropy import Bools, Ints, plurality

ProtocolKind = Literal["until-agree", "fixed", "adjudicated"]
Consensus = Literal["majority", "dawid-skene"]

REPEAT_AFTER_READS = 20
"""A hidden repeat waits for this many other reads, so that the first is forgotten."""


@dataclass(frozen=True)
class Protocol:
    kind: ProtocolKind = "until-agree"
    graders: int = 3
    """How many must agree (until-agree), or read each photograph (fixed, adjudicated)."""
    repeat_share: float = 0.0
    """The share of each grader's photographs that they are shown a second time."""
    consensus: Consensus = "majority"

    def __post_init__(self) -> None:
        for value, choices in ((self.kind, get_args(ProtocolKind)), (self.consensus, get_args(Consensus))):
            if value not in choices:
                raise OculoopError(f"'{value}' is not one of {', '.join(choices)}.")
        if not 1 <= self.graders <= 100 or not 0 <= self.repeat_share <= 1:
            raise OculoopError("A protocol takes 1 to 100 graders, and a share of repeats from 0 to 1.")

    def __str__(self) -> str:
        return {
            "until-agree": f"graded until {self.graders} agree",
            "fixed": f"graded by {self.graders}",
            "adjudicated": f"graded by {self.graders}, with an adjudicator where they differ",
        }[self.kind]

    @property
    def first_reads(self) -> int | None:
        """How many reads every photograph gets, if the rest depend on what those said."""
        return self.graders if self.kind == "until-agree" else None

    def reads_needed(self, counts: Ints) -> Ints:
        """The fewest further reads that could settle each row of (N, classes) votes."""
        have = counts.max(axis=1) if self.kind == "until-agree" else counts.sum(axis=1)
        return np.asarray(np.maximum(self.graders - have, 0))

    def needs_adjudication(self, counts: Ints) -> Bools:
        split = (counts > 0).sum(axis=1) > 1 if self.kind == "adjudicated" else plurality(counts) < 0
        return np.asarray(split & (counts.sum(axis=1) >= self.graders))

    def repeats(self, grader_key: str, image_id: str) -> bool:
        """Whether a grader reads this photograph twice: a draw that every copy of a project makes alike."""
        return zlib.crc32(f"{grader_key}/{image_id}".encode()) < self.repeat_share * 2**32


def assign_reads(needed: Ints, eligible: Bools, most: int | None, seed: int) -> Bools:
    """Share out the (N,) needed reads among the (N, graders) eligible, to whoever has least to do.

    Equal loads are split at random, so that every pair of graders comes to share photographs.
    """
    random = np.random.default_rng(seed)
    assigned, load = np.zeros_like(eligible), np.zeros(eligible.shape[1], np.int64)
    for photo in np.flatnonzero(needed > 0):
        free = np.flatnonzero(eligible[photo] if most is None else eligible[photo] & (load < most))
        chosen = free[np.argsort(load[free] + random.random(len(free)))[: needed[photo]]]
        assigned[photo, chosen] = True
        load[chosen] += 1
    return assigned
