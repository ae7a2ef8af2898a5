"""A segmenter's answer for one scan, at the network's own size."""

from dataclasses import dataclass

import cv2
import numpy as np

from oculoop.arrays import Floats, Labels


@dataclass(frozen=True)
class Prediction:
    """Each map covers the whole scan, edge to edge, whatever the two aspect ratios."""

    probabilities: Floats
    """(K, h, w); the channel is the class id."""
    uncertainty: Floats
    """(h, w) in [0, 1], on one scale for all scans."""
    samples: Labels
    """(T, h, w): the label map of each dropout pass."""


def uncertainty_score(prediction: Prediction) -> float:
    """How much the model doubts this scan, in [0, 1]."""
    return float(cv2.mean(prediction.uncertainty)[0] * np.float32(1))
