"""Applying the current screener to a project's photographs and to files. These calls load torch."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oculoop.arrays import Floats, Pixels
from oculoop.errors import OculoopError
from oculoop.formats.images import Paths, UnreadableFile, read_image
from oculoop.formats.names import unique_names
from oculoop.formats.sources import Skipped, find_sources
from oculoop.formats.tables import write_table
from oculoop.operations.images import check_destination, load_pixels
from oculoop.operations.models import ModelCard, current_model, get_model, read_weights
from oculoop.operations.photo_predictions import PhotoPrediction, cached_heat_map, heat_map_path
from oculoop.operations.voting import tally_votes
from oculoop.progress import Progress, Update, silent
from oculoop.store import files, photo_predictions
from oculoop.store.project import Project

if TYPE_CHECKING:
    from oculoop.learning.multistream.cache import EncodedPhotos
    from oculoop.learning.multistream.screener import Encoded, Screener

_READ_SIDE_PX = 1000  # A photograph of this size still gives the disc's view all of its pixels.
_STAGE = "Screening photographs"
_COLUMNS = "image", "grade", "p_referable", "referable", "predicted_entropy", "stream"


@dataclass(frozen=True)
class Screened:
    predictions: dict[str, PhotoPrediction]
    """By file name, made unique where names collide."""
    skipped: list[Skipped]


def refresh_photo_predictions(
    project: Project, only: Iterable[str] | None = None, progress: Progress = silent
) -> int:
    """Store the current model's view of the photographs that it has not seen, and return their number.

    With nothing to do, torch is not loaded. A photograph that cannot be read is passed over.
    """
    card = current_model(project, "screener")
    with project.read() as db:
        waiting = set(photo_predictions.unpredicted(db))
    unseen = sorted(waiting if only is None else waiting.intersection(only))
    if card is None or not unseen:
        return 0
    screener, tally = _loaded(project, card.id), tally_votes(project)
    voted = {key for key, counts in zip(tally.image_ids, tally.all_counts.sum(axis=1), strict=True) if counts}
    photos = encoded_photos(project, screener)
    missing, stored = set(photos.missing(unseen)), 0
    for start in range(0, len(unseen), screener.batch_size):
        progress(Update(_STAGE, start, len(unseen)))
        batch = unseen[start : start + screener.batch_size]
        for done, (image_id, error) in enumerate(photos.add([key for key in batch if key in missing]), start):
            progress(Update(_STAGE, done, len(unseen)))
            if error:
                batch.remove(image_id)
        if batch:
            found = dict(zip(batch, _predictions(screener, card, photos.load(batch)), strict=True))
            with project.write() as db:
                photo_predictions.put(db, card.id, found, voted)
            stored += len(found)
    progress(Update(_STAGE, len(unseen), len(unseen)))
    return stored


def heat_map(project: Project, image_id: str) -> Floats:
    """What the current model's decision rests on: (h, w) in [0, 1], covering the whole photograph."""
    if (cached := cached_heat_map(project, image_id)) is not None:
        return cached
    from oculoop.learning.multistream.views import view_of

    card = _current(project)
    screener = _loaded(project, card.id)
    heat = screener.heat_map(view_of(_pixels(project, image_id), screener.settings))
    np.save(data := io.BytesIO(), heat)
    files.write_file(heat_map_path(project, card.id, image_id), data.getvalue(), durable=False)
    return heat


def predict_grades(
    project: Project, paths: Paths, out: Path | str | None = None, progress: Progress = silent
) -> Screened:
    """Screen image files, which need not be in the project, and with `out` write the results as a table."""
    card = _current(project)
    sources, skipped = find_sources(paths)
    if out:
        check_destination(project, Path(out), inputs=[source.path for source in sources])
    predictions = {}
    if sources:
        from oculoop.learning.multistream.cache import encode_all

        screener, names = _loaded(project, card.id), unique_names(sources)

        def read(position: int) -> Pixels:
            return read_image(sources[position].path, sources[position].frame, least_side_px=_READ_SIDE_PX)

        for position, encoded in encode_all(screener, len(sources), read):
            if isinstance(encoded, OculoopError):
                reason = encoded.reason if isinstance(encoded, UnreadableFile) else str(encoded)
                skipped.append(Skipped(sources[position].path, reason))
            else:
                predictions[names[position]] = next(_predictions(screener, card, encoded[None]))[0]
            progress(Update(_STAGE, position + 1, len(sources)))
    if not predictions:
        why = f" {skipped[0].path.name}: {skipped[0].reason}" if skipped else ""
        raise OculoopError(f"No photograph could be read there. Give image files or their folder.{why}")
    if out:
        write_table(
            Path(out),
            _COLUMNS,
            ([name, *(getattr(p, c) for c in _COLUMNS[1:])] for name, p in predictions.items()),
        )
    return Screened(predictions, skipped)


def encoded_photos(project: Project, screener: "Screener") -> "EncodedPhotos":
    from oculoop.learning.multistream.cache import EncodedPhotos

    return EncodedPhotos(project.cache, screener, lambda image_id: _pixels(project, image_id))


def _pixels(project: Project, image_id: str) -> Pixels:
    return load_pixels(project, image_id, least_side_px=_READ_SIDE_PX)


def _current(project: Project) -> ModelCard:
    if (card := current_model(project, "screener")) is None:
        raise OculoopError("This project has no screener yet. Train one: `oculoop train screener PROJECT`.")
    return card


@lru_cache(maxsize=1)
def _loaded(project: Project, model_id: str) -> "Screener":
    from oculoop.learning.device import choose_device
    from oculoop.learning.multistream.screener import load_screener

    card = get_model(project, model_id)
    return load_screener(card.settings, len(card.classes), read_weights(project, card), choose_device())


def _predictions(
    screener: "Screener", card: ModelCard, encoded: "Encoded"
) -> Iterator[tuple[PhotoPrediction, Floats]]:
    outputs, embeddings = screener.apply_to(encoded)
    said, entropy = screener.rule.decide(outputs), outputs.predicted_entropy
    referable, uncertainty = said.referable, said.model_uncertainty
    for row, embedding in enumerate(embeddings):
        prediction = PhotoPrediction(
            tuple(said.probabilities[row].tolist()),
            card.classes[said.probabilities[row].argmax()],
            float(said.p_referable[row]),
            float(said.threshold[row]),
            bool(referable[row]),
            None if entropy is None else float(entropy[row]),
            "hard" if said.routed_hard[row] else "simple",
            float(uncertainty[row]),
        )
        yield prediction, embedding
