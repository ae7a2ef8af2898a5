"""Choosing images worth a person's time: valuable, unlike what is known, and spread over patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oculoop.arrays import Floats

REPEAT_PENALTY = 0.5
"""Each pick from a patient multiplies the score of their other images by this."""

_SPREAD_PICKS = 200
_COMPARED = 2_000


@dataclass(frozen=True)
class Pick:
    index: int
    score: float
    novelty: float
    """From 0, a copy of an image known or picked before it, towards 1; 0.5 is typical of the pool."""


def diverse_order(
    descriptors: Floats,
    patient_ids: Sequence[str],
    top: int | None = None,
    *,
    values: ArrayLike | None = None,
    known: Floats | None = None,
) -> list[Pick]:
    """Order (N, D) candidates greedily by value x novelty x patient penalty, in time linear in N.

    `values` (N, not negative) is how much each is worth alone, such as a model's uncertainty.
    `known` describes the images that are already annotated. Past the first 200 picks, which is more than
    anyone annotates between two trainings, novelty is no longer updated.
    """
    count = len(descriptors)
    top = count if top is None else min(top, count)
    if top <= 0:
        return []
    centre = descriptors.mean(0)
    points = descriptors - centre
    norms = np.einsum("nd,nd->n", points, points)

    def squared_distance(others: Floats) -> Floats:
        nearest: Floats = (np.einsum("nd,nd->n", others, others) - 2 * points @ others.T).min(1)
        return np.asarray(np.maximum(nearest + norms, 0))

    typical = max(float(np.sqrt(np.median(norms))), 1e-6)
    anchored = known is not None and len(known) > 0
    if known is not None and anchored:
        known = known[:: -(-len(known) // _COMPARED)] - centre
        squared = np.min([squared_distance(known[i : i + 200]) for i in range(0, len(known), 200)], axis=0)
    else:
        # With nothing known, the most ordinary image teaches most.
        squared = typical**4 / (norms + typical**2)
    # The floors keep copies, and images of no value, in a meaningful order.
    worth = np.ones(count) if values is None else np.asarray(values, float) + 1e-6
    patients = np.unique(patient_ids, return_inverse=True)[1]
    waiting = np.ones(count, bool)
    picks: list[Pick] = []
    while True:
        novelty = 1 - typical / (np.sqrt(squared) + typical)
        scores = np.where(waiting, worth * (novelty + 1e-3), -1)
        if len(picks) == min(top, _SPREAD_PICKS):
            break
        best = int(scores.argmax())
        picks.append(Pick(best, float(scores[best]), float(novelty[best])))
        waiting[best] = False
        worth[patients == patients[best]] *= REPEAT_PENALTY
        to_best = squared_distance(points[best : best + 1])
        squared, anchored = (np.minimum(squared, to_best) if anchored else to_best), True
    if len(picks) < top:
        rest = np.argsort(-scores, kind="stable")[: count - len(picks)]
        turns = np.zeros(count, int)
        for index in rest:
            scores[index] *= REPEAT_PENALTY ** turns[patients[index]]
            turns[patients[index]] += 1
        rest = rest[np.argsort(-scores[rest], kind="stable")][: top - len(picks)]
        picks += [Pick(int(index), float(scores[index]), float(novelty[index])) for index in rest]
    return picks
