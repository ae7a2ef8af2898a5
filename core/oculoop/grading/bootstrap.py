"""Bootstrap intervals by patient, for statistics that depend only on the count of each kind of case."""

from dataclasses import dataclass

import numpy as np

from oculoop.arrays import Doubles
from oculoop.grading.entropy import Ints

_DRAWS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Estimate:
    value: float | None
    """None where the data cannot give one."""
    ci: tuple[float, float] | None
    """The 95% percentile interval."""
    n: int

    def __str__(self) -> str:
        if self.value is None:
            return "not defined"
        interval = f" ({self.ci[0]:.3f} to {self.ci[1]:.3f})" if self.ci else ""
        return f"{self.value:.3f}{interval}, n = {self.n}"


def resample_counts(kind: Ints, patient: Ints, kinds: int, samples: int, seed: int) -> Doubles:
    """(1 + samples, kinds): the cases of each kind as observed, then in each resampling of the patients.

    Patients with the same cases are interchangeable, so one multinomial draw over the distinct sorts
    of patient stands for drawing them one by one. With under two patients there are no samples.
    """
    from scipy.sparse import csr_array

    random = np.random.default_rng(seed)
    observed = np.bincount(kind, minlength=kinds).astype(np.float64)
    patient = np.unique(patient, return_inverse=True)[1]
    if (patients := patient.max(initial=-1) + 1) < 2:
        return observed[None]
    signature = np.zeros(patients, np.uint64)
    np.add.at(signature, patient, random.integers(2**64, size=kinds, dtype=np.uint64)[kind])
    _, examples, frequency = np.unique(signature, return_index=True, return_counts=True)
    cases = csr_array((np.ones(len(kind)), (patient, kind)), shape=(patients, kinds))[examples]
    step = max(1, _DRAWS_AT_ONCE // len(examples))
    draws = (
        random.multinomial(patients, frequency / patients, min(step, samples - start))
        for start in range(0, samples, step)
    )
    return np.vstack([observed, *(batch @ cases for batch in draws)])


def estimate(values: Doubles, n: int) -> Estimate:
    """From a statistic of each row of `resample_counts`."""
    if not np.isfinite(values[0]):
        return Estimate(None, None, n)
    resampled = values[1:][np.isfinite(values[1:])]
    if not len(resampled):
        return Estimate(float(values[0]), None, n)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(float(values[0]), (float(low), float(high)), n)


def proportion(hits: Ints, patient: Ints, samples: int, seed: int) -> Estimate:
    """The share of ones."""
    counts = resample_counts(hits, patient, 2, samples, seed)
    with np.errstate(invalid="ignore"):
        return estimate(counts[:, 1] / counts.sum(axis=1), len(hits))
