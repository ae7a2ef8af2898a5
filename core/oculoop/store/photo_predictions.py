"""What the current screener says of each photograph. It is derived, and kept apart from human votes."""

from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

import sqlalchemy as sa

from oculoop.arrays import Floats
from oculoop.store.database import Database, metadata
from oculoop.store.images import images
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


QueueInputs = dict[str, tuple[float, float | None, bool, bytes]]
"""By image id: model uncertainty, predicted entropy, whether it had votes at the time, and embedding."""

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


def _prediction(row: sa.Row[Any]) -> PhotoPrediction:
    return PhotoPrediction(tuple(row[1]), *row[2:])


def get(db: Database, image_id: str) -> PhotoPrediction | None:
    row = db.execute(_CURRENT.where(photo_predictions.c.image_id == image_id)).first()
    return _prediction(row) if row else None


def current(db: Database) -> dict[str, PhotoPrediction]:
    """By image id. What an earlier model said is left out."""
    return {row.image_id: _prediction(row) for row in db.execute(_CURRENT)}


def for_queue(db: Database) -> QueueInputs:
    columns = photo_predictions.c[
        "image_id", "model_uncertainty", "predicted_entropy", "had_votes", "embedding"
    ]
    return {
        row[0]: (row[1], row[2], row[3], row[4]) for row in db.execute(sa.select(*columns).where(_IS_CURRENT))
    }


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
