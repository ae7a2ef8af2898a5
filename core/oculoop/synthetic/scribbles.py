"""Simulated strokes: along the middle of each tissue, and through the background around it."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import BACKGROUND, UNLABELLED, Doubles, Floats, Labels
from oculoop.segmentation.strokes import Stroke, paint

_BACKGROUND_STROKES = 5


def simulate_strokes(mask: Labels, seed: int) -> list[Stroke]:
    """About nine wavering strokes, each of which stays inside its own class of `mask`."""
    rng = np.random.default_rng(seed)
    radius_px = max(mask.shape[1] / 450, 0.75)
    strokes = []
    for class_id in np.unique(mask):
        region = (mask == class_id).astype(np.uint8)
        clearance = np.asarray(cv2.distanceTransform(region, cv2.DIST_L2, 5), dtype=np.float32)
        paths = _background_paths(clearance, rng) if class_id == BACKGROUND else _centre_lines(region, rng)
        for path in paths:
            waver = np.sin(np.linspace(0, rng.uniform(4, 12), len(path)) + rng.uniform(0, 6))
            points = _longest_clear_run(path + np.outer(waver, [0, 0.6 * radius_px]), clearance, radius_px)
            if len(points):
                strokes.append(Stroke(int(class_id), tuple(map(tuple, points.tolist())), radius_px))
    return strokes


def simulate_scribbles(mask: Labels, seed: int) -> Labels:
    """The same strokes, painted."""
    scribbles = np.full_like(mask, UNLABELLED)
    for stroke in simulate_strokes(mask, seed):
        paint(scribbles, stroke)
    return scribbles


def _centre_lines(region: NDArray[np.uint8], rng: np.random.Generator) -> Iterator[Doubles]:
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(region)
    areas = stats[:, cv2.CC_STAT_AREA]
    for piece in range(1, count):
        if areas[piece] >= 0.1 * areas[1:].max():
            rows, columns = np.nonzero(pieces == piece)
            xs, index, heights = np.unique(columns, return_inverse=True, return_counts=True)
            yield _part(np.column_stack([xs, np.bincount(index, rows) / heights]), rng, 0.12)


def _background_paths(clearance: Floats, rng: np.random.Generator) -> Iterator[Doubles]:
    """Arcs that follow the tissue at a distance, then a sweep across the depths, where the lens lies."""
    height, width = clearance.shape
    near = (clearance < rng.uniform(0.025, 0.045) * width).astype(np.uint8)
    for outline in cv2.findContours(near, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = outline[:, 0].astype(np.float64)
        arcs = round(_BACKGROUND_STROKES * len(points) / (3 * width))
        for arc in np.array_split(points, arcs) if arcs else []:
            yield _part(arc, rng, 0.25)
    xs = np.arange(0.25 * width, 0.75 * width)
    first, last = rng.uniform(0.72, 0.9, 2) * height
    yield _part(np.column_stack([xs, np.linspace(first, last, len(xs))]), rng, 0.2)


def _part(path: Doubles, rng: np.random.Generator, most_trimmed: float) -> Doubles:
    start, end = (rng.uniform(0.3, 1, 2) * most_trimmed * len(path)).astype(int)
    return path[start : len(path) - end]


def _longest_clear_run(path: Doubles, clearance: Floats, radius_px: float) -> Doubles:
    x, y = np.rint(path).astype(int).T
    inside = (x > 0) & (y > 0) & (x < clearance.shape[1] - 1) & (y < clearance.shape[0] - 1)
    clear = inside & (clearance[y * inside, x * inside] > radius_px + 1)
    edges = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2)
    start, end = max(edges, key=lambda run: run[1] - run[0], default=(0, 0))
    return path[start : end : max(1, round(radius_px))]
