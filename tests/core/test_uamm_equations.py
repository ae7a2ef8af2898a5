"""UAMM's equations, against values worked out independently of the code."""

from math import log

import pytest
import torch
from pytest import approx
from torch import nn

from oculoop.arrays import UNLABELLED
from oculoop.learning.uamm import losses
from oculoop.learning.uamm.inference import total_uncertainty
from oculoop.learning.uamm.network import Network
from tests.tiny_segmenter import TINY


def logits_of(*pixels):
    """One image of one row. The offset shows that nothing takes logits for log-probabilities."""
    return (torch.tensor(pixels).log() + 3).T[None, :, None].requires_grad_()


def row(*values):
    return torch.tensor([[values]])


PIXELS = (0.5, 0.25, 0.25), (0.1, 0.8, 0.1), (0.2, 0.2, 0.6)


def test_cross_entropy_is_the_mean_over_a_full_mask():
    assert losses.cross_entropy(logits_of(*PIXELS), row(0, 1, 1)).item() == approx(-log(0.5 * 0.8 * 0.2) / 3)


def test_unmarked_pixels_add_neither_loss_nor_gradient():
    logits = logits_of(*PIXELS)
    loss = losses.cross_entropy(logits, row(0, UNLABELLED, 2))
    assert loss.item() == approx(-log(0.5 * 0.6) / 2)
    (gradient,) = torch.autograd.grad(loss, logits)
    assert gradient[0, :, 0].T.flatten().tolist() == approx(
        [-0.25, 0.125, 0.125, 0, 0, 0, 0.1, 0.1, -0.2], abs=1e-6
    )


def test_a_crop_with_nothing_to_learn_from_costs_nothing():
    logits, nothing = logits_of(*PIXELS), row(*[UNLABELLED] * 3)
    assert losses.cross_entropy(logits, nothing) == 0
    assert losses.dice_loss(logits, nothing) == 0
    assert losses.gated_kl(logits, logits.flip(1), row(False, False, False)) == 0


def test_dice_loss_averages_the_tissues_over_the_labelled_pixels():
    cornea, iris = (2 * 0.8 + 1) / (0.8 + 0.2 + 1 + 1), (2 * 0.6 + 1) / (0.1 + 0.6 + 1 + 1)
    loss = losses.dice_loss(logits_of(*PIXELS), row(UNLABELLED, 1, 2))
    assert loss.item() == approx(1 - (cornea + iris) / 2)


def test_uncertainty_is_the_variance_over_passes_averaged_over_classes():
    first, second = [(0.7, 0.2, 0.1), (0.2, 0.3, 0.5)], [(0.1, 0.6, 0.3), (0.2, 0.3, 0.5)]
    samples = torch.tensor([first, second]).mT[None, :, :, None]
    assert losses.uncertainty(samples).flatten().tolist() == approx([(0.3**2 + 0.2**2 + 0.1**2) / 3, 0])


def test_the_overlay_adds_the_variance_within_passes_to_that_between_them():
    first = [(1.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.5, 0.5, 0.0), (0.9, 0.1, 0.0)]
    second = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.5, 0.5, 0.0), (0.7, 0.3, 0.0)]
    between, within = 0.1**2, (0.9 * 0.1 + 0.7 * 0.3) / 2  # For each of the last pixel's two classes.
    overlay = total_uncertainty(torch.tensor([first, second]).mT[:, :, None])
    assert overlay.flatten().tolist() == approx([0, 1, 1, 2 * 2 * (between + within)])


def test_the_gate_excludes_each_images_most_doubtful_pixels():
    variance = torch.tensor([[[0.0, 0.09, 0.11, 0.2]], [[0.002, 0.0015, 0.0009, 0.0]], [[0.0] * 4]])
    reliable = losses.reliable_pixels(variance, 0.5)[:, 0].int().tolist()
    assert reliable == [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]]


def test_kl_runs_from_macro_to_micro_over_the_reliable_pixels_alone():
    macro, micro = (
        logits_of((0.5, 0.5), (0.9, 0.1), (0.3, 0.7)),
        logits_of((0.8, 0.2), (0.1, 0.9), (0.3, 0.7)),
    )
    loss = losses.gated_kl(macro, micro, row(True, False, True))
    assert loss.item() == approx((0.5 * log(0.5 / 0.8) + 0.5 * log(0.5 / 0.2) + 0) / 2, abs=1e-6)
    assert not torch.autograd.grad(loss, macro)[0][..., 1].any()


def test_the_average_moves_weights_and_batch_norm_statistics_towards_the_macro_model():
    micro, macro = (nn.Sequential(nn.Conv2d(1, 2, 1), nn.BatchNorm2d(2)) for _ in range(2))
    for model, value in ((micro, 1), (macro, 5)):
        for tensor in model.state_dict().values():
            tensor.fill_(value)
    average = losses.WeightAverage(micro, macro)
    for a, expected in ((0.75, 2), (1.0, 2), (0.5, 3.5)):
        average.update(torch.tensor(a))
        for tensor in (*micro.parameters(), micro[1].running_mean, micro[1].running_var):
            assert (tensor == expected).all()
    assert all((tensor == 5).all() for tensor in macro.state_dict().values())


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_batched_dropout_equals_separate_passes(layout):
    torch.manual_seed(0)
    network = Network(TINY.architecture, 3).eval()
    features = torch.randn(2, network.head.in_channels, 5, 7).contiguous(memory_format=layout)
    dropout = network.draw_dropout()
    assert dropout.unique().tolist() == approx([0, 1 / (1 - TINY.architecture.dropout)])
    separate = torch.stack([network.head(features * factors[:, None, None]) for factors in dropout], 1)
    assert separate.shape[1] == TINY.architecture.passes
    torch.testing.assert_close(network.sampled_logits(features, dropout), separate)
