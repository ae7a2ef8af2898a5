"""Training the segmenter and applying it. torch is loaded by the first call that needs it."""

import importlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from oculoop.arrays import Floats
from oculoop.errors import OculoopError
from oculoop.formats.images import Paths, UnreadableFile, encode_png, read_image, to_grey
from oculoop.formats.masks import encode_labels
from oculoop.formats.names import unique_stems
from oculoop.formats.sources import Skipped, find_sources
from oculoop.operations import scan_predictions
from oculoop.operations.images import check_destination, list_images, load_pixels
from oculoop.operations.models import ModelCard, TrainingOutcome, current_model, read_weights
from oculoop.operations.scan_predictions import cached_prediction as cached_prediction
from oculoop.operations.scan_predictions import scan_uncertainties as scan_uncertainties
from oculoop.progress import Progress, Update, silent, track
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.refine import full_mask
from oculoop.store import files
from oculoop.store.project import Project

if TYPE_CHECKING:
    from oculoop.learning.uamm.inference import Predictor
    from oculoop.learning.uamm.network import Network
    from oculoop.learning.uamm.settings import SegmenterSettings

_loaded: dict[str, "Predictor"] = {}
"""The model last used, by the hash of its weights."""


@dataclass(frozen=True)
class PredictedMasks:
    written: list[Path]
    skipped: list[Skipped]


def train_segmenter(
    project: Project,
    *,
    preset: "str | SegmenterSettings" = "quick",
    seconds: float | None = None,
    seed: int = 0,
    device: str = "auto",
    pretrained: bool = True,
    warm_start: bool = True,
    progress: Progress = silent,
) -> TrainingOutcome:
    """Train on the training patients' masks and scribbles. The model is put in use unless it is worse.

    `seconds` runs from reading the data to the saved model, and replaces the preset's own budget.
    With `warm_start`, the current model goes on learning if it is of the same kind.
    """
    from oculoop.learning.uamm.settings import PRESETS

    if isinstance(preset, str) and preset not in PRESETS:
        raise OculoopError(f"There is no preset '{preset}'. Choose {', '.join(PRESETS)}.")
    from oculoop.operations.segmenter_training import train

    name, settings = (preset, PRESETS[preset]) if isinstance(preset, str) else ("custom", preset)
    settings = replace(settings, pretrained=settings.pretrained and pretrained)
    return train(project, name, settings, seconds, seed, device, warm_start, progress)


def warm_up(project: Project) -> None:
    """Do the slow imports now, so that training starts at once when it is asked for."""
    importlib.import_module("oculoop.operations.segmenter_training")


def predict_scan(project: Project, image_id: str) -> Prediction:
    """The current model's answer for one of the project's scans, from the cache if it is there."""
    card = _current(project)
    if cached := scan_predictions.read_prediction(project, card.id, image_id):
        return cached
    return _predict_and_keep(project, card, image_id)


def refresh_scan_predictions(project: Project, first: str | None = None, progress: Progress = silent) -> None:
    """Apply the current model, if there is one, to every scan that it has not seen, starting with `first`."""
    card = current_model(project, "segmenter")
    if card is None:
        return
    scan_predictions.drop_other_predictions(project, card.id)
    seen = scan_uncertainties(project)
    waiting = [image.id for image in list_images(project, "scan") if image.id not in seen]
    if waiting:
        _predictor(project, card)  # A damaged model is an error; a damaged scan only costs its own answer.
    for image_id in track(
        sorted(waiting, key=lambda image_id: image_id != first), "Predicting masks", progress
    ):
        try:
            _predict_and_keep(project, card, image_id)
        except OculoopError as error:
            progress(Update("Predicting masks", notice=f"A scan was left without a prediction. {error}"))


def predict_image(project: Project, grey: Floats) -> Prediction:
    """The current model's answer for any scan, as given by `formats.images.to_grey`."""
    return _predictor(project, _current(project))(grey)


def predict_masks(
    project: Project, paths: Paths, out: Path | str, progress: Progress = silent
) -> PredictedMasks:
    """Write `out/<stem>.png` and `out/uncertainty/<stem>.png`, at full size, for image files."""
    card, out = _current(project), Path(out)
    sources, skipped = find_sources(paths)
    names = [f"{stem}.png" for stem in unique_stems(sources)]
    targets = [folder / name for folder in (out, out / "uncertainty") for name in names]
    check_destination(project, *targets, inputs=[source.path for source in sources])
    written = []
    for source, name in track(list(zip(sources, names, strict=True)), "Predicting masks", progress):
        try:
            grey = to_grey(read_image(source.path, source.frame))
        except UnreadableFile as error:
            skipped.append(Skipped(source.path, error.reason))
            continue
        prediction = _predictor(project, card)(grey)
        doubt = cv2.resize(np.round(prediction.uncertainty * 255).astype(np.uint8), grey.shape[::-1])
        files.write_file(out / name, encode_labels(full_mask(grey, prediction.probabilities)), durable=False)
        files.write_file(out / "uncertainty" / name, encode_png(doubt), durable=False)
        written.append(out / name)
    if not written:
        first = f" {skipped[0].path}: {skipped[0].reason}" if skipped else ""
        raise OculoopError(f"No scan could be read there. Give PNG, JPEG, TIFF, BMP or DICOM files.{first}")
    return PredictedMasks(written, skipped)


def load_network(project: Project, card: ModelCard) -> "Network":
    """From the model's card and weights alone."""
    from oculoop.learning.uamm.inference import from_bytes

    return from_bytes(read_weights(project, card), card.settings, len(card.classes))


def _current(project: Project) -> ModelCard:
    card = current_model(project, "segmenter")
    if card is None:
        raise OculoopError("This project has no segmenter yet. Train one: `oculoop train segmenter PROJECT`.")
    return card


def _predictor(project: Project, card: ModelCard) -> "Predictor":
    from oculoop.learning.uamm.inference import Predictor

    if (predictor := _loaded.get(card.weights_hash)) is None:
        _loaded.clear()
        predictor = _loaded[card.weights_hash] = Predictor(load_network(project, card))
    return predictor


def _predict_and_keep(project: Project, card: ModelCard, image_id: str) -> Prediction:
    prediction = _predictor(project, card)(to_grey(load_pixels(project, image_id)))
    return scan_predictions.keep_prediction(project, card.id, image_id, prediction)
