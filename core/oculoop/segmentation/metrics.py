"""How closely one mask matches another."""

from collections.abc import Iterable

import numpy as np

from oculoop.arrays import BACKGROUND, Labels
from oculoop.segmentation.resampling import Region, dilated, distance_to


def class_dice(mask: Labels, truth: Labels, class_ids: Iterable[int] | None = None) -> dict[int, float]:
    """Dice by class, for the tissue classes (of those named) that either mask holds. Stacks work too."""
    scores = {}
    for class_id in _tissues(mask, truth) if class_ids is None else class_ids:
        found, true = mask == class_id, truth == class_id
        if total := np.count_nonzero(found) + np.count_nonzero(true):
            scores[class_id] = float(2 * np.count_nonzero(found & true) / total)
    return scores


def dice(mask: Labels, truth: Labels, class_ids: Iterable[int] | None = None) -> float:
    """The mean of `class_dice`. Two masks without tissue agree perfectly."""
    scores = list(class_dice(mask, truth, class_ids).values())
    return float(np.mean(scores)) if scores else 1.0


def boundary_distance(mask: Labels, truth: Labels) -> float:
    """The mean symmetric distance between outlines in pixels, averaged over the tissue classes.

    A class that only one mask holds has no distance and is left out; with none left, it is NaN.
    """
    distances = []
    for class_id in _tissues(mask, truth):
        found, true = _outline(mask == class_id), _outline(truth == class_id)
        if found.any() and true.any():
            distances.append(np.concatenate([distance_to(true)[found], distance_to(found)[true]]).mean())
    return float(np.mean(distances)) if distances else float("nan")


def _tissues(mask: Labels, truth: Labels) -> range:
    return range(BACKGROUND + 1, int(max(mask.max(), truth.max())) + 1)


def _outline(region: Region) -> Region:
    return region & dilated(~region)
