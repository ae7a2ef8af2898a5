"""Everything that graders do, as append-only records. A record's `person` is the grader."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from oculoop.store import records
from oculoop.store.database import Database
from oculoop.store.images import images
from oculoop.store.records import in_order, is_live

VoteKind = Literal["vote", "repeat", "adjudication", "skip", "unmask"]
Origin = Literal["graded", "panel", "imported"]
EventKind = Literal["withdrawn", "reviewed"]

votes = records.record_table(
    "votes",
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("grader_key", sa.String, nullable=False),
    sa.Column("grade_id", sa.Integer),
    sa.Column("origin", sa.String, nullable=False),
    sa.Column("first_reads", sa.Integer),  # Set where reading was to stop once this many agreed.
    sa.Column("entered_by", sa.String),  # Who typed or imported it, if not the grader.
    sa.Column("note", sa.String),
    sa.Column("vcdr", sa.Float),
    sa.Index(None, "grader_key", "created_at"),
)

grader_events = records.record_table(
    "grader_events",
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("grader_key", sa.String, nullable=False),
    about_image=False,
)


class Vote(NamedTuple):
    image_id: str
    person: str
    kind: VoteKind
    grade_id: int | None = None
    origin: Origin = "graded"
    first_reads: int | None = None
    entered_by: str | None = None
    note: str | None = None
    vcdr: float | None = None
    assisted: bool = False
    seconds: float | None = None
    id: str = ""
    created_at: str = ""


_GIVEN = [name for name in Vote._fields if name not in ("id", "created_at")]
_ALL = sa.select(*(votes.c[name] for name in Vote._fields))


@cache
def grader_key(name: str) -> str:
    """Letter case and stray spaces do not make another grader."""
    return records.name_of(name).casefold()


def add(db: Database, new: Sequence[Vote]) -> list[str]:
    rows: list[Mapping[str, Any]] = [
        {"grader_key": grader_key(vote.person), **{name: getattr(vote, name) for name in _GIVEN}}
        for vote in new
    ]
    return records.append(db, votes, rows)


def live(db: Database, image_id: str | None = None) -> list[Vote]:
    """The records that count, of one photograph or of all, oldest first."""
    query = _ALL.where(is_live(votes)).order_by(*in_order(votes))
    return [
        Vote(*row) for row in db.execute(query.where(votes.c.image_id == image_id) if image_id else query)
    ]


def live_columns(db: Database, names: Sequence[str], image_id: str | None) -> list[Sequence[Any]]:
    """Some columns of `live`, without the cost of an object per record."""
    query = sa.select(*(votes.c[name] for name in names)).where(is_live(votes)).order_by(*in_order(votes))
    rows = db.execute(query.where(votes.c.image_id == image_id) if image_id else query).all()
    return list(zip(*rows, strict=True)) or [() for _ in names]


def history(db: Database, image_id: str, grader: str) -> list[Vote]:
    """All that a grader did on a photograph, undone or not, oldest first."""
    # The grader is picked out here: given both conditions, SQLite may walk all of a grader's votes.
    rows = db.execute(_ALL.where(votes.c.image_id == image_id).order_by(*in_order(votes)))
    return [Vote(*row) for row in rows if grader_key(row.person) == grader_key(grader)]


def latest_reads(db: Database, grader: str, most: int | None) -> list[Vote]:
    """What a grader did on the Grade screen and has not undone, newest first."""
    own = votes.c.grader_key == grader_key(grader), votes.c.origin == "graded"
    query = _ALL.where(*own, votes.c.kind.in_(("vote", "repeat", "skip")), is_live(votes))
    return [Vote(*row) for row in db.execute(query.order_by(votes.c.created_at.desc()).limit(most))]


def photo_columns(db: Database, *names: str) -> list[Sequence[Any]]:
    """Columns of the photographs, in order of id."""
    query = sa.select(*(images.c[name] for name in names)).where(images.c.kind == "photo")
    return list(zip(*db.execute(query.order_by(images.c.id)).all(), strict=True)) or [() for _ in names]


def add_event(db: Database, kind: EventKind, grader: str, person: str) -> None:
    records.append(db, grader_events, [{"kind": kind, "grader_key": grader_key(grader), "person": person}])


def events(db: Database, kind: EventKind) -> list[tuple[str, str, str]]:
    """The id, grader key and time of each event that stands, oldest first."""
    table = grader_events
    query = sa.select(table.c.id, table.c.grader_key, table.c.created_at).where(table.c.kind == kind)
    return [
        (i, key, time) for i, key, time in db.execute(query.where(is_live(table)).order_by(*in_order(table)))
    ]


def withdrawn(db: Database) -> set[str]:
    return {key for _, key, _ in events(db, "withdrawn")}


def revision(db: Database) -> int:
    return records.revision(db, votes, grader_events)


def any_record(db: Database) -> bool:
    return db.scalar(sa.select(votes.c.seq).limit(1)) is not None
