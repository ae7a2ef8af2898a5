"""The trainer's stages, switches and presets."""

from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from oculoop.formats.images import to_grey
from oculoop.learning.loop import Run
from oculoop.learning.uamm import losses
from oculoop.learning.uamm.inference import from_bytes, predict, to_bytes
from oculoop.learning.uamm.settings import PRESETS
from tests.scan_studies import BRIEF, phantom, trainer

SWITCHES = [
    {"method": "mixing"},
    {"macroscopic_flow": "off"},
    {"macroscopic_flow": "plain"},
    {"microscopic_flow": "off"},
    {"microscopic_flow": "plain"},
    {"keep_masks": not BRIEF.keep_masks},
    {"macro_from_micro": not BRIEF.macro_from_micro},
    {"fill_weight": BRIEF.fill_weight + 1},
    {"dice_weight": BRIEF.dice_weight + 1},
    {"optimizer": "sgd"},
]


def head_after(seed=0, **switches):
    return trainer(replace(BRIEF, steps=8, **switches), seed=seed).train().head.weight


usual_head = cache(head_after)


def test_a_seed_decides_the_model():
    assert torch.equal(head_after(), usual_head())
    assert not torch.equal(head_after(seed=1), usual_head())


@pytest.mark.parametrize("switch", SWITCHES, ids=str)
def test_each_switch_changes_what_is_learnt(switch):
    head = head_after(**switch)
    assert head.isfinite().all() and not torch.equal(head, usual_head())


def test_in_the_joint_stage_the_gate_excludes_pixels_and_the_micro_model_moves(monkeypatch):
    shares, update = [], losses.WeightAverage.update
    monkeypatch.setattr(
        losses.WeightAverage, "update", lambda self, a: (shares.append(float(a)), update(self, a))
    )
    joint = trainer(BRIEF)
    before = {name: tensor.clone() for name, tensor in joint.micro.state_dict().items()}
    after = joint.train(warm=True).state_dict()
    assert len(shares) == BRIEF.steps and all(0 < a < 1 for a in shares)
    for name in (name for name in before if name.endswith(("head.weight", "running_mean", "running_var"))):
        assert not torch.equal(before[name], after[name]), name


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_trains_and_answers_the_same_once_saved(name):
    architecture = replace(PRESETS[name].architecture, size_hw=(32, 64))
    settings = replace(PRESETS[name], architecture=architecture, crop_hw=(32, 48), batch_size=2, steps=3)
    network, grey = trainer(settings).train().eval(), to_grey(phantom(9).pixels)
    answer, again = predict(network, grey), predict(from_bytes(to_bytes(network), asdict(settings), 3), grey)
    np.testing.assert_allclose(answer.probabilities.sum(0), 1, atol=1e-5)
    np.testing.assert_allclose(answer.probabilities, again.probabilities, atol=1e-5)
    np.testing.assert_allclose(answer.uncertainty, again.uncertainty, atol=1e-4)


def test_a_mirrored_scan_gets_the_mirrored_answer():
    network, grey = trainer(BRIEF).train().eval(), to_grey(phantom(9).pixels)
    answer, mirrored = (predict(network, view).probabilities for view in (grey, grey[:, ::-1].copy()))
    np.testing.assert_allclose(mirrored, answer[..., ::-1], atol=1e-5)
    assert np.abs(mirrored - answer).max() > 1e-4


class Operations(TorchDispatchMode):
    """Notes each tensor operation, with its tensors' shapes and its plain numbers."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        plain = [
            a.shape if torch.is_tensor(a) else a for a in args if isinstance(a, torch.Tensor | int | float)
        ]
        self.seen.append((function, plain))
        if function is torch.ops.aten.index.Tensor:  # It waits for the device only if an index is a mask.
            assert all(index is None or index.dtype != torch.bool for index in args[1])
        return function(*args, **kwargs or {})


def test_every_stage_could_be_recorded_once_and_replayed(monkeypatch):
    """What a CUDA graph needs, checked without a card: the same operations each time, none of them a wait."""
    waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    stages, fit = [], Run.fit

    def checked_fit(run, stage, loss, optimizer, **options):
        with Operations() as first:
            loss()
        fit(run, stage, loss, optimizer, **options)
        with Operations() as last:
            loss()
        assert first.seen == last.seen
        used = {function for function, _ in first.seen}
        assert torch.ops.aten.lift_fresh.default not in used  # A tensor made from the host's memory.
        assert {function for function in used if waits & set(function.tags)} <= {torch.ops.aten.index.Tensor}
        stages.append(stage)

    monkeypatch.setattr(Run, "fit", checked_fit)
    trainer(BRIEF).train()
    assert "Learning from both" in stages
