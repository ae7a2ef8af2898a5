"""Reading what the current screener has said, without loading torch. Nothing here is masked."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from oculoop.arrays import Floats
from oculoop.operations.models import current_model
from oculoop.store import photo_predictions as stored
from oculoop.store.photo_predictions import PhotoPrediction as PhotoPrediction
from oculoop.store.project import Project


def photo_predictions(project: Project) -> dict[str, PhotoPrediction]:
    """By image id; empty before the first model."""
    with project.read() as db:
        return stored.current(db)


def heat_map_path(project: Project, model_id: str, image_id: str) -> Path:
    return project.cache / "heat-maps" / model_id / f"{image_id}.npy"


def cached_heat_map(project: Project, image_id: str) -> Floats | None:
    """The map that `heat_map` last made of this photograph with the current model."""
    if card := current_model(project, "screener"):
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(heat_map_path(project, card.id, image_id)), np.float32)
    return None
