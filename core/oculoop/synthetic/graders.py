"""Simulated graders, who judge the cup/disc ratio by eye and so disagree most near a class boundary."""

import numpy as np

from oculoop.synthetic.photos import Defect

UNLIKELY, SUSPECT, CERTAIN, POOR_QUALITY, POOR_LOCATION = range(5)
BOUNDARIES = 0.7, 0.9

_BIAS_SD = 0.02
_READING_SD = 0.045
_NOTICES_DEFECT = 0.9


def simulate_vote(vcdr: float, defect: Defect | None, grader: int, seed: int) -> int:
    """The position of a grade in the `gon` scale. `seed` names the photograph; a grader keeps their bias."""
    bias = np.random.default_rng([grader, 2]).normal(0, _BIAS_SD)
    rng = np.random.default_rng([seed, grader, 3])
    if defect and rng.random() < _NOTICES_DEFECT:
        return POOR_QUALITY if defect == "quality" else POOR_LOCATION
    return int(np.digitize(rng.normal(vcdr + bias, _READING_SD), BOUNDARIES))
