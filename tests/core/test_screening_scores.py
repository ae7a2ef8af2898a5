"""Scores on held-out patients, against scikit-learn and worked examples."""

import json

import numpy as np
import pytest
from sklearn import metrics

from oculoop.grading.scores import auc, resampled_weights, screening_scores

NAMES = "unlikely", "suspect", "certain"


def scored(labels, p_referable, grades=None, patients=None):
    labels, p_referable = np.array(labels), np.array(p_referable)
    grades = (p_referable > 0.5).astype(int) if grades is None else grades
    patients = np.arange(len(labels)) if patients is None else patients
    return screening_scores(NAMES, labels, grades, labels > 0, p_referable > 0.5, p_referable, patients)


@pytest.fixture
def sample():
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 3, 300)
    p_referable = np.clip(rng.normal(0.35 + 0.3 * (labels > 0), 0.2), 0, 1).round(1)  # With many ties.
    return labels, p_referable, np.where(rng.random(300) < 0.7, labels, 0)


def test_scores_agree_with_scikit_learn(sample):
    labels, p_referable, grades = sample
    scores, positive, referred = scored(*sample), labels > 0, p_referable > 0.5
    expected = {
        "AUC": metrics.roc_auc_score(positive, p_referable),
        "Sensitivity": metrics.recall_score(positive, referred),
        "Specificity": metrics.recall_score(~positive, ~referred),
        "Balanced accuracy": metrics.balanced_accuracy_score(positive, referred),
        "Accuracy": metrics.accuracy_score(labels, grades),
    } | {f"F1 {n}": f1 for n, f1 in zip(NAMES, metrics.f1_score(labels, grades, average=None), strict=True)}
    for name, value in expected.items():
        score = scores["metrics"][name]
        assert score["value"] == pytest.approx(value, abs=1e-4)
        assert score["ci"][0] < value < score["ci"][1]
    assert scores["confusion"] == metrics.confusion_matrix(labels, grades).tolist()
    curve = metrics.roc_curve(positive, p_referable, drop_intermediate=False)[:2]
    assert np.array(scores["roc"]) == pytest.approx(np.column_stack(curve), abs=1e-4)


def test_a_resample_has_the_weighted_auc(sample):
    labels, p_referable, _ = sample
    weights = resampled_weights(np.arange(300) // 2)[:4]
    expected = [metrics.roc_auc_score(labels > 0, p_referable, sample_weight=row) for row in weights]
    assert auc(labels > 0, p_referable, weights) == pytest.approx(expected)
    assert (weights[:, ::2] == weights[:, 1::2]).all()


def test_the_interval_has_the_binomial_width_and_copies_of_a_patient_do_not_narrow_it():
    labels, p_referable = np.ones(100, int), np.repeat([0.9, 0.1], [80, 20])
    once = scored(labels, p_referable)["metrics"]["Sensitivity"]
    assert once["ci"] == pytest.approx([0.8 - 1.96 * 0.04, 0.8 + 1.96 * 0.04], abs=0.015)
    copied = scored(labels.repeat(5), p_referable.repeat(5), patients=np.arange(100).repeat(5))
    assert copied["metrics"]["Sensitivity"] == once


def test_a_perfect_score_on_few_patients_is_not_called_certain():
    found = scored([1] * 10 + [0] * 3, [0.9] * 10 + [0.1] * 3, patients=[*range(5)] * 2 + [5, 6, 7])[
        "metrics"
    ]
    # The exact binomial bounds for 5 of 5, 3 of 3 and 8 of 8.
    assert found["Sensitivity"] == {"value": 1, "ci": [0.4782, 1]}
    assert found["Specificity"] == found["AUC"] == {"value": 1, "ci": [0.2924, 1]}
    assert found["Accuracy"] == {"value": 1, "ci": [0.6306, 1]}
    assert scored([0] * 3, [0.9] * 3)["metrics"]["Specificity"] == {"value": 0, "ci": [0, 0.7076]}


def test_calibration_error_weighs_each_bin_by_its_cases():
    scores = scored([1, 0, 0, 0, 1], [0.85, 0.85, 0.85, 0.05, 1.0])
    assert scores["metrics"]["Calibration error"]["value"] == pytest.approx((3 * 0.85 - 1 + 0.05) / 5)


def test_what_the_cases_cannot_show_is_left_out():
    scores = scored([0, 0], [0.2, 0.7], patients=["one", "one"])
    assert not {"AUC", "Sensitivity", "Balanced accuracy", "F1 certain"} & scores["metrics"].keys()
    assert scores["metrics"]["Specificity"] == {"value": 0.5, "ci": None}
    assert json.loads(json.dumps(scores, allow_nan=False))["roc"] == []
