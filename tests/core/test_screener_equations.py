"""The screener's equations and referral rule, against values worked out apart from the code."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from oculoop.grading.entropy import label_entropy
from oculoop.learning.multistream.losses import decoupling_loss, focal_loss, pearson_distance, squared_error
from oculoop.learning.multistream.referral import Outputs, Rule, adaptive_threshold, choose_rule

LOGITS = torch.tensor([0.5, 0.3, 0.2]).log() + 7  # Probabilities of 0.5, 0.3 and 0.2.
VOTES = torch.tensor([0.6, 0.4, 0.0])


def test_equation_1_is_divided_by_the_log_of_the_number_of_classes():
    # (0.6 x 0.510826 + 0.4 x 0.916291) / 1.098612
    assert label_entropy([[3, 2, 0], [1, 1, 1], [5, 0, 0]]) == pytest.approx([0.612602, 1, 0], abs=1e-6)
    assert label_entropy([4, 1]) == pytest.approx(0.721928, abs=1e-6)


def test_equation_2_is_the_squared_error():
    errors = squared_error(torch.tensor([0.2, 1.0]), torch.tensor([0.5, 0.0]))
    assert errors.tolist() == pytest.approx([0.09, 1])


def test_equation_3_is_the_focal_loss_without_gamma():
    loss = focal_loss(LOGITS, torch.tensor([0.0, 1.0, 0.0]), torch.tensor(0.7), gamma=0)
    assert loss.item() == pytest.approx(1.203973)


@pytest.mark.parametrize(
    ("entropy", "expected"),
    [
        (0.0, 0.897477),  # 0.6 x 0.693147 + 0.4 x 1.203973
        (0.5, 0.339951),  # 0.25 x 0.415888 + 0.49 x 0.481589
        (0.125, 0.697004),  # 0.707107 x 0.415888 + 0.836660 x 0.481589
    ],
)
def test_equation_4_focuses_by_label_entropy(entropy, expected):
    loss = focal_loss(LOGITS, VOTES, torch.tensor(entropy), gamma=4)
    assert loss.item() == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("entropy", [0.0, 0.01, 0.2, 1.0])
def test_the_focal_loss_is_stable_at_a_probability_of_one(dtype, entropy):
    logits = torch.tensor([[200.0, -200.0]] * 2, dtype=dtype, requires_grad=True)
    losses = focal_loss(logits, torch.eye(2), torch.full((2,), entropy), gamma=4)
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([0, 400])
    assert logits.grad.tolist() == [[0, 0], [1, -1]]


@pytest.mark.parametrize(
    ("other", "entropy", "distance", "expected"),
    [
        ([1, 3, 2, 4], 0.5, 0.2, 0.5),  # The correlation is 4 / 5, and the margin 1.4 x 0.5.
        ([1, 3, 2, 4], 1.0, 0.2, 0.8),  # The margin stops at 1.
        ([1, 3, 2, 4], 0.1, 0.2, 0.0),
        ([12, 14, 16, 18], 0.5, 0.0, 0.7),
        ([4, 3, 2, 1], 1.0, 2.0, 0.0),
        ([5, 5, 5, 5], 1.0, 1.0, 0.0),
    ],
)
def test_equation_5_is_a_hinge_on_the_pearson_distance(other, entropy, distance, expected):
    pair = torch.tensor([1.0, 2, 3, 4]), torch.tensor(other)
    assert pearson_distance(*pair).item() == pytest.approx(distance, abs=1e-6)
    assert decoupling_loss(*pair, torch.tensor(entropy), 1.4).item() == pytest.approx(expected, abs=1e-6)


def test_equation_7_with_the_estimate_clamped():
    entropy = np.array([-0.3, 0, 0.5, 1, 1.4])
    assert adaptive_threshold(entropy, 3, 2) == pytest.approx([1 / 3, 1 / 3, 5 / 6, 1, 1])
    assert adaptive_threshold(np.array([0.721928]), 2, 2) == pytest.approx([0.961338])


def test_a_case_is_routed_by_predicted_entropy_and_only_a_hard_one_has_the_adaptive_threshold():
    simple, hard = np.log([[0.7, 0.2, 0.1]] * 3), np.log([[0.8, 0.1, 0.1]] * 3)
    said = Rule(1, beta=2).decide(Outputs(simple, hard, np.array([0.25, 0.4, 0.5])))
    assert said.routed_hard.tolist() == [False, True, True]
    assert said.p_referable == pytest.approx([0.3, 0.2, 0.2])
    assert said.threshold == pytest.approx([0.5, 0.24, 1 / 6])
    assert said.referable.tolist() == [False, False, True]


def screened(count=2000, middle=0.0):
    """Labels, and their true log odds as logits."""
    rng = np.random.default_rng(0)
    log_odds = rng.normal(middle, 3, count)
    labels = (rng.random(count) < 1 / (1 + np.exp(-log_odds))).astype(int)
    return labels, np.column_stack([-log_odds, log_odds]) / 2


def balanced_accuracy(rule, outputs, labels):
    referred = rule.decide(outputs).referable
    return (referred[labels == 1].mean() + 1 - referred[labels == 0].mean()) / 2


def test_a_us_net_that_has_learnt_nothing_does_not_get_everyone_referred():
    labels, logits = screened()
    outputs = Outputs(logits, logits, np.full(len(labels), 0.72))
    assert Rule(1, beta=2).decide(outputs).referable[labels == 0].mean() > 0.7
    rule = choose_rule(Rule(1), outputs, labels, adaptive=True)
    assert rule.beta is None
    assert balanced_accuracy(rule, outputs, labels) > 0.8


def test_the_adaptive_threshold_is_taken_where_it_pays_and_only_if_switched_on():
    rng = np.random.default_rng(0)
    labels, disputed = np.arange(400) % 2, np.arange(400) % 4 == 1
    # Half of the referable cases look as healthy as the healthy ones, but graders disagree on them.
    logits = np.where((labels == 1) & ~disputed, 1.0, -1.0)[:, None] * [-1, 1]
    outputs = Outputs(logits, logits, 0.9 * disputed + 0.01 * rng.random(400))
    chosen = [choose_rule(Rule(1), outputs, labels, adaptive) for adaptive in (True, False)]
    assert [balanced_accuracy(rule, outputs, labels) for rule in chosen] == [1, 0.75]


def test_a_lead_of_three_cases_does_not_bring_in_the_adaptive_threshold():
    labels, missed = np.arange(60) % 2, np.isin(np.arange(60), [1, 3, 5])
    logits = np.where((labels == 1) & ~missed, 1.0, -1.0)[:, None] * [-1, 1]
    outputs = Outputs(logits, logits, 0.9 * missed + np.linspace(0, 0.01, 60))
    assert balanced_accuracy(Rule(1, beta=2), outputs, labels) == 1
    assert choose_rule(Rule(1), outputs, labels, adaptive=True).beta is None


def test_cases_stay_with_sc_net_if_hc_net_is_worse():
    labels, logits = screened()
    outputs = Outputs(logits, logits[::-1], np.linspace(0, 1, len(labels)))
    assert not choose_rule(Rule(1), outputs, labels, True).decide(outputs).routed_hard.any()


def test_timid_and_lopsided_outputs_are_calibrated():
    labels, logits = screened(8000)
    outputs = Outputs(logits / 3 + [0, 0.6], None, None)
    said = choose_rule(Rule(1), outputs, labels, True).decide(outputs)
    assert np.abs(said.p_referable - 1 / (1 + np.exp(-2 * logits[:, 1]))).max() < 0.04


def test_where_disease_is_rare_the_threshold_falls():
    labels, logits = screened(middle=-6)
    outputs = Outputs(logits, None, None)
    rule = choose_rule(Rule(1), outputs, labels, True)
    assert rule.threshold == pytest.approx(labels.mean())
    even_odds = replace(rule, threshold=0.5)
    assert balanced_accuracy(rule, outputs, labels) > balanced_accuracy(even_odds, outputs, labels) + 0.1


def test_no_rule_is_chosen_on_a_handful_of_cases():
    labels, logits = screened(8)
    assert choose_rule(Rule(1), Outputs(logits, None, None), labels, True) is None
