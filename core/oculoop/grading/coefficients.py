"""Agreement coefficients, each for many resamplings at once.

`patterns` is (kinds, K): the votes per category that a kind of item got. `weights` is (S, kinds): how many
items of each kind a sample holds. Every function returns (S,), with NaN where its value is not defined.
"""

import numpy as np

from oculoop.arrays import Doubles
from oculoop.grading.entropy import Ints, vote_distribution


def raw_agreement(patterns: Ints, weights: Doubles) -> Doubles:
    """The share of agreeing pairs of votes, averaged over the items that have a pair."""
    votes = patterns.sum(axis=1)
    agreeing = (patterns * (patterns - 1)).sum(axis=1) / np.maximum(votes * (votes - 1), 1)
    return np.asarray(weights @ agreeing / (weights @ (votes > 1)))


def fleiss_kappa(patterns: Ints, weights: Doubles) -> Doubles:
    """In Gwet's form, which allows items different numbers of votes."""
    chance = (_prevalence(patterns, weights) ** 2).sum(axis=1)
    return _beyond_chance(raw_agreement(patterns, weights), chance)


def gwet_ac1(patterns: Ints, weights: Doubles) -> Doubles:
    """The categories are those that got a vote."""
    prevalence, categories = _prevalence(patterns, weights), max(patterns.any(axis=0).sum(), 2)
    chance = (prevalence * (1 - prevalence)).sum(axis=1) / (categories - 1)
    return _beyond_chance(raw_agreement(patterns, weights), chance)


def krippendorff_alpha(patterns: Ints, weights: Doubles, *, ordinal: bool) -> Doubles:
    votes, categories = patterns.sum(axis=1), patterns.shape[1]
    pairable = patterns * (votes > 1)[:, None]
    share = pairable / np.maximum(votes - 1, 1)[:, None]
    # The diagonal lacks its correction for pairing a vote with itself, but its distance is zero.
    coincidences = np.stack([weights @ (share * pairable[:, [k]]) for k in range(categories)], axis=1)
    totals = weights @ pairable
    if ordinal:
        midranks = totals.cumsum(axis=1) - totals / 2
        distance = (midranks[:, :, None] - midranks[:, None, :]) ** 2
    else:
        distance = 1 - np.eye(categories)[None]
    observed = (coincidences * distance).sum(axis=(1, 2))
    expected = (totals[:, :, None] * totals[:, None, :] * distance).sum(axis=(1, 2))
    return np.asarray(1 - (totals.sum(axis=1) - 1) * observed / expected)


def cohen_kappa(confusions: Doubles, *, quadratic: bool) -> Doubles:
    """Of (S, K, K) counts of one grader's grade against another's."""
    steps = np.arange(confusions.shape[1])
    distance = (steps[:, None] - steps) ** 2 if quadratic else steps[:, None] != steps
    observed = (confusions * distance).sum(axis=(1, 2))
    expected = ((confusions.sum(axis=2) @ distance) * confusions.sum(axis=1)).sum(axis=1)
    return np.asarray(1 - confusions.sum(axis=(1, 2)) * observed / expected)


def _prevalence(patterns: Ints, weights: Doubles) -> Doubles:
    shares = weights @ vote_distribution(patterns)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _beyond_chance(observed: Doubles, chance: Doubles) -> Doubles:
    return np.asarray((observed - chance) / (1 - chance))
