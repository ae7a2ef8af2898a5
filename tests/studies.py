"""Small studies for tests to work on."""

import numpy as np

from oculoop.formats.images import encode_png
from oculoop.operations.importing import import_images
from oculoop.operations.models import ModelCard, publish_model
from oculoop.segmentation.strokes import Stroke

SHAPE = (24, 32)


def add_noise_images(project, kind, names, seed=0):
    """Import random pictures named PATIENT_ANYTHING. Returns their ids in name order."""
    folder = project.folder.parent / f"{kind}s-{seed}"
    folder.mkdir(exist_ok=True)
    random = np.random.default_rng([seed, kind == "scan"])
    for name in names:
        pixels = random.integers(0, 256, SHAPE if kind == "scan" else (*SHAPE, 3), dtype=np.uint8)
        (folder / f"{name}.png").write_bytes(encode_png(pixels))
    return import_images(project, kind, [folder], pattern="{patient}_*").added


def dot(class_id, x, y):
    return Stroke(class_id, ((x, y),), 0.5)


def block_mask(rows):
    """A mask with cornea in its first rows."""
    mask = np.zeros(SHAPE, np.uint8)
    mask[:rows] = 1
    return mask


def add_model(project, score=None, incumbent=None, patients=(), annotations=1, **options):
    """Publish a segmenter whose weights are only bytes."""
    classes = ["background", "cornea", "iris"]
    card = ModelCard(
        "segmenter", "quick", {}, classes, 0, "CPU", 1, 0, {"annotations": annotations}, "Dice", score
    )
    return publish_model(project, card, f"weights {score}".encode(), patients, incumbent, **options)
