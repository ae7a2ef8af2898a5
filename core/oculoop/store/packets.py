"""The work packets that were issued, and the union of records that merges their returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from oculoop.store import records, schema
from oculoop.store.database import Database, metadata
from oculoop.store.images import Kind

packets = sa.Table(
    "packets",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("grader", sa.String, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("created_at", sa.String, nullable=False),
    sa.Column("closed", sa.Boolean, nullable=False, default=False),  # Returned, or given up on.
    sa.Column("person", sa.String, nullable=False),
)

packet_images = sa.Table(
    "packet_images",
    metadata,
    sa.Column("packet_id", sa.ForeignKey("packets.id"), primary_key=True),
    sa.Column("image_id", sa.ForeignKey("images.id"), primary_key=True, index=True),
)

Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Packet:
    id: str
    grader: str
    kind: Kind
    created_at: str
    closed: bool
    images: int


def add(db: Database, packet_id: str, grader: str, kind: Kind, image_ids: Iterable[str], person: str) -> None:
    db.execute(
        packets.insert().values(
            id=packet_id, grader=grader, kind=kind, person=person, created_at=records.now()
        )
    )
    db.execute(packet_images.insert(), [{"packet_id": packet_id, "image_id": image} for image in image_ids])


def issued(db: Database) -> list[Packet]:
    c = packets.c
    count = sa.select(sa.func.count()).where(packet_images.c.packet_id == c.id).scalar_subquery()
    query = sa.select(c.id, c.grader, c.kind, c.created_at, c.closed, count).order_by(c.created_at)
    return [Packet(*row) for row in db.execute(query)]


def images_of(db: Database, packet_id: str) -> set[str]:
    return set(db.scalars(sa.select(packet_images.c.image_id).where(packet_images.c.packet_id == packet_id)))


def outstanding(db: Database, kind: Kind) -> list[tuple[str, str]]:
    """(image id, grader) for every image in a packet that has not come back."""
    query = sa.select(packet_images.c.image_id, packets.c.grader).join(packets)
    return [
        (image, grader)
        for image, grader in db.execute(query.where(packets.c.kind == kind, ~packets.c.closed))
    ]


def close(db: Database, packet_id: str) -> None:
    db.execute(packets.update().where(packets.c.id == packet_id).values(closed=True))


def dump(db: Database) -> dict[str, list[dict[str, Any]]]:
    """Every record about an image, undone ones and their withdrawals included, by table."""
    return {
        table.name: [
            dict(row)
            for row in db.execute(
                sa.select(*_portable(table)).where(table.c.image_id.is_not(None)).order_by(table.c.seq)
            ).mappings()
        ]
        for table in schema.record_tables()
    }


def fits(dumped: Mapping[str, Rows]) -> bool:
    """Whether the rows have just the tables and columns that `dump` writes."""
    columns = {table.name: {c.name for c in _portable(table)} for table in schema.record_tables()}
    return all(set(row) == columns.get(name) for name, rows in dumped.items() for row in rows)


def merge(db: Database, dumped: Mapping[str, Rows], packet_id: str) -> int:
    """Add the records that are not here yet, and return how many those were."""
    in_packet = sa.select(packet_images.c.image_id).where(packet_images.c.packet_id == packet_id)
    added = 0
    for table in schema.record_tables():
        known = set(db.scalars(sa.select(table.c.id).where(table.c.image_id.in_(in_packet))))
        if new := [row for row in dumped.get(table.name, ()) if row["id"] not in known]:
            db.execute(table.insert(), new)
            added += len(new)
    return added


def _portable(table: sa.Table) -> list[sa.Column[Any]]:
    return [column for column in table.columns if column.name != "seq"]
