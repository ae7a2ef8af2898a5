"""Dawid and Skene's consensus (1979): each grader's errors are estimated, and their reads weighed by them."""

from dataclasses import dataclass

import numpy as np

from oculoop.arrays import Doubles
from oculoop.grading.entropy import vote_distribution
from oculoop.grading.reads import Reads

_MAX_ITERATIONS = 200
_TOLERANCE = 1e-5  # For the mean change in an item's posterior.
_PSEUDO_COUNT = 1e-6  # Keeps the logarithm finite where a grader never made an error.


@dataclass(frozen=True)
class DawidSkene:
    priors: Doubles
    """(grades,)"""
    posterior: Doubles
    """(items, grades); zeros for an item that nobody read."""


def dawid_skene(reads: Reads) -> DawidSkene:
    """Expectation-maximisation from the vote shares. A grader's repeated reads all count."""
    from scipy.sparse import csr_array
    from scipy.special import softmax

    items, graders, grades = reads.shape
    given = csr_array(
        (np.ones(len(reads.item)), (reads.item, reads.grader * grades + reads.grade)),
        shape=(items, graders * grades),
    )
    # Grades come first in these arrays: numpy reduces a short last axis many times more slowly.
    posterior = np.ascontiguousarray(vote_distribution(reads.counts()).T)
    read = posterior.any(axis=0)
    for _ in range(_MAX_ITERATIONS):
        priors = (posterior.sum(axis=1) + _PSEUDO_COUNT) / (read.sum() + grades * _PSEUDO_COUNT)
        rates = (posterior @ given).reshape(grades, graders, grades) + _PSEUDO_COUNT  # True, who, given.
        rates /= rates.sum(axis=2, keepdims=True)
        log_likelihood = np.ascontiguousarray((given @ np.log(rates).reshape(grades, -1).T).T)
        previous, posterior = posterior, softmax(log_likelihood + np.log(priors)[:, None], axis=0) * read
        if np.abs(posterior - previous).sum() <= _TOLERANCE * read.sum():
            break
    return DawidSkene(priors, posterior.T)
