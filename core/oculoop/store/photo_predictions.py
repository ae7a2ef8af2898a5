"""What the current screener says of each photograph. It is derived, and kept apart from human votes."""

import sys
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from oculoop.arrays import Floats
from oculoop.store.database import Database, metadata
from oculoop.store.images import images, patients
from oculoop.store.models import activations, models

photo_predictions = sa.Table(
    "photo_predictions",
    metadata,
    sa.Column("image_id", sa.ForeignKey(images.c.id), primary_key=True),
    sa.Column("model_id", sa.String, nullable=False),
    sa.Column("probabilities", sa.JSON, nullable=False),
    sa.Column("grade", sa.String, nullable=False),
    sa.Column("p_referable", sa.Float, nullable=False),
    sa.Column("threshold", sa.Float, nullable=False),
    sa.Column("referable", sa.Boolean, nullable=False),
    sa.Column("predicted_entropy", sa.Float),
    sa.Column("stream", sa.String, nullable=False),
    sa.Column("model_uncertainty", sa.Float, nullable=False),
    sa.Column("embedding", sa.LargeBinary, nullable=False),  # float32, for diversity in the queue.
    sa.Column("had_votes", sa.Boolean, nullable=False),
)


@dataclass(frozen=True, slots=True)
class PhotoPrediction:
    probabilities: tuple[float, ...]
    """For the gradable grades, in the scale's order."""
    grade: str
    p_referable: float
    threshold: float
    """The photograph is referred when `p_referable` is above this."""
    referable: bool
    predicted_entropy: float | None
    """How much graders are expected to disagree; None from a model without US-Net."""
    stream: Literal["simple", "hard"]
    model_uncertainty: float
    """How unsure the model itself is, from 0 to 1."""


_IS_CURRENT = photo_predictions.c.model_id == (
    sa.select(activations.c.model_id)
    .join(models)
    .where(models.c.kind == "screener")
    .order_by(activations.c.seq.desc())
    .limit(1)
    .scalar_subquery()
)
_CURRENT = sa.select(
    photo_predictions.c.image_id, *(photo_predictions.c[field.name] for field in fields(PhotoPrediction))
).where(_IS_CURRENT)


def current(db: Database) -> dict[str, PhotoPrediction]:
    """By image id. What an earlier model said is left out."""
    return {row.image_id: PhotoPrediction(tuple(row[1]), *row[2:]) for row in db.execute(_CURRENT)}


def for_review(db: Database, classes: int, image_id: str | None = None) -> NDArray[np.void]:
    """A `PhotoPrediction`'s fields for each photograph, in order of id: NaN, False or '' if there is none."""
    kinds = {"probabilities": f"({classes},)f8", "grade": "O", "stream": "O", "referable": "?"}
    kinds |= dict.fromkeys(("p_referable", "threshold", "predicted_entropy", "model_uncertainty"), "f8")
    query = _by_photo(*(photo_predictions.c[name] for name in kinds))
    rows = db.execute(query.where(images.c.id == image_id) if image_id else query)
    # A model from before the scale was revised may have other classes.
    records = (
        (p if p and len(p) == classes else np.nan, sys.intern(grade or ""), sys.intern(stream or ""), *rest)
        for p, grade, stream, *rest in rows
    )
    return np.fromiter(records, list(kinds.items()))


def for_queue(db: Database) -> NDArray[np.void]:
    """What orders each photograph, in order of id, and whether it is of a `training` patient."""
    kinds = {"model_uncertainty": "f8", "predicted_entropy": "f8", "had_votes": "?"}
    query = _by_photo(*(photo_predictions.c[name] for name in kinds), patients.c.split == "train")
    rows = db.execute(query.join(patients, patients.c.id == images.c.patient_id))
    return np.fromiter(map(tuple, rows), [*kinds.items(), ("training", "?")])


def _by_photo(*columns: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
    joined = images.outerjoin(photo_predictions, (photo_predictions.c.image_id == images.c.id) & _IS_CURRENT)
    return sa.select(*columns).select_from(joined).where(images.c.kind == "photo").order_by(images.c.id)


def embeddings(db: Database, image_ids: Sequence[str]) -> dict[str, tuple[str, Floats | None]]:
    """Each photograph's patient, and its embedding if the current model has seen it."""
    query = _by_photo(images.c.id, images.c.patient_id, photo_predictions.c.embedding)
    rows = db.execute(query.where(images.c.id.in_(image_ids)))
    return {key: (patient, data and np.frombuffer(data, np.float32)) for key, patient, data in rows}


def unpredicted(db: Database) -> list[str]:
    """The photographs that the current model has not seen yet."""
    seen = sa.exists().where(photo_predictions.c.image_id == images.c.id, _IS_CURRENT)
    return list(db.scalars(sa.select(images.c.id).where(images.c.kind == "photo", ~seen)))


def put(
    db: Database, model_id: str, found: Mapping[str, tuple[PhotoPrediction, Floats]], voted: Container[str]
) -> None:
    """Keep a batch of predictions, each with its embedding, in place of older ones."""
    db.execute(photo_predictions.delete().where(photo_predictions.c.image_id.in_(found)))
    # A patient may have been erased while the model was at work.
    present = set(db.scalars(sa.select(images.c.id).where(images.c.id.in_(found))))
    rows = [
        asdict(prediction)
        | {"image_id": key, "model_id": model_id, "embedding": embedding.tobytes(), "had_votes": key in voted}
        for key, (prediction, embedding) in found.items()
        if key in present
    ]
    if rows:
        db.execute(photo_predictions.insert(), rows)


def p_referable(db: Database) -> dict[str, float]:
    query = sa.select(photo_predictions.c.image_id, photo_predictions.c.p_referable).where(_IS_CURRENT)
    return dict(db.execute(query).all())
