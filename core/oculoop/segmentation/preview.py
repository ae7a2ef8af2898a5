"""The live preview: a whole mask from a scan's strokes and, once there is one, the model's answer."""

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import BACKGROUND, UNLABELLED, Floats, Labels
from oculoop.segmentation.growth import grow, tissue_ids
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.refine import Refiner, full_mask
from oculoop.segmentation.resampling import blurred, resized, resized_labels
from oculoop.segmentation.terrain import Terrain

CL = 0.5


class Previewer:
    """Made once for a scan, and asked after every stroke. It keeps nothing from one answer to the next."""

    def __init__(self, grey: Floats, prediction: Prediction | None = None) -> None:
        self._terrain = Terrain(grey)
        self._model = None if prediction is None else full_mask(grey, prediction.probabilities)
        self._refiner = Refiner(grey, self._terrain.pull.shape)

    def mask(self, scribbles: Labels) -> Labels:
        """A class for every pixel. A stroke always wins where it lies."""
        drawn = np.flatnonzero(scribbles != UNLABELLED)
        if self._model is None:
            mask = self._outlined(grow(self._terrain, _on_grid(scribbles, drawn, self._terrain.shape)))
        else:
            mask = self._model.copy()
        mask.put(drawn, scribbles.take(drawn))
        return mask

    def _outlined(self, cells: Labels) -> Labels:
        """The full-size mask for a grid of classes: smooth, and on the scan's edges."""
        terrain, class_ids = self._terrain, [BACKGROUND, *tissue_ids(cells)]
        shares = np.stack(
            [resized(blurred(cells == k, terrain.profile.rounding), terrain.pull.shape) for k in class_ids]
        )
        near_outline = np.minimum(16 * shares[0] * (1 - shares[0]), 1)
        shares[0] = np.clip(shares[0] - terrain.pull * near_outline, -CL, 1 + CL)
        return self._refiner.mask(shares, class_ids)


def _on_grid(scribbles: Labels, drawn: NDArray[np.intp], shape: tuple[int, ...]) -> Labels:
    """The class with most ink in each cell. The thinnest stroke counts, but not the fringe of a thick one."""
    if scribbles.shape[0] < shape[0] or scribbles.shape[1] < shape[1]:
        scribbles = resized_labels(scribbles, tuple(np.maximum(scribbles.shape, shape).tolist()))
        drawn = np.flatnonzero(scribbles != UNLABELLED)
    height, width = scribbles.shape
    rows, columns = np.divmod(drawn, width)
    cells = (2 * rows + 1) * shape[0] // (2 * height) * shape[1] + (2 * columns + 1) * shape[1] // (2 * width)
    classes = scribbles.take(drawn)
    seeds, most = np.full(shape, UNLABELLED, np.uint8), np.zeros(shape, np.float32)
    for class_id in np.flatnonzero(np.bincount(classes)):
        ink = np.bincount(cells[classes == class_id], minlength=seeds.size).reshape(shape).astype(np.float32)
        seeds[(ink > most) & (ink >= 0.4 * cv2.dilate(ink, np.ones((3, 3), np.uint8)))] = class_id
        most = np.maximum(most, ink)
    return seeds
