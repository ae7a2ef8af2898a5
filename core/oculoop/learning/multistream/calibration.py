"""Making a stream's probabilities honest. The weight penalty and the focal loss both leave them timid."""

from dataclasses import dataclass

import numpy as np

from oculoop.arrays import Doubles, Floats
from oculoop.grading.entropy import Ints

_SHARPEST = 4


@dataclass(frozen=True)
class Calibration:
    sharpness: float = 1.0
    shift: float = 0.0
    """Added to the log odds of a referable grade. Sharpening alone would inflate the commoner side's lead."""

    def probabilities(self, logits: Floats, first_referable: int) -> Doubles:
        referable = np.arange(logits.shape[1]) >= first_referable
        moved = self.sharpness * logits.astype(np.float64) + self.shift * referable
        return np.asarray(np.exp(moved - np.logaddexp.reduce(moved, axis=1, keepdims=True)))


def log_loss(probabilities: Doubles, labels: Ints) -> Doubles:
    return np.asarray(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-9))


def calibrate(logits: Floats, labels: Ints, first_referable: int) -> Calibration:
    """Platt's scaling of held-out outputs, held towards no change while the cases are few."""
    from scipy.optimize import minimize

    def cost(point: Doubles) -> float:
        probabilities = Calibration(np.exp(point[0]), point[1]).probabilities(logits, first_referable)
        return float(log_loss(probabilities, labels).sum() + point[0] ** 2 + point[1] ** 2 / 8)

    reach = np.log(_SHARPEST)
    log_sharpness, shift = minimize(cost, [0, 0], bounds=[(-reach, reach), (None, None)]).x
    return Calibration(float(np.exp(log_sharpness)), float(shift))
