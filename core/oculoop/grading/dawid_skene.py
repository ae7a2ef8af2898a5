"""Dawid and Skene's consensus (1979): each grader's errors are estimated, and their reads weighed by them."""

from dataclasses import dataclass

import numpy as np

from oculoop.arrays import Doubles
from oculoop.grading.entropy import vote_distribution
from oculoop.grading.reads import Reads

_MAX_ITERATIONS = 200
_TOLERANCE = 1e-5
_PSEUDO_COUNT = 1e-6  # Keeps the logarithm finite where a grader never made an error.


@dataclass(frozen=True)
class DawidSkene:
    priors: Doubles
    """(grades,)"""
    error_rates: Doubles
    """(graders, true grade, given grade)"""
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
    posterior = vote_distribution(reads.counts())
    read = posterior.any(axis=1, keepdims=True)
    for _ in range(_MAX_ITERATIONS):
        priors = (posterior.sum(axis=0) + _PSEUDO_COUNT) / (read.sum() + grades * _PSEUDO_COUNT)
        rates = (given.T @ posterior).reshape(graders, grades, grades) + _PSEUDO_COUNT  # Given, then true.
        rates /= rates.sum(axis=1, keepdims=True)
        log_joint = given @ np.log(rates).reshape(graders * grades, grades) + np.log(priors)
        previous, posterior = posterior, softmax(log_joint, axis=1) * read
        if np.abs(posterior - previous).max(initial=0) < _TOLERANCE:
            break
    return DawidSkene(priors, rates.transpose(0, 2, 1), posterior)
