"""A simulated annotator who is careless, sparing, or correcting a model."""

import cv2
import numpy as np
from scipy import ndimage

from oculoop.arrays import BACKGROUND, UNLABELLED
from oculoop.segmentation.strokes import Stroke, rasterise

RADIUS_PX = 4


def dashed(scribbles, rng):
    """Two fifths of each stroke, in dashes."""
    period = scribbles.shape[1] // 6
    kept = (np.arange(scribbles.shape[1]) + rng.integers(period)) % period < 0.4 * period
    return np.where(kept, scribbles, UNLABELLED).astype(np.uint8)


def sloppy(scribbles, truth, rng):
    """The strokes wander up and down by a hundredth of the scan's width, as far as their class allows."""
    height, width = scribbles.shape
    shift = np.round(0.01 * width * np.sin(np.arange(width) * 15 / width + rng.uniform(0, 6))).astype(int)
    moved = np.take_along_axis(scribbles, (np.arange(height)[:, None] + shift) % height, 0)
    return np.where(moved == truth, moved, UNLABELLED).astype(np.uint8)


def without_background(scribbles):
    return np.where(scribbles == BACKGROUND, UNLABELLED, scribbles).astype(np.uint8)


def corrected(scribbles, mask, truth, length=0.8):
    """The scribbles with one more stroke, along this share of the largest error's length."""
    errors = []
    for class_id in range(int(truth.max()) + 1):
        missed = ((truth == class_id) & (mask != class_id)).astype(np.uint8)
        # Nobody corrects a hairline, and hairlines would join every error into one.
        missed = cv2.morphologyEx(missed, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        count, parts, stats, _ = cv2.connectedComponentsWithStats(missed)
        if count > 1:
            part = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
            errors.append((stats[part, cv2.CC_STAT_AREA], class_id, parts == part))
    if not errors:
        return scribbles
    _, class_id, error = max(errors, key=lambda error: error[0])
    points = cv2.findNonZero(error.view(np.uint8)).reshape(-1, 2)
    depth = cv2.distanceTransform(error.view(np.uint8), cv2.DIST_L2, 3)[points[:, 1], points[:, 0]]
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, -1]
    slices = ((along - along.min()) // 8).astype(int)
    first, last = np.quantile(slices, [0.5 - length / 2, 0.5 + length / 2], method="nearest")
    deepest = ndimage.maximum_position(depth, slices, np.unique(slices.clip(first, last)))
    stroke = Stroke(class_id, tuple(map(tuple, points[np.ravel(deepest)])), RADIUS_PX)
    return np.where(rasterise([stroke], truth.shape) == truth, truth, scribbles)
