"""Trained models, the patients that each has seen, and which one is in use."""

from collections.abc import Iterable
from typing import Any, Literal

import sqlalchemy as sa

from oculoop.store import records
from oculoop.store.database import Database, metadata

ModelKind = Literal["segmenter", "screener"]

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("created_at", sa.String, nullable=False),
    sa.Column("card", sa.JSON, nullable=False),
)

model_patients = sa.Table(
    "model_patients",
    metadata,
    sa.Column("model_id", sa.ForeignKey("models.id"), primary_key=True),
    sa.Column("patient_id", sa.ForeignKey("patients.id"), primary_key=True, index=True),
)

activations = sa.Table(
    "activations",
    metadata,
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("model_id", sa.ForeignKey("models.id"), nullable=False),
    sa.Column("person", sa.String, nullable=False),
    sa.Column("created_at", sa.String, nullable=False),
)


def add(db: Database, card: dict[str, Any], patient_ids: Iterable[str]) -> None:
    db.execute(
        models.insert().values(id=card["id"], kind=card["kind"], created_at=card["created_at"], card=card)
    )
    if rows := [{"model_id": card["id"], "patient_id": patient} for patient in set(patient_ids)]:
        db.execute(model_patients.insert(), rows)


def cards(db: Database, kind: ModelKind | None = None) -> list[dict[str, Any]]:
    """Oldest first."""
    query = sa.select(models.c.card).order_by(models.c.created_at)
    return list(db.scalars(query.where(models.c.kind == kind) if kind else query))


def activate(db: Database, model_id: str, person: str) -> None:
    db.execute(activations.insert().values(model_id=model_id, person=person, created_at=records.now()))


def current_card(db: Database, kind: ModelKind) -> dict[str, Any] | None:
    query = sa.select(models.c.card).join(activations).where(models.c.kind == kind)
    card: dict[str, Any] | None = db.scalar(query.order_by(activations.c.seq.desc()).limit(1))
    return card


def ever_used(db: Database) -> set[str]:
    return set(db.scalars(sa.select(activations.c.model_id)))


def used_patients(db: Database) -> set[str]:
    """Patients whose split can no longer change."""
    return set(db.scalars(sa.select(model_patients.c.patient_id).distinct()))


def patients_of(db: Database, model_id: str) -> set[str]:
    return set(
        db.scalars(sa.select(model_patients.c.patient_id).where(model_patients.c.model_id == model_id))
    )


def that_saw(db: Database, patient_id: str) -> list[str]:
    return list(
        db.scalars(sa.select(model_patients.c.model_id).where(model_patients.c.patient_id == patient_id))
    )
