"""Strokes that contradict a model repair the whole error that they touch, and leave the rest alone.

A corrective stroke is taken to run along the middle of an error. So its distance from where the model does
see its class, its depth, tells how far the error goes on. Lengths are in pixels of the terrain's fine grid.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from oculoop.arrays import UNLABELLED, Floats, Labels
from oculoop.segmentation.resampling import Region, blurred, carried_from, dilated, distance_to, touching

DEEPEST = 40
"""The depth of a stroke far from its class, such as one on an iris that the model missed."""

SLIVER_DEPTH = 10
"""A deeper error is not a misplaced outline, and only the scan's edges can say where it ends."""


@dataclass(frozen=True)
class Dispute:
    """Where the strokes of one class put the model in doubt."""

    class_id: int
    ink: Region
    """The part of the strokes that contradicts the model."""
    zone: Region
    """Here the model is set aside, and strokes and scan decide."""
    conceded: Region
    """The part of the zone so near the strokes, and so like what they cover, that it is theirs."""


def disputes(model: Labels, ink: Labels, brightness: Floats) -> list[Dispute]:
    found = []
    for class_id in np.unique(ink[(ink != UNLABELLED) & (ink != model)]).tolist():
        strokes = ink == class_id
        wrong = strokes & (model != class_id)
        depth = np.clip(distance_to(model == class_id) - 0.3, 0, DEEPEST)
        slopes = [np.asarray(cv2.Sobel(depth, -1, dx, 1 - dx, scale=1 / 8)) for dx in (0, 1)]
        distance, reach, tone, down, across = carried_from(strokes, 13, depth, brightness, *slopes)
        # Past the middle of a thin tissue lies its other face, of which the stroke says nothing.
        facing = slopes[0] * down + slopes[1] * across > -0.25
        # Both regions taper along the model's outline, beyond the stroke's ends.
        beyond = np.maximum(distance - reach, 0)
        near = (depth + 0.15 * beyond < 2.3 * reach) & facing & (ink == UNLABELLED)
        nearer = (depth + 0.5 * beyond < 1.6 * reach) & (reach < SLIVER_DEPTH)
        zone = np.zeros_like(wrong)
        for mistaken in np.unique(model[wrong]):
            zone |= touching((near | wrong) & (model == mistaken), wrong)
        found.append(Dispute(class_id, wrong, zone, zone & nearer & (np.abs(brightness - tone) < 0.12)))
    return found


def settle(mask: Labels, model: Labels, dispute: Dispute, grown: Labels) -> None:
    """Write into the full-size mask what the strokes have won, with a smooth outline."""
    claimed = dispute.ink | dispute.conceded | (dispute.zone & (grown == dispute.class_id))
    won = touching(claimed, dispute.ink)
    # The margin takes in the model's own outline, which is finer than this grid and would leave a seam.
    share = blurred(won | (model == dispute.class_id), 1) * dilated(won, 2)
    full = cv2.resize(cv2.convertScaleAbs(share, alpha=255), mask.shape[::-1])
    np.copyto(mask, dispute.class_id, where=full > 127)
