"""The grading records of a project as arrays, from which the other grading operations work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from oculoop.arrays import Doubles
from oculoop.errors import OculoopError
from oculoop.formats.names import unique_names
from oculoop.grading.entropy import Bools, Ints
from oculoop.grading.protocols import Protocol
from oculoop.grading.reads import Reads, occurrence
from oculoop.grading.scales import Scale
from oculoop.grading.tally import Tally, count_votes
from oculoop.store import settings, votes
from oculoop.store.database import Database
from oculoop.store.vote_arrays import live_votes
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
        pair = self.item[cast].astype(np.int64) * len(self.graders) + self.grader[cast]
        order = np.argsort(pair, kind="stable")
        first, newest = (
            order[np.diff(pair[order], prepend=-1) != 0],
            order[np.diff(pair[order], append=-1) != 0],
        )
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


def photo_names(db: Database) -> list[str]:
    """Each photograph's name as exports write it, in order of id."""
    photos = votes.photo_names(db)
    names = unique_names(photos)
    return [names[position] for position in np.argsort(np.array([photo.id for photo in photos], "S"))]


def load_ledger(db: Database, image_id: str | None = None) -> Ledger:
    """The ledger of all photographs in order of id, or of one, whose consensus is then the majority."""
    scale, protocol = scale_of(db), protocol_of(db)
    image_ids = [image_id] if image_id else votes.photo_column(db, "id")
    found = live_votes(db, image_id)
    records, texts = found.records, list(found.codes)

    def positions(column: str, values: Sequence[str], places: Sequence[int]) -> Ints:
        lookup = np.full(len(texts) + 1, -1, np.int32)  # The last entry takes values that no record has.
        lookup[[found.codes.get(value, -1) for value in values]] = places
        return np.asarray(lookup[records[column]])

    people, first = np.unique(records["person"], return_index=True)
    names = [texts[person] for person in people[np.argsort(first)]]
    spelling = {votes.grader_key(name): name for name in reversed(names)}
    keys, gone = sorted(spelling), votes.withdrawn(db)
    grade_ids = [grade.id for grade in scale.grades]
    grade_positions = np.full(max(grade_ids) + 1, -1, np.int32)
    grade_positions[grade_ids] = range(len(grade_ids))
    return Ledger(
        scale,
        replace(protocol, consensus="majority") if image_id else protocol,
        image_ids,
        [spelling[key] for key in keys],
        np.array([key in gone for key in keys], dtype=bool),
        positions("image_id", image_ids, range(len(image_ids))),
        positions("person", names, [keys.index(votes.grader_key(name)) for name in names]),
        positions("kind", _KINDS, range(len(_KINDS))),
        np.asarray(grade_positions[records["grade_id"]]),
        records["first_reads"],
        records["assisted"],
        records["seconds"],
    )
