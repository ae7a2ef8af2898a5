"""Patients and their images."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from oculoop.errors import OculoopError
from oculoop.selection.splits import Split as Split
from oculoop.store.database import Database, metadata

Kind = Literal["scan", "photo"]


patients = sa.Table(
    "patients",
    metadata,
    sa.Column("id", sa.String, primary_key=True),  # The pseudonym, safe to show and export.
    sa.Column("key", sa.String, nullable=False, unique=True),  # What the clinic calls them: never shown.
    sa.Column("split", sa.String, nullable=False),
    sa.Column("grouped", sa.Boolean, nullable=False),  # False: an image assumed to be its own patient.
)

images = sa.Table(
    "images",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("kind", sa.String, nullable=False, index=True),
    sa.Column("content_hash", sa.String, nullable=False, index=True),
    sa.Column("frame", sa.Integer, nullable=False, default=0),
    sa.Column("frame_count", sa.Integer, nullable=False, default=1),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("source_folder", sa.String, nullable=False, default=""),
    sa.Column("link", sa.String),  # Where a linked file lies now. Null: the project holds a copy.
    sa.Column("size_bytes", sa.BigInteger, nullable=False, default=0),
    sa.Column("width", sa.Integer, nullable=False),
    sa.Column("height", sa.Integer, nullable=False),
    sa.Column("patient_id", sa.ForeignKey("patients.id"), nullable=False, index=True),
    sa.Column("eye", sa.String),
    sa.Column("spacing_x_um", sa.Float),
    sa.Column("spacing_y_um", sa.Float),
    sa.Column("spacing_source", sa.String),
    sa.Column("refraction", sa.String, nullable=False, default="unknown"),
    sa.Column("person", sa.String, nullable=False),
    sa.Column("created_at", sa.String, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Image:
    id: str
    """The content hash, followed by the frame number in a file of several frames."""
    kind: Kind
    content_hash: str
    frame: int
    frame_count: int
    name: str
    source_folder: str
    link: str | None
    size_bytes: int
    width: int
    height: int
    patient_id: str
    split: Split
    grouped: bool
    eye: str | None
    spacing_x_um: float | None
    spacing_y_um: float | None
    spacing_source: str | None
    refraction: str


@dataclass(frozen=True, slots=True)
class Patient:
    id: str
    key: str = field(repr=False)
    split: Split
    grouped: bool


_IMAGES = sa.select(
    *(images.c[f.name] if f.name in images.c else patients.c[f.name] for f in fields(Image))
).join_from(images, patients)


def get(db: Database, image_id: str) -> Image:
    row = db.execute(_IMAGES.where(images.c.id == image_id)).first()
    if row is None:
        raise OculoopError(f"This project has no image with the id {image_id}.")
    return Image(*row)


def of_kind(db: Database, kind: Kind) -> list[Image]:
    order = images.c.source_folder, images.c.name, images.c.content_hash, images.c.frame
    return [Image(*row) for row in db.execute(_IMAGES.where(images.c.kind == kind).order_by(*order))]


def count(db: Database, kind: Kind) -> int:
    return db.execute(sa.select(sa.func.count()).where(images.c.kind == kind)).scalar_one()


def add(db: Database, new_patients: Sequence[dict[str, Any]], new_images: Sequence[dict[str, Any]]) -> None:
    for table, rows in ((patients, new_patients), (images, new_images)):
        if rows:
            db.execute(table.insert(), rows)


def first_frames(db: Database) -> dict[str, Image]:
    """One image of each file, of either kind, by content hash."""
    found = (Image(*row) for row in db.execute(_IMAGES.where(images.c.frame == 0)))
    return {image.content_hash: image for image in found}


def update_file(db: Database, content_hash: str, values: Mapping[str, Any]) -> None:
    """Change every frame of a file."""
    db.execute(images.update().where(images.c.content_hash == content_hash).values(**values))


def all_patients(db: Database) -> list[Patient]:
    return [Patient(*row) for row in db.execute(patients.select().order_by(patients.c.id))]


def add_patients(db: Database, new: Sequence[Patient]) -> None:
    add(db, [asdict(patient) for patient in new], [])


def set_split(db: Database, patient_id: str, split: Split) -> None:
    db.execute(patients.update().where(patients.c.id == patient_id).values(split=split))


def inherit_models(db: Database, from_patient: str, to_patient: str) -> None:
    """A model that saw an image under one patient has seen the patient that the image moves to."""
    seen = metadata.tables["model_patients"]
    known = sa.select(seen.c.model_id).where(seen.c.patient_id == to_patient)
    rows = sa.select(seen.c.model_id, sa.literal(to_patient)).where(
        seen.c.patient_id == from_patient, seen.c.model_id.not_in(known)
    )
    db.execute(seen.insert().from_select(["model_id", "patient_id"], rows))


def drop_patients_without_images(db: Database) -> None:
    seen, kept = metadata.tables["model_patients"], sa.select(images.c.patient_id)
    db.execute(seen.delete().where(seen.c.patient_id.not_in(kept)))
    db.execute(patients.delete().where(patients.c.id.not_in(kept)))


def links(db: Database) -> list[Path]:
    return [Path(link) for link in db.scalars(sa.select(images.c.link).where(images.c.link.is_not(None)))]
