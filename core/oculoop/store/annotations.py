"""Everything that people draw on scans, as one history per scan, and the classes they draw with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from oculoop.store import records
from oculoop.store.database import Database, metadata
from oculoop.store.records import in_order, is_live, withdrawals

EditKind = Literal["stroke", "scribbles", "mask", "landmark", "done"]

classes = sa.Table(
    "classes",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("retired", sa.Boolean, nullable=False),
)

annotations = records.record_table(
    "annotations",
    sa.Column("kind", sa.String, nullable=False, index=True),
    sa.Column("body", sa.JSON, nullable=False),
    sa.Column("file", sa.String),  # The hash of an index PNG in masks/.
)


@dataclass(frozen=True)
class TissueClass:
    id: int
    name: str
    retired: bool = False


@dataclass(frozen=True, slots=True)
class Edit:
    """One gesture, and so one step of undo."""

    id: str
    image_id: str
    kind: EditKind
    body: Mapping[str, Any]
    file: str | None
    person: str
    created_at: str
    assisted: bool
    seconds: float | None


_LIVE = (
    sa.select(*(annotations.c[name] for name in Edit.__annotations__))
    .where(is_live(annotations))
    .order_by(*in_order(annotations))
)


def all_classes(db: Database) -> list[TissueClass]:
    return [TissueClass(*row) for row in db.execute(classes.select().order_by(classes.c.id))]


def put_class(db: Database, tissue: TissueClass) -> None:
    db.execute(classes.delete().where(classes.c.id == tissue.id))
    db.execute(classes.insert().values(id=tissue.id, name=tissue.name, retired=tissue.retired))


def add(
    db: Database,
    image_id: str,
    kind: EditKind,
    body: Mapping[str, Any],
    person: str,
    *,
    file: str | None = None,
    assisted: bool = False,
    seconds: float | None = None,
) -> None:
    edit = {"image_id": image_id, "kind": kind, "body": body, "file": file}
    records.append(db, annotations, [{**edit, "person": person, "assisted": assisted, "seconds": seconds}])


def of_image(db: Database, image_id: str) -> list[Edit]:
    """The edits of a scan that count, oldest first."""
    return [Edit(*row) for row in db.execute(_LIVE.where(annotations.c.image_id == image_id))]


def of_kinds(db: Database, kinds: Sequence[EditKind]) -> list[Edit]:
    """The edits of all scans that count, oldest first."""
    return [Edit(*row) for row in db.execute(_LIVE.where(annotations.c.kind.in_(kinds)))]


def images_with(db: Database, *kinds: EditKind) -> set[str]:
    query = sa.select(annotations.c.image_id).where(annotations.c.kind.in_(kinds), is_live(annotations))
    return set(db.scalars(query.distinct()))


def files_named(db: Database) -> set[str]:
    """The hashes of all masks and scribbles, those of undone edits included."""
    return set(db.scalars(sa.select(annotations.c.file).where(annotations.c.file.is_not(None))))


def last_undo(db: Database, image_id: str, person: str) -> str | None:
    """The withdrawal that redo would take back: the newest, unless the person has drawn since."""
    own = annotations.c.image_id == image_id, annotations.c.person == person
    newest_edit = db.scalar(sa.select(sa.func.max(annotations.c.created_at)).where(*own))
    query = (
        sa.select(withdrawals.c.id)
        .join(annotations, annotations.c.id == withdrawals.c.target_id)
        .where(*own, withdrawals.c.created_at > (newest_edit or ""), is_live(withdrawals))
        .order_by(withdrawals.c.created_at.desc())
    )
    withdrawal: str | None = db.scalar(query.limit(1))
    return withdrawal


def revision(db: Database) -> int:
    return records.revision(db, annotations)
