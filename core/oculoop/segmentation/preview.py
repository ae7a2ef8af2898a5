"""The live preview: a whole mask from a scan's strokes and, once there is one, the model's answer."""

import cv2
import numpy as np

from oculoop.arrays import UNLABELLED, Floats, Labels
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.refine import full_mask


class Previewer:
    def __init__(self, grey: Floats, prediction: Prediction | None = None) -> None:
        self._model = full_mask(grey, prediction.probabilities) if prediction else None
        scale = min(1.0, 400 / max(grey.shape))
        small = cv2.GaussianBlur(
            cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), (0, 0), 1
        )
        self._edges = np.hypot(*np.gradient(small))

    def mask(self, scribbles: Labels) -> Labels:
        from skimage.segmentation import watershed

        mask = self._model
        if mask is None:
            seeds = cv2.resize(scribbles + 1, self._edges.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            filled = (np.maximum(watershed(self._edges, seeds), 1) - 1).astype(np.uint8)
            mask = cv2.resize(filled, scribbles.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return np.where(scribbles == UNLABELLED, mask, scribbles)
