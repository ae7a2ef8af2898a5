"""Training and scoring segmenters as a user would. No model is trained twice in one process."""

import csv
import math
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from oculoop.formats.images import read_image, to_grey
from oculoop.formats.masks import read_labels
from oculoop.learning.uamm.settings import PRESETS
from oculoop.operations.importing import import_images
from oculoop.operations.label_import import import_masks, import_scribbles
from oculoop.operations.projects import create_project, open_project
from oculoop.operations.scan_examples import training_examples
from oculoop.operations.segmenter import predict_image, train_segmenter
from oculoop.progress import silent
from oculoop.segmentation.metrics import boundary_distance, dice
from oculoop.segmentation.refine import full_mask

QUICK = PRESETS["quick"]
CLASSES = {"asoct": ("cornea", "iris"), "cardiac": ("rv", "myocardium", "lv")}

_projects = tempfile.TemporaryDirectory()  # Outlives `bench.work`, so that benchmarks share models.


@dataclass(frozen=True)
class Study:
    """A data set's training scans, with these files of labels."""

    folder: Path
    masks: tuple[Path, ...] = ()
    scribbles: tuple[Path, ...] = ()
    read_before: bool = False
    """The examples are in the project's cache, so a short budget goes to training and not to reading."""


@dataclass(frozen=True)
class Scan:
    grey: np.ndarray
    truth: np.ndarray
    unit: str
    """Dice is taken over all scans of one unit: a single AS-OCT scan, or a patient's cardiac volume."""


def study(bench, name="asoct", masks=None, scribbles=None):
    """`masks` and `scribbles` name folders under train/. A scan with a mask gets no scribbles."""
    train = bench.data / name / "train"
    full, drawn = (sorted((train / labels).iterdir()) if labels else [] for labels in (masks, scribbles))
    return with_masks(Study(bench.data / name, scribbles=tuple(drawn)), full)


def with_masks(study, masks):
    stems = {mask.stem for mask in masks}
    scribbles = tuple(path for path in study.scribbles if path.stem not in stems)
    return replace(study, masks=tuple(masks), scribbles=scribbles)


def few_masks(bench):
    """The 1+16 protocol."""
    return study(bench, masks="one-mask", scribbles="scribbles")


def few_mask_model(bench, seed=0):
    """The open project of the default model on 1+16. It is shared, so add nothing to it."""
    return open_project(trained(few_masks(bench), seed, 120 * bench.scale).folder)


@dataclass(frozen=True)
class Model:
    folder: Path
    test_folder: Path
    seconds: float
    steps: int


def trained(study, seed, seconds, settings=QUICK):
    return _trained(study, seed, seconds, settings)  # `cache` would tell a default from the same value.


@cache
def _trained(study, seed, seconds, settings):
    return train_copy(_untrained(study), study, preset=settings, seed=seed, seconds=seconds)


def train_copy(folder, study, **options):
    """Train in a copy of the project, so that no run gains from another's cache or model."""
    with copy_of(folder) as project:
        card = train_segmenter(project, **options).card
    if card.data["annotations"] < len(study.masks + study.scribbles):
        print(f"(A run of {card.seconds:.0f} s had time to read only {card.data['annotations']} scans.)")
    return Model(project.folder, study.folder / "test", card.seconds, card.settings["steps"])


def copy_of(folder):
    return open_project(shutil.copytree(folder, Path(tempfile.mkdtemp(dir=_projects.name), "project")))


@cache
def _untrained(study):
    with copy_of(_unlabelled(study.folder)) as project:
        for paths, add in ((study.scribbles, import_scribbles), (study.masks, import_masks)):
            assert not paths or len(add(project, paths, "benchmark").added) == len(paths)
        if study.read_before:
            training_examples(project, QUICK.architecture, math.inf, None, silent)
    return project.folder


@cache
def _unlabelled(folder):
    with create_project(tempfile.mkdtemp(dir=_projects.name), CLASSES[folder.name]) as project:
        train = folder / "train"
        import_images(project, "scan", [train / "images"], manifest=train / "manifest.csv", link=True)
    return project.folder


def read_pair(folder, labels):
    """The grey scan that a file of labels belongs to, and those labels."""
    grey = to_grey(read_image(folder / "images" / labels.name))
    return grey, read_labels(labels, scribbles=labels.parent.name == "scribbles")


@cache
def scans_in(folder):
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    unit = "patient" if folder.parent.name == "cardiac" else "image"
    return [Scan(*read_pair(folder, folder / "masks" / row["image"]), row[unit]) for row in rows]


def mean_dice(masks, scans):
    units = defaultdict(list)
    for mask, scan in zip(masks, scans, strict=True):
        units[scan.unit].append((mask.ravel(), scan.truth.ravel()))
    return np.mean([dice(*map(np.concatenate, zip(*pairs, strict=True))) for pairs in units.values()])


def scores(masks, scans):
    """Dice and boundary distance."""
    distances = [boundary_distance(mask, scan.truth) for mask, scan in zip(masks, scans, strict=True)]
    return mean_dice(masks, scans), np.nanmean(distances)


def masks_of(model):
    with open_project(model.folder) as project:
        greys = [scan.grey for scan in scans_in(model.test_folder)]
        return [full_mask(grey, predict_image(project, grey).probabilities) for grey in greys]


@cache
def dice_of(model):
    return mean_dice(masks_of(model), scans_in(model.test_folder))


def report_scores(bench, name, by_seed):
    """Returns the Dice by seed."""
    dices, distances = np.array(by_seed).T
    bench.report(f"{name}: Dice", dices)
    bench.report(f"{name}: boundary distance", distances, "px")
    return dices


def report_training(bench, name, study, seconds, **switches):
    """Train with each seed, for this many seconds at full scale. Returns the Dice by seed."""
    models = [trained(study, seed, seconds * bench.scale, replace(QUICK, **switches)) for seed in bench.seeds]
    return report_scores(bench, name, [scores(masks_of(m), scans_in(m.test_folder)) for m in models])


def first_to_reach(target, models):
    """The first of the models, which are trained only as they are asked for, to reach a Dice; or None."""
    return next((model for model in models if dice_of(model) >= target), None)
