"""The screener's backbones, with random weights: what they are fed and what they give."""

from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from oculoop.learning.device import CPU
from oculoop.learning.multistream.augmentation import augment
from oculoop.learning.multistream.networks import Describer, Standardise, as_images
from oculoop.learning.multistream.referral import Rule
from oculoop.learning.multistream.screener import Screener
from oculoop.learning.multistream.settings import PRESETS, choose_settings
from oculoop.learning.multistream.views import View


def noise(side):
    return View(
        np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8), 0, 0, side, (side, side)
    )


@pytest.mark.parametrize("name", [PRESETS["quick"].backbone, "inception_v3", "resnet10t"])
def test_colours_are_scaled_as_timm_scales_them(name):
    with torch.device("meta"):
        backbone = timm.create_model(name)
    config = timm.data.resolve_model_data_config(backbone) | {"input_size": (3, 16, 16), "crop_pct": 1}
    expected = timm.data.create_transform(**config)(Image.fromarray(noise(16).rgb))
    scaled = Standardise(backbone)(as_images(torch.from_numpy(noise(16).rgb[None])))
    assert torch.allclose(scaled[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("preset", "features"),
    [("paper", 2048 * 10 * 10), ("paper-inception", 2048 * 8 * 8), ("paper-resnet", 2048 * 10 * 10)],
)
def test_the_papers_networks_give_their_last_feature_map(preset, features):
    meta = torch.device("meta")
    with meta:
        stream = Screener(PRESETS[preset], 3, Rule(1), meta).new_stream("SC-Net", pretrained=False)
        outputs, last = stream(torch.zeros(2, 3, 299, 299))
    assert (outputs.shape, last.shape) == ((1, 2, 3), (1, 2, features))


@pytest.mark.parametrize("preset", ["quick", "thorough"])
def test_without_pretrained_weights_nothing_is_frozen(preset):
    settings = choose_settings(preset, pretrained=False)
    assert (settings.pretrained, settings.frozen_blocks, settings.backbone) == (False, (), "resnet10t")


def test_left_and_right_eyes_are_described_alike_but_above_and_below_are_not():
    view = noise(96)
    views = [view, replace(view, rgb=view.rgb[:, ::-1]), replace(view, rgb=view.rgb[::-1])]
    plain, mirrored, upside_down = Screener(PRESETS["tiny"], 3, Rule(1), CPU).encode(views)
    assert plain == pytest.approx(mirrored, abs=0.01)
    assert plain != pytest.approx(upside_down, abs=0.01)


def test_a_backbone_without_pretrained_weights_is_the_same_in_every_process():
    first, second = (Describer(PRESETS["tiny"]).state_dict() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_augmentation_mirrors_but_never_turns_an_eye_over():
    torch.manual_seed(0)
    images = torch.zeros(64, 3, 16, 16)
    images[..., :8, :8] = 0.8
    changed = augment(images)
    above, left = changed[..., :8, :].sum((1, 2, 3)), changed[..., :8].sum((1, 2, 3))
    assert (above > changed.sum((1, 2, 3)) / 2).all()
    assert 16 < (left > changed.sum((1, 2, 3)) / 2).sum() < 48
