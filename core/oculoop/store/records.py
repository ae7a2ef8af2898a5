"""What all human input shares: it is only appended, and undone by appending a withdrawal.

A record counts while no standing withdrawal names it. Redo withdraws the withdrawal. Neither rule
depends on the order of insertion, so two copies of a project merge as a union by record id.
"""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from oculoop.errors import OculoopError
from oculoop.store.database import Database, metadata
from oculoop.store.images import images

_TICK = timedelta(microseconds=1)


def record_table(name: str, *columns: sa.schema.SchemaItem, about_image: bool = True) -> sa.Table:
    """A table of human input. Merging, erasing and the audit find such tables by their `info`."""
    return sa.Table(
        name,
        metadata,
        sa.Column("seq", sa.Integer, primary_key=True),  # Local to this copy of the project.
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("image_id", sa.ForeignKey(images.c.id), nullable=not about_image, index=True),
        sa.Column("person", sa.String, nullable=False),
        sa.Column("created_at", sa.String, nullable=False),  # ISO 8601 in UTC, which sorts as text.
        sa.Column("assisted", sa.Boolean, nullable=False, default=False),  # Another opinion was visible.
        sa.Column("seconds", sa.Float),  # Time spent, where the window measured it.
        *columns,
        info={"record": True},
    )


withdrawals = record_table(
    "withdrawals", sa.Column("target_id", sa.String, nullable=False, index=True), about_image=False
)


def now() -> str:
    return _stamp(datetime.now(UTC))


def _stamp(time: datetime) -> str:
    return time.isoformat(timespec="microseconds")


def append(db: Database, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Add rows that all have the same keys, `person` among them, in order. Returns their ids."""
    if not rows:
        return []
    start = datetime.now(UTC)
    # A clock that was set back, or is behind another PC's, must not put an action before what it follows.
    if len(rows) == 1 and (last := _last_time(db, rows[0].get("image_id"))):
        start = max(start, datetime.fromisoformat(last) + _TICK)
    stamped = [
        {
            "id": uuid.uuid4().hex,
            "created_at": _stamp(start + i * _TICK),
            **row,
            "person": name_of(row["person"]),
        }
        for i, row in enumerate(rows)
    ]
    db.execute(table.insert(), stamped)
    return [row["id"] for row in stamped]


def _last_time(db: Database, image_id: str | None) -> str | None:
    tables = [table for table in metadata.tables.values() if table.info.get("record")]
    times = sa.union_all(*(sa.select(t.c.created_at).where(t.c.image_id == image_id) for t in tables))
    return max(db.scalars(times), default=None)


def name_of(person: str) -> str:
    """A person's name as it is stored: stray spaces do not make another person."""
    if not (name := " ".join(person.split())):
        raise OculoopError("Every annotation is recorded under a name. Say who is working.")
    return name


def withdraw(db: Database, target_id: str, image_id: str | None, person: str) -> None:
    append(db, withdrawals, [{"target_id": target_id, "image_id": image_id, "person": person}])


def is_live(table: sa.FromClause) -> sa.ColumnElement[bool]:
    """The condition that a record has not been undone."""
    undo, redo = withdrawals.alias(), withdrawals.alias()
    return ~sa.exists().where(
        undo.c.target_id == table.c.id, ~sa.exists().where(redo.c.target_id == undo.c.id)
    )


def in_order(table: sa.FromClause) -> tuple[sa.ColumnElement[Any], ...]:
    return table.c.created_at, table.c.id


def revision(db: Database, *tables: sa.Table) -> int:
    """A number that grows whenever one of the tables gains a record or anything is withdrawn."""
    return sum(db.scalar(sa.select(sa.func.max(table.c.seq))) or 0 for table in (*tables, withdrawals))
