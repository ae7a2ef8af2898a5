"""Small labelled phantoms for the segmenter's tests, in a project or ready for a trainer."""

import copy
from dataclasses import replace
from functools import cache

import torch

from oculoop.formats.images import encode_png, to_grey
from oculoop.formats.manifests import Details
from oculoop.learning.device import CPU
from oculoop.learning.loop import Run
from oculoop.learning.uamm.examples import make_example
from oculoop.learning.uamm.network import Network
from oculoop.learning.uamm.training import Trainer
from oculoop.operations.annotating import set_mask, set_scribbles
from oculoop.operations.importing import import_images
from oculoop.operations.segmenter import predict_image
from oculoop.progress import silent
from oculoop.segmentation.metrics import dice
from oculoop.segmentation.refine import full_mask
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles
from tests.tiny_segmenter import TINY

BRIEF = replace(TINY, steps=4)
"""For tests that need a training to happen, but nothing to be learnt."""


@cache
def phantom(seed):
    return make_scan(seed, (96, 192))


def add_phantom(project, seed, labels=None, split="train"):
    """Import one patient's scan. `labels` is "scribbles" or a mask's origin. Returns the image's id."""
    path = project.folder.parent / f"Quillfeather_{seed}.png"
    path.write_bytes(encode_png(phantom(seed).pixels))
    details = Details(patient=f"Quillfeather {seed}", split=split)
    (image_id,) = import_images(project, "scan", [path], edits={path: details}).added
    if labels == "scribbles":
        set_scribbles(project, image_id, simulate_scribbles(phantom(seed).mask, seed), "ann")
    elif labels:
        set_mask(project, image_id, phantom(seed).mask, labels, "ann")
    return image_id


def dice_on_unseen(project):
    scans = [(to_grey(phantom(seed).pixels), phantom(seed).mask) for seed in (90, 91, 92)]
    return sum(dice(full_mask(g, predict_image(project, g).probabilities), truth) for g, truth in scans) / 3


def example(seed, scribbled, architecture=TINY.architecture):
    scan = phantom(seed)
    scribbles = simulate_scribbles(scan.mask, seed) if scribbled else None
    return make_example(to_grey(scan.pixels), scan.mask, scribbles, architecture)


@cache
def _untrained(architecture):
    torch.manual_seed(0)
    return Network(architecture, 3)


def trainer(settings, seed=0):
    """For one mask and two scribbled scans."""
    network = copy.deepcopy(_untrained(settings.architecture))
    torch.manual_seed(seed)
    examples = [example(n, n > 0, settings.architecture) for n in range(3)]
    run = Run(silent, steps=settings.steps)
    return Trainer(network, examples, settings, CPU, run)
