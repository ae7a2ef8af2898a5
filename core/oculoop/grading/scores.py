"""How well a screener does on graded photographs, with intervals from resampling patients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oculoop.arrays import Doubles
from oculoop.grading.entropy import Bools, Ints

_RESAMPLES = 400
_CALIBRATION_BINS = 10
_ROC_POINTS = 100


def resampled_weights(patient_ids: ArrayLike) -> Doubles:
    """(1 + resamples, N): how often each photograph counts. The first row is the sample itself."""
    patient = np.unique(np.asarray(patient_ids), return_inverse=True)[1]
    count = patient.max() + 1
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return np.asarray(np.vstack([np.ones(count), drawn])[:, patient])


def auc(positive: Bools, p_referable: Doubles, weights: Doubles) -> Doubles:
    """The area under the ROC curve for each row of weights; NaN where a side is empty."""
    positives, negatives = _by_score(positive, p_referable, weights)
    wins = (positives * (negatives.cumsum(1) - negatives / 2)).sum(1)
    return _ratio(wins, positives.sum(1) * negatives.sum(1))


def screening_scores(
    class_names: Sequence[str],
    labels: Ints,
    grades: Ints,
    positive: Bools,
    referred: Bools,
    p_referable: Doubles,
    patient_ids: ArrayLike,
) -> dict[str, Any]:
    """Compare the model's `grades` and `referred` with the graders' `labels` and `positive`, as JSON.

    A score that these photographs cannot give, such as sensitivity without a referable one, is left out.
    """
    weights = resampled_weights(patient_ids)
    total = weights.sum(1)
    sensitivity = _ratio(weights @ (referred & positive), weights @ positive)
    specificity = _ratio(weights @ (~referred & ~positive), weights @ ~positive)
    metrics = {
        "AUC": auc(positive, p_referable, weights),
        "Sensitivity": sensitivity,
        "Specificity": specificity,
        "Balanced accuracy": (sensitivity + specificity) / 2,
        "Accuracy": weights @ (grades == labels) / total,
    }
    truth, said = np.eye(len(class_names))[labels], np.eye(len(class_names))[grades]
    f1 = _ratio(2 * weights @ (truth * said), weights @ (truth + said))
    metrics |= {f"F1 {name}": values for name, values in zip(class_names, f1.T, strict=True)}
    bins = np.eye(_CALIBRATION_BINS)[
        np.minimum(p_referable * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    ]
    metrics["Calibration error"] = np.abs(weights @ (bins * (p_referable - positive)[:, None])).sum(1) / total

    def patients(rows: Bools | slice) -> int:
        return len(np.unique(np.asarray(patient_ids)[rows]))

    everyone, sides = patients(slice(None)), (patients(positive), patients(~positive))
    evidence = {"AUC": min(sides), "Sensitivity": sides[0], "Specificity": sides[1]}
    evidence |= {"Balanced accuracy": min(sides)}
    evidence |= {f"F1 {name}": patients((labels == k) | (grades == k)) for k, name in enumerate(class_names)}
    return {
        "photos": len(labels),
        "patients": everyone,
        "metrics": {
            name: {
                "value": round(float(values[0]), 4),
                "ci": _interval(values, evidence.get(name, everyone)) if everyone > 1 else None,
            }
            for name, values in metrics.items()
            if np.isfinite(values[0])
        },
        "roc": _roc(positive, p_referable),
        "confusion": (truth.T @ said).astype(int).tolist(),
    }


def _interval(values: Doubles, patients: int) -> list[float]:
    """The middle 95% of the resamples' values, for a score that rests on this many patients."""
    # Every resample of a perfect score is perfect, so there the exact binomial bound stands in.
    bound = 0.025 ** (1 / patients)
    exact = {0.0: [0, 1 - bound], 1.0: [bound, 1]}.get(values[0])
    return list(np.round(exact or np.nanpercentile(values[1:], [2.5, 97.5]), 4).tolist())


def _ratio(part: Doubles, whole: Doubles) -> Doubles:
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def _by_score(positive: Bools, scores: Doubles, weights: Doubles) -> tuple[Doubles, Doubles]:
    """The weight of positives and of negatives at each distinct score, lowest first."""
    order = scores.argsort()
    starts = np.unique(scores[order], return_index=True)[1]
    ordered = weights[:, order]
    positives = np.add.reduceat(ordered * positive[order], starts, axis=1)
    return positives, np.add.reduceat(ordered, starts, axis=1) - positives


def _roc(positive: Bools, p_referable: Doubles) -> list[list[float]]:
    if positive.all() or not positive.any():
        return []
    sides = _by_score(positive, p_referable, np.ones((1, len(positive))))
    points = np.column_stack([np.append(0, side[0, ::-1].cumsum() / side.sum()) for side in sides[::-1]])
    kept = np.unique(np.linspace(0, len(points) - 1, _ROC_POINTS).round().astype(int))
    return list(points[kept].round(4).tolist())
