"""A project's annotated scans as examples for the segmenter, prepared once and cached."""

import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oculoop.arrays import UNLABELLED, Floats
from oculoop.formats.images import to_grey
from oculoop.learning.uamm.examples import Example, make_example, network_shape
from oculoop.learning.uamm.settings import Architecture
from oculoop.operations.annotating import ScanRow, annotation_revision, list_scans, load_annotation
from oculoop.operations.images import Image, load_pixels
from oculoop.operations.scan_predictions import read_arrays, write_arrays
from oculoop.progress import Progress, Update
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.preview import Previewer
from oculoop.store import annotations
from oculoop.store.project import Project

_MOST_PIXELS = 250_000_000
"""Of the examples held at once, at three bytes each: about 3,800 scans under `quick`."""

_VALIDATION_SIZE = Architecture(size_hw=(512, 512))
"""One size for all presets, so that their scores compare."""


@dataclass
class Examples:
    images: list[Image] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    left_out: int = 0
    """Scans for which there was no time or no room."""


def training_examples(
    project: Project,
    architecture: Architecture,
    seconds: float,
    model: Callable[[Floats], Prediction] | None,
    progress: Progress,
) -> Examples:
    """As many annotated training scans as can be read in about `seconds`; the cache grows with each call.

    Strokes drawn over a model's answer are corrections of it, so they are filled with the help of `model`.
    """
    rows = [r for r in list_scans(project) if r.image.split == "train" and (r.scribbled or r.mask_origin)]
    rows = _in_turns(rows)[: _MOST_PIXELS // math.prod(architecture.size_hw)]

    def prepare(image: Image) -> Example | None:
        annotation, grey = load_annotation(project, image.id), to_grey(load_pixels(project, image.id))
        if annotation.mask is not None:
            return make_example(grey, annotation.mask, None, architecture)
        if (annotation.scribbles == UNLABELLED).all():
            return None
        with project.read() as db:
            corrections = any(e.assisted for e in annotations.of_image(db, image.id) if e.kind == "stroke")
        fill = Previewer(grey, model(grey) if model and corrections else None).mask(annotation.scribbles)
        return make_example(grey, fill, annotation.scribbles, architecture)

    return _gather(project, rows, "training", architecture, prepare, seconds, progress)


def validation_examples(project: Project, most: int, progress: Progress) -> Examples:
    """Validation scans with masks that a person drew or imported; failing those, with their scribbles.

    `dense` holds just what the person marked.
    """
    rows = [row for row in list_scans(project) if row.image.split == "validation"]
    rows = [r for r in rows if r.mask_origin in ("drawn", "imported")] or [r for r in rows if r.scribbled]

    def prepare(image: Image) -> Example | None:
        annotation, grey = load_annotation(project, image.id), to_grey(load_pixels(project, image.id))
        if annotation.mask is not None and annotation.mask_origin != "accepted":
            return make_example(grey, annotation.mask, None, _VALIDATION_SIZE)
        example = make_example(grey, annotation.scribbles, annotation.scribbles, _VALIDATION_SIZE)
        marked = example.scribbles
        return (
            None if marked is None or (marked == UNLABELLED).all() else Example(example.image, marked, marked)
        )

    rows = sorted(rows, key=lambda row: row.image.id)[:most]
    return _gather(project, rows, "validation", _VALIDATION_SIZE, prepare, math.inf, progress)


def _in_turns(rows: Sequence[ScanRow]) -> list[ScanRow]:
    """Shuffled, with masks and scribbles by turns, so that any first few hold both."""
    kinds = [[row for row in rows if bool(row.mask_origin) == masked] for masked in (True, False)]
    shuffler = random.Random(len(rows))
    turns = [turn for kind in kinds for turn in enumerate(shuffler.sample(kind, len(kind)))]
    return [row for _, row in sorted(turns, key=lambda turn: turn[0])]


def _gather(
    project: Project,
    rows: Sequence[ScanRow],
    purpose: str,
    architecture: Architecture,
    prepare: Callable[[Image], Example | None],
    seconds: float,
    progress: Progress,
) -> Examples:
    def cache_path(image: Image) -> Path:
        height, width = network_shape((image.height, image.width), architecture)
        name = f"{image.id}.{annotation_revision(project, image.id)}.{height}x{width}.npz"
        return project.cache / "scan-examples" / purpose / name

    found = Examples()
    # New work and cached work have a clock each, so that neither crowds the other out.
    spent = {False: 0.0, True: 0.0}
    allowed = {False: 0.7 * seconds, True: 0.3 * seconds}
    for done, image in enumerate(row.image for row in rows):
        started, path = time.perf_counter(), cache_path(image)
        cached = path.exists()
        if spent[cached] > allowed[cached] and len(found.examples) > 1:
            found.left_out += 1
            continue
        progress(Update("Reading the annotations", done, len(rows)))
        if arrays := read_arrays(path):
            example: Example | None = Example(**arrays)
        elif (example := prepare(image)) and cache_path(image) == path:  # Drawing goes on meanwhile.
            for outdated in path.parent.glob(f"{image.id}.*"):
                outdated.unlink(missing_ok=True)
            write_arrays(path, {name: plane for name, plane in vars(example).items() if plane is not None})
        if example:
            found.images.append(image)
            found.examples.append(example)
        spent[cached] += time.perf_counter() - started
    return found
