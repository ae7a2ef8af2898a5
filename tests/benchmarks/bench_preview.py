"""A scan's mask from its own simulated scribbles, beside a forest and a watershed; and correcting a model."""

from functools import partial

import cv2
import numpy as np
from skimage.filters import sobel
from skimage.segmentation import watershed

from oculoop.arrays import UNLABELLED
from oculoop.formats.images import to_grey
from oculoop.formats.masks import read_labels
from oculoop.operations.segmenter import predict_image
from oculoop.segmentation.metrics import boundary_distance, dice
from oculoop.segmentation.preview import Previewer
from oculoop.segmentation.resampling import blurred, resized, resized_labels
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles
from tests.benchmarks.annotator import corrected, dashed, sloppy, without_background
from tests.benchmarks.forest import Forest
from tests.benchmarks.harness import timed
from tests.benchmarks.segmenting import few_mask_model, read_pair

CORRECTIONS = 5


class Watershed:
    """Floods the gradient at a quarter of the size."""

    def __init__(self, grey):
        self._gradient = sobel(blurred(resized(grey, (grey.shape[0] // 4, grey.shape[1] // 4)), 1))

    def mask(self, scribbles):
        markers = resized_labels(scribbles, self._gradient.shape) + np.uint8(1)  # UNLABELLED wraps to 0.
        return resized_labels(watershed(self._gradient, markers).astype(np.uint8) - 1, scribbles.shape)


def run(bench):
    folder, rng = bench.data / "asoct/test", np.random.default_rng(0)
    paths = sorted((folder / "scribbles").iterdir())[: max(2, round(6 * bench.scale))]
    real = [(*read_pair(folder, path), read_labels(folder / "masks" / path.name)) for path in paths]
    phantoms = [make_scan(7000 + seed, (998, 2130), hard=True) for seed in range(len(real))]
    compare(bench, "own scribbles", real, in_full=True)
    for name, cases in {
        "two fifths of each stroke": [(g, dashed(s, rng), t) for g, s, t in real],
        "wandering strokes": [(g, sloppy(s, t, rng), t) for g, s, t in real],
        "no background strokes": [(g, without_background(s), t) for g, s, t in real],
        "simulated speckle": [(speckled(g, rng), s, t) for g, s, t in real],
        "synthetic, with eyelids": [
            (to_grey(p.pixels), simulate_scribbles(p.mask, 0), p.mask) for p in phantoms
        ],
    }.items():
        compare(bench, name, cases)
    report_corrections(bench, real)


def compare(bench, name, cases, in_full=False):
    """Times leave out what each method works out once per scan."""
    for title, method in {"preview": Previewer, "watershed": Watershed, "forest": Forest}.items():
        prepared = [(method(grey), scribbles, truth) for grey, scribbles, truth in cases]
        pairs = [(scan.mask(scribbles), truth) for scan, scribbles, truth in prepared]
        bench.report(f"{name}: {title}: Dice", [dice(*pair) for pair in pairs])
        if in_full:
            bench.report(f"{name}: {title}: boundary distance", [boundary_distance(*p) for p in pairs], "px")
            seconds = [timed(partial(scan.mask, scribbles))[0] for scan, scribbles, _ in prepared]
            bench.report(f"{name}: {title}: time", 1000 * np.array(seconds), "ms")


def report_corrections(bench, cases):
    """Each stroke runs along the largest error that is left."""
    curves, distances, scribbled = [], [], []
    for seed in bench.seeds:
        with few_mask_model(bench, seed) as project:
            previewers = [Previewer(grey, predict_image(project, grey)) for grey, _, _ in cases]
        for previewer, (_, own, truth) in zip(previewers, cases, strict=True):
            scribbles = np.full_like(truth, UNLABELLED)
            masks = [previewer.mask(scribbles)]
            for _ in range(CORRECTIONS):
                scribbles = corrected(scribbles, masks[-1], truth)
                masks.append(previewer.mask(scribbles))
            curves.append([dice(mask, truth) for mask in masks])
            distances.append(boundary_distance(masks[-1], truth))
            scribbled.append(dice(previewer.mask(own), truth))
    curves = np.array(curves)
    for count in (0, 1, 3, CORRECTIONS):
        bench.report(f"model and {count} corrective strokes: Dice", curves[:, count])
    bench.report(f"model and {CORRECTIONS} corrective strokes: boundary distance", distances, "px")
    bench.report(f"model and {CORRECTIONS} corrective strokes: gain in Dice", curves[:, -1] - curves[:, 0])
    bench.report("model and the scan's own scribbles: Dice", scribbled)


def speckled(grey, rng):
    """Dim, with a noise floor and grains several pixels wide, as in the AGE challenge's scans."""
    grain = cv2.GaussianBlur(rng.standard_normal(grey.shape, dtype=np.float32), (0, 0), 2, sigmaY=1)
    return np.clip(0.55 * grey**1.6 + 0.06 + (0.045 + 0.06 * grey) * grain / grain.std(), 0, 1)
