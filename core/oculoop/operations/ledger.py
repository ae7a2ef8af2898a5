"""The grading records of a project as arrays, from which the other grading operations work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from oculoop.arrays import Doubles
from oculoop.errors import OculoopError
from oculoop.grading.entropy import Bools, Ints
from oculoop.grading.protocols import Protocol
from oculoop.grading.reads import Reads, occurrence
from oculoop.grading.scales import Scale
from oculoop.grading.tally import Tally, count_votes
from oculoop.store import settings, votes
from oculoop.store.database import Database
from oculoop.store.votes import VoteKind

_KINDS = get_args(VoteKind)


def scale_of(db: Database) -> Scale:
    return Scale.from_json(settings.get(db, "scale"))


def protocol_of(db: Database) -> Protocol:
    return Protocol(**settings.get(db, "protocol", {}))


@dataclass(frozen=True)
class Ledger:
    scale: Scale
    protocol: Protocol
    image_ids: list[str]
    graders: list[str]
    """Everyone with a record, as they first spelt their name, in alphabetical order."""
    withdrawn: Bools
    # One entry per record that has not been undone, oldest first.
    item: Ints
    grader: Ints
    kind: Ints
    grade: Ints
    first_reads: Ints
    assisted: Bools
    seconds: Doubles

    def of_kind(self, *kinds: VoteKind) -> Bools:
        return np.isin(self.kind, [_KINDS.index(kind) for kind in kinds])

    @cached_property
    def current(self) -> Ints:
        """The records that are a grader's newest vote on a photograph, in the order of their first."""
        cast = np.flatnonzero(self.of_kind("vote"))
        pair = self.item[cast] * len(self.graders) + self.grader[cast]
        first = np.unique(pair, return_index=True)[1]
        newest = len(pair) - 1 - np.unique(pair[::-1], return_index=True)[1]
        return np.asarray(cast[newest[np.argsort(first)]])

    def counted(self, *others: VoteKind) -> list[int]:
        """The current votes, then the records of these other kinds, without those of withdrawn graders."""
        rows = np.concatenate([self.current, np.flatnonzero(self.of_kind(*others))])
        return list(rows[~self.withdrawn[self.grader[rows]]].tolist())

    @cached_property
    def all_reads(self) -> Reads:
        """Current votes and repeats, those of withdrawn graders too."""
        rows = np.concatenate([self.current, np.flatnonzero(self.of_kind("repeat"))])
        shape = len(self.image_ids), len(self.graders), len(self.scale.grades)
        repeat = np.arange(len(rows)) >= len(self.current)
        return Reads(
            self.item[rows], self.grader[rows], self.grade[rows], repeat, self.first_reads[rows], shape
        )

    @cached_property
    def reads(self) -> Reads:
        return self.all_reads.where(~self.withdrawn[self.all_reads.grader])

    @cached_property
    def tally(self) -> Tally:
        ruled = np.flatnonzero(self.of_kind("adjudication") & ~self.withdrawn[self.grader])[::-1]
        newest = ruled[occurrence(self.item[ruled]) == 0]
        rulings = np.full(len(self.image_ids), -1)
        rulings[self.item[newest]] = self.grade[newest]
        return count_votes(self.scale, self.protocol, self.image_ids, self.reads, rulings)

    def position(self, grader: str) -> int:
        """The grader's place in `graders`; -1 for one who has done nothing yet."""
        keys = [votes.grader_key(name) for name in self.graders]
        return keys.index(key) if (key := votes.grader_key(grader)) in keys else -1

    def require(self, grader: str) -> int:
        if (position := self.position(grader)) < 0:
            known = ", ".join(self.graders) or "nobody"
            raise OculoopError(f"There is no grader called '{grader}'. This project has votes by {known}.")
        return position

    def touched(self, grader: str, *kinds: VoteKind) -> Bools:
        """For each photograph, whether the grader has a record of one of these kinds."""
        own = self.of_kind(*kinds) & (self.grader == self.position(grader))
        return np.bincount(self.item[own], minlength=len(self.image_ids)) > 0

    def owed(self, grader: str) -> Bools:
        return (self.tally.reads_needed > 0) & ~self.touched(grader, "vote")

    def masked(self, grader: str) -> Bools:
        return self.owed(grader) & ~self.touched(grader, "unmask")

    def ids(self, chosen: Bools) -> list[str]:
        return [self.image_ids[i] for i in np.flatnonzero(chosen)]


def load_ledger(db: Database, image_id: str | None = None) -> Ledger:
    """The ledger of all photographs in order of id, or of one, whose consensus is then the majority."""
    scale, protocol = scale_of(db), protocol_of(db)
    image_ids = [image_id] if image_id else list(votes.photo_columns(db, "id")[0])
    names = "image_id", "person", "kind", "grade_id", "first_reads", "assisted", "seconds"
    item, person, kind, grade, first_reads, assisted, seconds = votes.live_columns(db, names, image_id)
    key_of = {name: votes.grader_key(name) for name in dict.fromkeys(person)}
    spelling = {key: name for name, key in reversed(key_of.items())}
    keys, gone = sorted(spelling), votes.withdrawn(db)
    return Ledger(
        scale,
        replace(protocol, consensus="majority") if image_id else protocol,
        image_ids,
        [spelling[key] for key in keys],
        np.array([key in gone for key in keys], dtype=bool),
        _coded(item, {name: i for i, name in enumerate(image_ids)}),
        _coded(person, {name: keys.index(key) for name, key in key_of.items()}),
        _coded(kind, {name: i for i, name in enumerate(_KINDS)}),
        _coded(grade, {None: -1} | {known.id: i for i, known in enumerate(scale.grades)}),
        _coded(first_reads, {number: number or 0 for number in set(first_reads)}),
        np.array(assisted, dtype=bool),
        np.array(seconds, dtype=np.float64),
    )


def _coded(values: Sequence[Any], codes: dict[Any, int]) -> Ints:
    return np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
