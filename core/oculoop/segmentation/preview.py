"""The live preview: a whole mask from a scan's strokes and, once there is one, the model's answer."""

from collections.abc import Sequence
from importlib import import_module

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import BACKGROUND, UNLABELLED, Floats, Labels
from oculoop.segmentation.correction import disputes, settle
from oculoop.segmentation.growth import grow, tissue_ids
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.refine import Refiner, full_mask
from oculoop.segmentation.resampling import blurred, dilated, resized_labels, strongest
from oculoop.segmentation.terrain import Terrain

SCRIBBLED_SHARE = 0.6
"""Strokes that run along this much of every tissue describe the scan, and are not mere corrections."""

MODEL_VOTE = 0.75
"""On such a scan, the model's weight beside the strokes' own fill."""


class Previewer:
    """Made once for a scan, and asked after every stroke. It keeps nothing from one answer to the next."""

    def __init__(self, grey: Floats, prediction: Prediction | None = None) -> None:
        import_module("scipy.sparse.csgraph")  # So that the first stroke does not wait for it.
        self._terrain = Terrain(grey)
        self._refiner = Refiner(grey, self._terrain.fine.shape)
        self._model = None if prediction is None else full_mask(grey, prediction.probabilities, self._terrain)

    def mask(self, scribbles: Labels) -> Labels:
        """A class for every pixel. A stroke always wins where it lies."""
        drawn = np.flatnonzero(scribbles != UNLABELLED)
        seeds = _on_grid(scribbles, drawn, self._terrain.shape)
        if self._model is None:
            class_ids = [BACKGROUND, *tissue_ids(seeds)]
            mask = self._refiner.mask(self._fill(seeds, class_ids), class_ids)
        else:
            mask = self._with_model(self._model, seeds, _on_grid(scribbles, drawn, self._terrain.fine.shape))
        mask.put(drawn, scribbles.take(drawn))
        return mask

    def _fill(self, seeds: Labels, class_ids: Sequence[int], *, rivals: bool = True) -> Floats:
        """Each class's share of each fine pixel: grown from the seeds, smoothed, and drawn to the edges."""
        terrain, cells = self._terrain, grow(self._terrain, seeds, rivals=rivals)
        return terrain.drawn_to_edges(blurred(cells == k, terrain.profile.rounding) for k in class_ids)

    def _with_model(self, model_mask: Labels, seeds: Labels, ink: Labels) -> Labels:
        model = resized_labels(model_mask, ink.shape)
        found = disputes(model, ink, self._terrain.fine)
        trusted = model.copy()
        for dispute in found:
            trusted[dispute.zone] = UNLABELLED
        cells = resized_labels(trusted, seeds.shape)
        class_ids = [BACKGROUND, *tissue_ids(np.stack([seeds, cells]))]
        if _is_scribbled(seeds, cells, class_ids[1:]):
            votes = np.stack([blurred(trusted == k, 3) for k in class_ids])
            return self._refiner.mask(self._fill(seeds, class_ids) + MODEL_VOTE * votes, class_ids)
        mask = model_mask.copy()
        if found:
            shares = self._fill(np.where(seeds == UNLABELLED, cells, seeds), class_ids, rivals=False)
            grown = np.array(class_ids, np.uint8).take(strongest(shares))
            for dispute in found:
                settle(mask, model, dispute, grown)
        return mask


def _is_scribbled(seeds: Labels, model: Labels, class_ids: Sequence[int]) -> bool:
    return bool(class_ids) and all(
        np.count_nonzero(dilated(seeds == k, 8) & (model == k))
        > SCRIBBLED_SHARE * np.count_nonzero(model == k)
        for k in class_ids
    )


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
