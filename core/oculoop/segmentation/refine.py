"""From low-resolution probabilities to a full-resolution mask whose boundaries lie on the scan's edges."""

from collections.abc import Sequence

import cv2
import numpy as np

from oculoop.arrays import BACKGROUND, Floats, Labels
from oculoop.segmentation.resampling import blurred, resized, resized_labels, strongest
from oculoop.segmentation.terrain import Terrain

SPECK_SHARE = 0.03
"""An island or hole is a speck below this share of the largest part of its class."""

_ROW = 4096  # OpenCV samples at most 32,767 points to a row.


def full_mask(grey: Floats, probabilities: Floats, terrain: Terrain | None = None) -> Labels:
    """The (H, W) labels for a network's (K, h, w) probabilities. Pass the scan's terrain if it is at hand."""
    terrain, shares = terrain or Terrain(grey), without_specks(probabilities)
    if terrain.profile.edge_pull:
        shares = terrain.drawn_to_edges(shares)
    return Refiner(grey, shares.shape[1:]).mask(shares, range(len(shares)))


def without_specks(probabilities: Floats) -> Floats:
    """Hand each tiny island or hole to the next likeliest class. A class never loses its largest part."""
    labels = strongest(probabilities)
    cleaned = probabilities.copy()
    parts = [cv2.connectedComponentsWithStats((labels == k).view(np.uint8)) for k in range(len(cleaned))]
    largest = [stats[1:, cv2.CC_STAT_AREA].max(initial=0) for _, _, stats, _ in parts]
    # Holes are measured against the smallest tissue, since the background dwarfs even a real chamber.
    largest[BACKGROUND] = min(filter(None, largest))
    for plane, (_, part, stats, _), area in zip(cleaned, parts, largest, strict=True):
        specks = stats[:, cv2.CC_STAT_AREA] < SPECK_SHARE * area
        specks[0] = False
        if specks.any():
            plane[specks.take(np.asarray(part, np.int32))] = -1e-3
    return cleaned


class Refiner:
    """Guided upsampling: the detail that a scan loses at low resolution is added to the probabilities.

    Each class gains it in proportion to how the class follows brightness nearby. So a boundary moves onto
    a sharp edge, and stays where the network put it when the scan shows none.
    """

    def __init__(self, grey: Floats, low_shape: tuple[int, ...]) -> None:
        self._shape = grey.shape
        halved = min(grey.shape[0] / low_shape[0], grey.shape[1] / low_shape[1]) >= 3
        sharp = resized(grey, (grey.shape[0] // 2, grey.shape[1] // 2)) if halved else grey
        self._low = resized(sharp, low_shape)
        self._sharp = blurred(sharp, 1.1)  # Speckle is not detail.
        self._mean = _local_mean(self._low)
        flat = 1e-3 * float(np.ptp(self._mean)) ** 2 + 1e-9
        self._variance = np.maximum(_local_mean(self._low**2) - self._mean**2, 0) + flat

    def mask(self, probabilities: Floats, class_ids: Sequence[int]) -> Labels:
        """`class_ids` names the class of each plane."""
        ids = np.array(class_ids, np.uint8)
        labels = ids.take(strongest(probabilities))
        border = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        # Only pixels near a boundary, a few in a hundred, are looked at in full resolution.
        mask = resized_labels(labels | border.view(np.uint8) * np.uint8(128), self._shape)
        pixels = np.flatnonzero(mask >= 128)
        if not len(pixels):
            return mask
        rows, columns = np.divmod(
            np.resize(pixels.astype(np.int32), (-(-len(pixels) // _ROW), _ROW)), self._shape[1]
        )
        y, x = (
            (index.astype(np.float32) + 0.5) / side
            for index, side in zip((rows, columns), self._shape, strict=True)
        )

        def sample(*planes: Floats) -> Floats:
            height, width = planes[0].shape
            at_x, at_y = x * width - 0.5, y * height - 0.5
            return np.stack(
                [
                    cv2.remap(plane, at_x, at_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                    for plane in planes
                ]
            )

        slopes = [
            (_local_mean(plane * self._low) - _local_mean(plane) * self._mean) / self._variance
            for plane in probabilities
        ]
        detail = sample(self._sharp) - sample(self._low)
        scores = sample(*probabilities) + sample(*slopes) * detail
        mask.ravel()[pixels] = ids.take(strongest(scores).ravel()[: len(pixels)])
        return mask


def _local_mean(plane: Floats) -> Floats:
    return np.asarray(cv2.blur(plane, (5, 5)))
