"""The current segmenter's answers, as kept in the project's cache. Reading them does not load torch."""

import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oculoop.errors import OculoopError
from oculoop.operations.models import current_model
from oculoop.segmentation.prediction import Prediction, uncertainty_score
from oculoop.store import files
from oculoop.store.project import Project

Arrays = dict[str, NDArray[np.uint8]]


def cached_prediction(project: Project, image_id: str) -> Prediction | None:
    """None if there is no model, or it has yet to be applied to this scan."""
    card = current_model(project, "segmenter")
    return read_prediction(project, card.id, image_id) if card else None


def scan_uncertainties(project: Project) -> dict[str, float]:
    """By image id, the uncertainty score of each scan that the current model has been applied to."""
    card = current_model(project, "segmenter")
    if card is None:
        return {}
    names = {path.name for path in _folder(project, card.id).glob("*")}
    scores = (name.removesuffix(".score").split("=") for name in names if name.endswith(".score"))
    return {image_id: float(score) for image_id, score in scores if f"{image_id}.npz" in names}


def read_prediction(project: Project, model_id: str, image_id: str) -> Prediction | None:
    arrays = read_arrays(_folder(project, model_id) / f"{image_id}.npz")
    return _unpacked(arrays) if arrays else None


def keep_prediction(project: Project, model_id: str, image_id: str, prediction: Prediction) -> Prediction:
    """Cache a prediction, and return it as it will read back: in eight bits, about 50 kB a scan."""
    arrays = {
        "probabilities": np.round(prediction.probabilities * 255).astype(np.uint8),
        "uncertainty": np.round(prediction.uncertainty * 255).astype(np.uint8),
        "samples": prediction.samples,
    }
    kept, folder = _unpacked(arrays), _folder(project, model_id)
    write_arrays(folder / f"{image_id}.npz", arrays)
    # The score is an empty file's name, so that one listing of the folder gives the queue all of them.
    with suppress(OSError):
        (folder / f"{image_id}={uncertainty_score(kept):.6g}.score").touch()
    return kept


def drop_other_predictions(project: Project, model_id: str) -> None:
    own = _folder(project, model_id)
    for folder in set(own.parent.glob("*")) - {own}:
        shutil.rmtree(folder, ignore_errors=True)


def read_arrays(path: Path) -> Arrays | None:
    """A cache file's arrays. A damaged one is removed, so that it is made again."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        with suppress(OSError):
            path.unlink()
        return None


def write_arrays(path: Path, arrays: Arrays) -> None:
    """A cache that cannot be written costs time, and stops nothing."""
    with suppress(OculoopError), files.replacing(path, durable=False) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def _folder(project: Project, model_id: str) -> Path:
    return project.cache / "scan-predictions" / model_id


def _unpacked(arrays: Arrays) -> Prediction:
    probabilities, uncertainty = (
        np.divide(arrays[n], 255, dtype=np.float32) for n in ("probabilities", "uncertainty")
    )
    return Prediction(probabilities, uncertainty, arrays["samples"])
