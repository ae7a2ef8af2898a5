"""A segmenter's answer for one scan, at the network's own size."""

from dataclasses import dataclass

import numpy as np

from oculoop.arrays import Floats, Labels
from oculoop.segmentation.resampling import distance_to, strongest

ANGLE_WEIGHT = 4
ANGLE_REACH = 0.06
"""As a share of the scan's width: about a millimetre, which holds the angle's measures."""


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
    """The share of the tissue that the model doubts, in [0, 1]. Doubt at the angle counts four times.

    The angle is where two tissues meet, so this needs no landmark and suits any classes.
    """
    labels, doubt = strongest(prediction.probabilities), prediction.uncertainty
    tissues = [labels == class_id for class_id in range(1, len(prediction.probabilities))]
    distances = [distance_to(tissue) for tissue in tissues if tissue.any()]
    weights = np.ones_like(doubt)
    if len(distances) > 1:
        to_second_tissue = np.partition(distances, 1, axis=0)[1] / (ANGLE_REACH * labels.shape[1])
        weights += (ANGLE_WEIGHT - 1) * np.exp(-(to_second_tissue**2))
    # The constant keeps a speck of doubt on an empty scan from scoring highest.
    return float(np.mean(weights * doubt) / (np.mean(weights * np.maximum(labels > 0, doubt)) + 0.01))
