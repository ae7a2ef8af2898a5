"""Measuring a project's scans: their masks, scales and landmarks brought together."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from oculoop.arrays import Labels
from oculoop.errors import OculoopError
from oculoop.operations.annotating import annotation_revision
from oculoop.operations.device_profiles import PixelScale, pixel_scale
from oculoop.operations.images import get_image
from oculoop.operations.landmarks import load_landmarks
from oculoop.operations.previewing import current_mask
from oculoop.operations.projects import list_classes
from oculoop.operations.scan_predictions import cached_prediction
from oculoop.segmentation.biometry.landmarks import Landmark, Name
from oculoop.segmentation.biometry.measures import Measurements, measure, unmeasured
from oculoop.segmentation.biometry.outlines import Grid, Outlines, trace
from oculoop.segmentation.biometry.proposals import Example, examples_from, propose
from oculoop.segmentation.prediction import Prediction
from oculoop.store import annotations, files
from oculoop.store.images import Image
from oculoop.store.project import Project

NO_MASK = "The scan has no mask yet."
_MOST_TEACHING_SCANS = 40


@dataclass(frozen=True)
class TracedScan:
    """All that measuring needs but the confirmed landmarks, so that moving one costs milliseconds."""

    outlines: Outlines
    samples: list[Outlines]
    proposals: dict[Name, Landmark]


@dataclass(frozen=True)
class MeasuredScan:
    measurements: Measurements
    landmarks: dict[Name, Landmark]
    scale: PixelScale
    mask_source: str | None


def measure_scan(project: Project, image_id: str, examples: Sequence[Example] | None = None) -> MeasuredScan:
    """Measure the scan's best current mask, with proposals where no landmark is confirmed."""
    scale = pixel_scale(project, get_image(project, image_id))
    landmarks = load_landmarks(project, image_id)
    if (mask := current_mask(project, image_id)) is None:
        return MeasuredScan(unmeasured(NO_MASK), landmarks, scale, None)
    traced = trace_scan(project, image_id, mask.labels, cached_prediction(project, image_id), examples)
    landmarks = traced.proposals | landmarks
    return MeasuredScan(measure(traced.outlines, landmarks, traced.samples), landmarks, scale, mask.source)


def trace_scan(
    project: Project,
    image_id: str,
    mask: Labels,
    prediction: Prediction | None,
    examples: Sequence[Example] | None = None,
) -> TracedScan:
    """A full mask has been checked by a person, so the model's doubts no longer apply to it."""
    with project.read() as db:
        checked = any(edit.kind == "mask" for edit in annotations.of_image(db, image_id))
    grid, classes = _grid(project, get_image(project, image_id)), angle_classes(project)
    outlines = trace(mask, grid, classes)
    samples = [] if prediction is None or checked else [trace(s, grid, classes) for s in prediction.samples]
    examples = landmark_examples(project) if examples is None else examples
    return TracedScan(outlines, samples, propose(outlines, examples))


def angle_classes(project: Project) -> tuple[int, int]:
    """The ids of cornea and iris."""
    tissues = list_classes(project)
    found = [[t.id for t in tissues if word in t.name.casefold()] for word in ("cornea", "iris")]
    if not all(found):
        raise OculoopError("Angles are measured between classes called cornea and iris. Add or rename them.")
    return found[0][0], found[1][0]


def landmark_examples(project: Project) -> list[Example]:
    """What the most recently confirmed scans teach about where this project puts its landmarks."""
    with project.read() as db:
        edits = annotations.of_kinds(db, ["landmark"])
    newest = list(dict.fromkeys(edit.image_id for edit in reversed(edits)))[:_MOST_TEACHING_SCANS]
    return [example for image_id in newest for example in _examples_of(project, image_id)]


def _examples_of(project: Project, image_id: str) -> list[Example]:
    """Cached without regard to the model: rebuilding every mask after each retraining would take long."""
    landmarks, grid = load_landmarks(project, image_id), _grid(project, get_image(project, image_id))
    key = repr((landmarks, grid, annotation_revision(project, image_id)))
    path = project.cache / "landmark-examples" / f"{image_id}.json"
    with suppress(OSError, ValueError, KeyError):
        return [Example(**example) for example in json.loads(path.read_bytes())[key]]
    examples = []
    # A scan that cannot be read reports that when it is opened; here it only has nothing to teach.
    with suppress(OculoopError):
        if mask := current_mask(project, image_id):
            examples = examples_from(trace(mask.labels, grid, angle_classes(project)), landmarks)
            files.write_file(path, json.dumps({key: list(map(asdict, examples))}).encode(), durable=False)
    return examples


def _grid(project: Project, image: Image) -> Grid:
    return Grid.of((image.height, image.width), pixel_scale(project, image).spacing_um)
