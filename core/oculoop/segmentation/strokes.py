"""Brush strokes, and how they become pixels."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from oculoop.arrays import UNLABELLED, Labels

Box = tuple[slice, slice]
"""Rows and columns: `labels[box]` is the part meant. It may be empty."""

PointsXY = tuple[tuple[float, float], ...]
"""In original pixels. A whole number is a pixel's centre."""


@dataclass(frozen=True)
class Stroke:
    class_id: int
    """UNLABELLED erases."""
    points_xy: PointsXY
    radius_px: float


def paint(labels: Labels, stroke: Stroke) -> Box:
    """Draw the stroke in place, 2 * floor(radius) + 1 pixels wide, and return the box that it may change."""
    reach = int(min(stroke.radius_px, 16_000))  # OpenCV draws no wider line.
    points = whole_pixels(stroke.points_xy)
    # A line needs two points, and a click has only one.
    line = np.concatenate([points[:1], points])
    cv2.polylines(labels, [line], False, int(stroke.class_id), max(1, 2 * reach))
    return box_around(points, reach + 1, labels.shape)


def rasterise(strokes: Iterable[Stroke], shape: tuple[int, ...]) -> Labels:
    """The scribbles that these strokes leave on an empty scan."""
    scribbles = np.full(shape[:2], UNLABELLED, np.uint8)
    for stroke in strokes:
        paint(scribbles, stroke)
    return scribbles


def whole_pixels(points_xy: PointsXY) -> np.typing.NDArray[np.int32]:
    """The (N, 2) pixels that the points fall in."""
    return np.asarray(np.floor(np.clip(np.array(points_xy), -1e8, 1e8) + 0.5), np.int32)


def box_around(pixels_xy: np.typing.NDArray[np.int32], margin_px: int, shape: tuple[int, ...]) -> Box:
    size_xy = shape[1], shape[0]
    left, top = np.clip(pixels_xy.min(0) - margin_px, 0, size_xy).tolist()
    right, bottom = np.clip(pixels_xy.max(0) + margin_px + 1, 0, size_xy).tolist()
    return slice(top, bottom), slice(left, right)
