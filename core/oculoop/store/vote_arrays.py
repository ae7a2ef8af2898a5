"""All votes as one array. Records never change, so an open project reads each of them only once."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from oculoop.store.database import Database
from oculoop.store.records import in_order, is_live, withdrawals
from oculoop.store.votes import votes

_TEXTS = ("image_id", "person", "kind")
_NUMBERS = {"seq": "i8", "grade_id": "i2", "first_reads": "i2", "assisted": "?", "seconds": "f8"}
_RECORD = np.dtype([*((name, "i4") for name in _TEXTS), *_NUMBERS.items()])
_ROWS_AT_ONCE = 2_000  # Small enough to keep memory flat, and the window's thread from waiting.

_c = votes.c
_SELECT = sa.select(
    *(_c[name] for name in _TEXTS),
    *(_c.seq, sa.func.coalesce(_c.grade_id, 0), sa.func.coalesce(_c.first_reads, 0), _c.assisted, _c.seconds),
).order_by(*in_order(votes))


@dataclass(frozen=True)
class VoteArray:
    records: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, _RECORD))
    """Oldest first. A missing grade or number of first reads is 0."""
    codes: dict[str, int] = field(default_factory=dict)
    """The number that stands for each image id, person and kind, counting up from 0."""


# With each array, the `seq` and id of the record that was inserted last.
_READ: WeakKeyDictionary[sa.Engine, tuple[VoteArray, int, str | None]] = WeakKeyDictionary()


def live_votes(db: Database, image_id: str | None = None) -> VoteArray:
    """The records that have not been undone, of one photograph or of all."""
    if image_id:
        return _extended(db, VoteArray(), _SELECT.where(_c.image_id == image_id, is_live(votes)))
    every = _every_record(db)
    undone = sa.select(_c.seq).where(_c.id.in_(sa.select(withdrawals.c.target_id)), ~is_live(votes))
    dropped = np.isin(every.records["seq"], db.scalars(undone).all())
    return VoteArray(every.records[~dropped], every.codes) if dropped.any() else every


def _every_record(db: Database) -> VoteArray:
    known, seq, last_id = _READ.get(db.engine, (VoteArray(), 0, None))
    if len(known.records) and _only_appended(db, known, seq, last_id):
        # As a subquery, the condition picks rows before they are sorted, not after.
        every = _extended(db, known, _SELECT.where(_c.seq.in_(sa.select(_c.seq).where(_c.seq > seq))))
    else:
        every = _extended(db, VoteArray(), _SELECT)
    seq = int(every.records["seq"].max(initial=0))
    _READ[db.engine] = every, seq, db.scalar(sa.select(_c.id).where(_c.seq == seq))
    return every


def _only_appended(db: Database, known: VoteArray, seq: int, last_id: str | None) -> bool:
    """False once a patient is erased, a backup restored, or a packet brings older records."""
    total = db.scalar(sa.select(sa.func.count()).select_from(votes))
    added, oldest = db.execute(
        sa.select(sa.func.count(), sa.func.min(_c.created_at)).where(_c.seq > seq)
    ).one()
    newest = db.scalar(sa.select(_c.created_at).where(_c.seq == int(known.records["seq"][-1])))
    intact = (
        total == len(known.records) + added and db.scalar(sa.select(_c.id).where(_c.seq == seq)) == last_id
    )
    return bool(intact and (oldest is None or oldest > newest))


def _extended(db: Database, known: VoteArray, query: sa.Select[*tuple[object, ...]]) -> VoteArray:
    parts, codes = [known.records], dict(known.codes)
    for rows in db.execute(query).partitions(_ROWS_AT_ONCE):
        parts.append(part := np.empty(len(rows), _RECORD))
        for name, values in zip((*_TEXTS, *_NUMBERS), zip(*rows, strict=True), strict=True):
            part[name] = [codes.setdefault(text, len(codes)) for text in values] if name in _TEXTS else values
    return VoteArray(np.concatenate(parts), codes) if parts[1:] else known
