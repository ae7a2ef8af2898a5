"""Label entropy: how far the graders of a photograph disagree. `counts` is (..., K) gradable votes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oculoop.arrays import Doubles

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

HARD_ABOVE = 0.25
FIRM_FROM_VOTES = 3


def vote_distribution(counts: ArrayLike) -> Doubles:
    """The share of the votes that each class got; zeros where there are none."""
    votes = np.asarray(counts, dtype=np.float64)
    shares: Doubles = votes / np.maximum(votes.sum(axis=-1, keepdims=True), 1)
    return shares


def label_entropy(counts: ArrayLike) -> Doubles:
    """-sum p log p / log K, in [0, 1]; NaN where there are no votes."""
    p = vote_distribution(counts)
    nats = (p * np.log(1 / np.where(p > 0, p, 1))).sum(axis=-1)
    return np.where(p.any(axis=-1), np.minimum(nats / np.log(p.shape[-1]), 1), np.nan)


def is_provisional(counts: ArrayLike) -> Bools:
    """One or two votes say too little about agreement."""
    return np.asarray(np.sum(counts, axis=-1) < FIRM_FROM_VOTES)


def plurality(counts: Ints | Doubles) -> Ints:
    """The class with the most votes; -1 for a tie or no votes."""
    most = counts.max(axis=-1, keepdims=True)
    alone = ((counts == most).sum(axis=-1) == 1) & (most[..., 0] > 0)
    return np.where(alone, counts.argmax(axis=-1), -1)
