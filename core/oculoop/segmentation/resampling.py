"""Resizing, blurring and morphology on maps of a scan. Every size covers the scan edge to edge."""

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Floats, Labels

Region = NDArray[np.bool_]


def resized(plane: Floats, shape: tuple[int, ...]) -> Floats:
    """Averaged when it shrinks, interpolated when it grows."""
    # Halving first is several times faster than averaging over a fraction of a pixel.
    while plane.shape[0] >= 4 * shape[0] and plane.shape[1] >= 4 * shape[1]:
        plane = np.asarray(cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2)))
    shrinks = plane.shape[0] > 2 * shape[0] and plane.shape[1] > 2 * shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(plane, shape[::-1], interpolation=method))


def resized_labels(labels: Labels, shape: tuple[int, ...]) -> Labels:
    return np.asarray(cv2.resize(labels, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))


def blurred(plane: Floats | Region, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane.astype(np.float32, copy=False), (0, 0), sigma))


def dilated(region: Region, radius: int = 1) -> Region:
    return cv2.dilate(region.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def closed(region: Region, radius: int) -> Region:
    """With the holes and bays filled that a disc of this radius cannot enter."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_CLOSE, disc) > 0


def distance_to(region: Region) -> Floats:
    return np.asarray(cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def carried_from(region: Region, stretch: int, *planes: Floats) -> list[Floats]:
    """Each pixel's distance to the region, then each plane's mean over the nearest `stretch` of it."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (~region).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    index, inside = np.asarray(nearest, np.intp) - 1, region.astype(np.float32)
    weight, *sums = (cv2.blur(plane * inside, (stretch, stretch))[region] for plane in (inside, *planes))
    means = [(total / weight).take(index) for total in sums]
    return [np.asarray(distance), *means]


def touching(region: Region, seeds: Region) -> Region:
    """The connected parts of the region that hold a seed."""
    count, parts = cv2.connectedComponents(region.view(np.uint8))
    kept = np.zeros(count, bool)
    kept[np.asarray(parts, np.int32)[seeds & region]] = True
    return kept.take(np.asarray(parts, np.int32))


def strongest(planes: Floats) -> Labels:
    """`argmax(0)`, several times faster for a few large planes."""
    best, labels = planes[0], np.zeros(planes.shape[1:], np.uint8)
    for index, plane in enumerate(planes[1:], 1):
        np.maximum(labels, (plane > best).view(np.uint8) * np.uint8(index), out=labels)
        best = np.maximum(best, plane)
    return labels
