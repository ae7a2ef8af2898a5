"""Which cases each stream learns from, and what the ablation's switches do. The features are simulated."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from oculoop.grading.protocols import Protocol
from oculoop.grading.reads import Reads
from oculoop.grading.tally import count_votes
from oculoop.learning.loop import Run
from oculoop.learning.multistream import training
from oculoop.learning.multistream.cases import cases_by_stream, gradable_cases
from oculoop.learning.multistream.losses import pearson_distance
from oculoop.learning.multistream.networks import Heads
from oculoop.learning.multistream.referral import Rule
from oculoop.learning.multistream.screener import Screener
from oculoop.learning.multistream.settings import PRESETS
from oculoop.operations.voting import get_scale
from oculoop.progress import silent
from tests.ballots import simulated_panel

TINY = PRESETS["tiny"]
UNGRADABLE = 3


@pytest.fixture
def cases_of(project):
    def build(ballots, rulings=None, per_patient=1):
        """`ballots` has the grades given to each photograph, as positions in the `gon` scale."""
        cast = [(item, *vote) for item, grades in enumerate(ballots) for vote in enumerate(grades)]
        none, count = np.zeros(len(cast), int), len(ballots)
        reads = Reads(*np.array(cast).T, none > 0, none, (count, 5, 5))
        ruled = np.array([(rulings or {}).get(item, -1) for item in range(count)])
        tally = count_votes(get_scale(project), Protocol(), [str(i) for i in range(count)], reads, ruled)
        return gradable_cases(tally, [str(i // per_patient) for i in range(count)], ["train"] * count)

    return build


def members(cases, settings=TINY):
    chosen = cases_by_stream(cases, settings, 1)
    return {name: cases.image_ids[rows].astype(int).tolist() for name, rows in chosen.items()}


def trained(cases, features, settings):
    torch.manual_seed(0)
    screener = Screener(settings, 3, Rule(1), torch.device("cpu"))
    chosen = cases_by_stream(cases, settings, 1)
    run = Run(silent, steps=sum(training.planned_steps(settings, chosen, 256).values()))
    training.train_streams(screener, cases, chosen, lambda ids: features[np.array(ids, int)], run, 256)
    return screener


@pytest.fixture
def panel(cases_of):
    """Cases, and features in which each photograph's severity shows."""
    severity = np.random.default_rng(0).normal(size=(200, 1))  # The panel's first draw.
    ballots = simulated_panel(200, 5, np.random.default_rng(0))
    rng = np.random.default_rng(1)
    features = severity * rng.normal(size=12) + 0.2 * rng.normal(size=(200, 12))
    return cases_of(ballots), features.astype(np.float16)


def test_single_votes_ties_and_ungradable_photographs_go_where_they_belong(cases_of):
    simple, hard = [[0] * 3, [2] * 3, [0, 0, 0, UNGRADABLE]], [[0, 0, 1]] * 4
    cases = cases_of([*simple, *hard, [2], [0, 0, 1, 1], [UNGRADABLE, 4, 0], []])
    assert cases.entropy[2] == 0
    assert members(cases) == {"SC-Net": [0, 1, 2, 7], "US-Net": [*range(7), 8], "HC-Net": [*range(9)]}
    assert members(cases, PRESETS["paper"])["HC-Net"] == [3, 4, 5, 6, 8]
    assert members(cases, replace(TINY, vote_targets=False))["HC-Net"] == [*range(8)]
    assert members(cases, TINY.ablated("M1")) == {"SC-Net": [*range(8)]}


def test_a_young_project_has_sc_net_alone(cases_of):
    assert members(cases_of([[0] * 3, [2] * 3, [0, 0, 1], [1]])) == {"SC-Net": [0, 1, 2, 3]}


def test_a_ruling_weighs_as_much_as_the_votes_and_leaves_the_entropy(cases_of):
    cases = cases_of([[0, 0, 1, 1], [0, 0, 0], [0, 0, 0, 1]], rulings={0: 1, 1: UNGRADABLE})
    assert cases.targets.tolist() == [[0.25, 0.75, 0], [0.75, 0.25, 0]]
    assert cases.labels.tolist() == [1, 0]
    assert cases.entropy[0] == pytest.approx(0.630930)


def test_folds_keep_patients_whole_and_share_out_the_referable(cases_of):
    cases = cases_of([[2]] * 10 + [[0]] * 30, per_patient=2)
    assert (cases.fold[::2] == cases.fold[1::2]).all()
    assert np.bincount(cases.fold[:10]).tolist() == [2] * 5
    renamed = replace(cases, patient_ids=cases.patient_ids[::-1])
    assert np.array_equal(renamed.with_folds().fold, cases.fold)


def test_us_net_learns_where_simulated_graders_disagree(panel):
    cases, features = panel
    said, _ = trained(cases, features, TINY).apply_to(features, torch.from_numpy(cases.fold))
    assert np.corrcoef(said.predicted_entropy, cases.entropy)[0, 1] > 0.5
    assert np.mean(said.hard_logits.argmax(1) == cases.labels) > 0.8


def test_a_member_is_blind_to_its_own_fold(panel):
    cases, features = panel
    relabelled = replace(cases, labels=np.where((cases.fold == 0) & (cases.labels >= 0), 2, cases.labels))
    before, after = (
        trained(c, features, TINY.ablated("M1")).streams["SC-Net"].output for c in (cases, relabelled)
    )
    assert torch.allclose(before[0], after[0], atol=1e-4)
    assert not torch.allclose(before[1], after[1], atol=1e-2)


def test_each_step_of_the_ablation_changes_hc_net_alone(panel):
    steps = [replace(TINY.ablated("M2"), vote_targets=False), *map(TINY.ablated, ("M2", "M3", "M4"))]
    said = [trained(*panel, replace(s, least_steps=1, epochs=20)).apply_to(panel[1])[0] for s in steps]
    for before, after in pairwise(said):
        assert np.array_equal(before.simple_logits, after.simple_logits)
        assert np.array_equal(before.predicted_entropy, after.predicted_entropy)
        assert np.abs(before.hard_logits - after.hard_logits).max() > 0.01


def test_decoupling_moves_hc_nets_features_away_from_us_nets(panel, monkeypatch):
    def alike(self, name, pretrained):
        torch.manual_seed(0)
        return Heads(1 if name == "US-Net" else 3)

    monkeypatch.setattr(Screener, "new_stream", alike)
    cases, features = panel
    shortfalls = []
    for model in "M3", "M4":
        screener = trained(cases, features, TINY.ablated(model))
        inputs = screener.prepare(torch.from_numpy(features[cases.hard]))
        distance = pearson_distance(*(screener.streams[name](inputs)[1] for name in ("HC-Net", "US-Net")))
        shortfalls.append(np.maximum(np.minimum(1.4 * cases.entropy[cases.hard], 1) - distance.numpy(), 0))
    assert shortfalls[0].mean() > 0.01
    assert shortfalls[1].mean() < shortfalls[0].mean() / 4
