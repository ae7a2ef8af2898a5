"""Who did what and when, gathered from every table that records it."""

from typing import NamedTuple

import sqlalchemy as sa

from oculoop.store import schema
from oculoop.store.database import Database
from oculoop.store.erasures import erasures
from oculoop.store.images import images
from oculoop.store.models import activations
from oculoop.store.packets import packets


class Action(NamedTuple):
    time_utc: str
    person: str
    action: str
    subject: str
    """The id of the record, image, model, packet or erased patient."""
    patient: str | None
    image: str | None
    assisted: bool | None
    seconds: float | None
    withdraws: str | None


def actions(db: Database) -> list[Action]:
    """Oldest first, undone actions included."""
    found: list[Action] = []
    for table in schema.record_tables():
        c = table.c
        action = c.kind if table.name == "annotations" else sa.literal(table.name.removesuffix("s"))
        query = sa.select(
            *(c.created_at, c.person, action, c.id, images.c.patient_id, c.image_id, c.assisted, c.seconds),
            c.get("target_id", sa.null()),
        ).outerjoin_from(table, images, c.image_id == images.c.id)
        found += [Action(*row) for row in db.execute(query)]
    imported = sa.select(
        images.c.created_at, images.c.person, images.c.kind, images.c.id, images.c.patient_id
    )
    for time, person, kind, image, patient in db.execute(imported):
        found.append(Action(time, person, f"import {kind}", image, patient, image, None, None, None))
    for name, subject in (
        ("use model", activations.c.model_id),
        ("issue packet", packets.c.id),
        ("erase patient", erasures.c.pseudonym),
    ):
        for time, person, about in db.execute(
            sa.select(subject.table.c.created_at, subject.table.c.person, subject)
        ):
            found.append(Action(time, person, name, about, None, None, None, None, None))
    return sorted(found, key=lambda action: (action.time_utc, action.subject))


def seconds_spent(db: Database, table: sa.Table, until: str, longest: float) -> float:
    """The time that went into a table's records up to then, counting at most `longest` for each."""
    seconds = sa.case((table.c.seconds > longest, longest), else_=table.c.seconds)
    return float(db.scalar(sa.select(sa.func.sum(seconds)).where(table.c.created_at <= until)) or 0)
