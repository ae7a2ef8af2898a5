"""Everything that graders do, as append-only records. A record's `person` is the grader."""

import sys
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
    return list(map(Vote._make, db.execute(query.where(votes.c.image_id == image_id) if image_id else query)))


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


def photo_column(db: Database, name: Literal["id", "patient_id"]) -> list[str]:
    """One column of the photographs, in order of id."""
    # Asked for in this way, the ids come from their index, already sorted.
    scans = sa.select(images.c.id).where(images.c.kind == "scan")
    return list(
        db.scalars(sa.select(images.c[name]).where(images.c.id.not_in(scans)).order_by(images.c.id)).all()
    )


class PhotoName(NamedTuple):
    """What a photograph's name is made from: far lighter than its whole record."""

    id: str
    source_folder: str
    name: str
    frame: int
    frame_count: int


def photo_names(db: Database) -> list[PhotoName]:
    order = images.c.source_folder, images.c.name, images.c.content_hash, images.c.frame
    query = sa.select(*(images.c[name] for name in PhotoName._fields)).where(images.c.kind == "photo")
    rows = db.execute(query.order_by(*order))
    return [PhotoName(key, sys.intern(folder), *rest) for key, folder, *rest in rows]


def add_event(db: Database, kind: EventKind, grader: str, person: str) -> None:
    records.append(db, grader_events, [{"kind": kind, "grader_key": grader_key(grader), "person": person}])


def standing_withdrawals(db: Database) -> dict[str, str]:
    """By the id of each withdrawal that was not taken back, the grader's key."""
    c = grader_events.c
    rows = db.execute(sa.select(c.id, c.grader_key).where(c.kind == "withdrawn", is_live(grader_events)))
    return dict(rows.all())


def withdrawn(db: Database) -> set[str]:
    return set(standing_withdrawals(db).values())


def last_look(db: Database, grader: str) -> str:
    """When the grader last found something new in Review; '' if never."""
    c = grader_events.c
    own = c.kind == "reviewed", c.grader_key == grader_key(grader)
    return db.scalar(sa.select(sa.func.max(c.created_at)).where(*own)) or ""


def last_added(db: Database) -> str:
    """The time of the record that this project gained last; '' if it has none."""
    return db.scalar(sa.select(votes.c.created_at).order_by(votes.c.seq.desc()).limit(1)) or ""


def revision(db: Database) -> int:
    return records.revision(db, votes, grader_events)
