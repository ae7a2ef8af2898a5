"""The one exception to append-only: deleting every row about a patient."""

import sqlalchemy as sa

from oculoop.store import annotations, records, schema
from oculoop.store.database import Database, metadata
from oculoop.store.images import Patient, images, patients

erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("pseudonym", sa.String, nullable=False),
    sa.Column("person", sa.String, nullable=False),
    sa.Column("created_at", sa.String, primary_key=True),
)


def find_patients(db: Database, name: str) -> list[Patient]:
    """The patients known by this pseudonym or clinic id, or who own an image of this name."""
    owners = sa.select(images.c.patient_id).where(images.c.name == name)
    known = sa.or_(patients.c.id == name, patients.c.key == name, patients.c.id.in_(owners))
    return [Patient(*row) for row in db.execute(patients.select().where(known))]


def images_of(db: Database, patient_id: str) -> set[str]:
    return set(db.scalars(sa.select(images.c.id).where(images.c.patient_id == patient_id)))


def delete(db: Database, patient: Patient, image_ids: set[str], person: str) -> None:
    """`image_ids` finds their images in a backup from before the images were regrouped."""
    by_key = sa.select(patients.c.id).where(patients.c.key == patient.key)
    theirs = sa.or_(images.c.patient_id.in_(by_key), images.c.id.in_(image_ids))
    owners = {*db.scalars(by_key), *db.scalars(sa.select(images.c.patient_id).where(theirs))}
    tables = list(reversed(schema.all_tables()))
    for table in tables:
        if "image_id" in table.c:
            db.execute(table.delete().where(table.c.image_id.in_(sa.select(images.c.id).where(theirs))))
    db.execute(images.delete().where(theirs))
    owners -= set(db.scalars(sa.select(images.c.patient_id).where(images.c.patient_id.in_(owners))))
    for table in tables:
        if "patient_id" in table.c:
            db.execute(table.delete().where(table.c.patient_id.in_(owners)))
    db.execute(patients.delete().where(patients.c.id.in_(owners)))
    db.execute(erasures.insert().values(pseudonym=patient.id, person=person, created_at=records.now()))


def count(db: Database) -> int:
    return db.execute(sa.select(sa.func.count()).select_from(erasures)).scalar_one()


def any_since(db: Database, time: str) -> bool:
    """Whether a model from that time may hold what an erased patient taught it."""
    return db.scalar(sa.select(erasures.c.pseudonym).where(erasures.c.created_at > time).limit(1)) is not None


def files_in_use(db: Database) -> set[str]:
    """The hashes of all images and masks that any row names, withdrawn rows included."""
    return set(db.scalars(sa.select(images.c.content_hash))) | annotations.files_named(db)
