"""The two kinds of stream: small heads on a frozen backbone's features, and whole networks.

A stream takes a batch of B cases and returns (M, B, outputs) with its last features, (M, B, F).
M counts its members: heads come as one per fold, each blind to that fold; a whole network is alone.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn

from oculoop.grading.disc import CROP_RADIUS
from oculoop.learning.multistream.settings import FOLDS, ScreenerSettings
from oculoop.learning.weights import fetch, timm_options
from oculoop.progress import silent

COMPONENTS = 256
_HIDDEN = 32
_RING_EDGES = 0.55, 1.05  # In disc radii: the cup, the rim, and the retina around the disc.


def _backbone(settings: ScreenerSettings, pretrained: bool, outputs: int) -> Any:
    options = timm_options(fetch(settings.backbone, silent) if pretrained else None)
    if "vit" in settings.backbone:
        options["img_size"] = settings.side_px
    return timm.create_model(settings.backbone, num_classes=outputs, **options)


def as_images(views: Tensor) -> Tensor:
    """(B, side, side, 3) bytes as (B, 3, side, side) in [0, 1], which leaves the channels last in memory."""
    return views.permute(0, 3, 1, 2) / 255


class Standardise(nn.Module):
    """The colour scaling that a backbone was pretrained with."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        for name in ("mean", "std"):
            self.register_buffer(
                name, torch.tensor(backbone.pretrained_cfg[name])[:, None, None], persistent=False
            )

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


class Describer(nn.Module):
    """A frozen transformer's class token and its patches pooled by region, at several depths.

    The view and its mirror image are averaged, so that left and right eyes are described alike.
    """

    regions: Tensor

    def __init__(self, settings: ScreenerSettings) -> None:
        super().__init__()
        self.blocks = list(settings.frozen_blocks)
        self.backbone = _backbone(settings, settings.pretrained, 0).requires_grad_(False).eval()
        self.standardise = Standardise(self.backbone)
        if not settings.pretrained:
            # These weights are in no file, so they come from a generator that is the same everywhere.
            rng = np.random.RandomState(0)
            for name, weight in sorted(self.backbone.named_parameters()):
                if weight.ndim > 1 or name.endswith("bias"):
                    weight.copy_(torch.from_numpy(rng.normal(0, 0.02, weight.shape)))
        self.register_buffer("regions", _regions(self.backbone.patch_embed.grid_size[0]))

    def forward(self, images: Tensor) -> Tensor:
        """(B, 3, side, side) to (B, D)."""
        taps = self.backbone.forward_intermediates(
            self.standardise(torch.cat([images, images.flip(-1)])),
            indices=self.blocks,
            norm=True,
            return_prefix_tokens=True,
            output_fmt="NLC",
            stop_early=True,
            intermediates_only=True,
        )
        with torch.autocast(images.device.type, enabled=False):
            pooled = [
                torch.cat([token.float(), self.regions @ patches.float()], 1) for patches, token in taps
            ]
        return torch.cat(pooled, 1).reshape(2, len(images), -1).mean(0)


def _regions(side: int) -> Tensor:
    """(7, side x side) weights for the cup, then the rim and the retina: above, below and beside it."""
    axis = ((torch.arange(side) + 0.5) / side - 0.5) / CROP_RADIUS
    x, y = (grid.flatten() for grid in torch.meshgrid(axis, axis, indexing="xy"))
    ring = torch.bucketize(torch.hypot(x, y), torch.tensor(_RING_EDGES))
    sectors = -y > x.abs() + 1e-3, y > x.abs() + 1e-3, y.abs() <= x.abs() + 1e-3
    members = torch.stack([ring == 0, *((ring == r) & sector for r in (1, 2) for sector in sectors)]).float()
    return members / members.sum(1, keepdim=True).clamp_min(1)


@lru_cache(maxsize=1)
def shared_describer(settings: ScreenerSettings) -> Describer:
    return Describer(settings)


class Projection(nn.Module):
    """Standardised descriptions on their principal axes, scaled to a length of about 1."""

    mean: Tensor
    axes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, COMPONENTS, dtype=torch.bfloat16))

    def fit(self, sample: Tensor) -> None:
        self.mean = sample.mean(0)
        spread = sample.std(0)
        spread = (spread + 0.1 * spread.mean() + 1e-6) * sample.shape[1] ** 0.5
        centred = (sample - self.mean) / spread
        variances, mixes = torch.linalg.eigh(centred @ centred.T)
        kept = min(COMPONENTS, int((variances > 1e-4).sum()))
        axes = centred.T @ (mixes.flip(1)[:, :kept] / variances.flip(0)[:kept].sqrt())
        self.axes[:, :kept] = axes / spread[:, None]

    def forward(self, descriptions: Tensor) -> Tensor:
        return (descriptions.float() - self.mean) @ self.axes.float()


class Heads(nn.Module):
    """One small network per fold, trained side by side in a single pass."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Parameter(0.02 * torch.randn(FOLDS, COMPONENTS, _HIDDEN))
        self.hidden_bias = nn.Parameter(torch.zeros(FOLDS, 1, _HIDDEN))
        self.output = nn.Parameter(0.1 * torch.randn(FOLDS, _HIDDEN, outputs))
        self.output_bias = nn.Parameter(torch.zeros(FOLDS, 1, outputs))

    def forward(self, points: Tensor) -> tuple[Tensor, Tensor]:
        features = nn.functional.gelu(
            torch.baddbmm(self.hidden_bias, points.expand(FOLDS, -1, -1), self.hidden)
        )
        return torch.baddbmm(self.output_bias, features, self.output), features

    def penalty(self) -> Tensor:
        return (self.hidden.square().sum() + self.output.square().sum()) / (2 * FOLDS)


class WholeNetwork(nn.Module):
    def __init__(self, settings: ScreenerSettings, outputs: int, pretrained: bool) -> None:
        super().__init__()
        self.backbone = _backbone(settings, pretrained, outputs)
        self.standardise = nn.Identity() if settings.as_published else Standardise(self.backbone)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        feature_map = self.backbone.forward_features(self.standardise(images))
        by_channel = feature_map.mT if feature_map.ndim == 3 else feature_map  # A transformer's come last.
        return self.backbone.forward_head(feature_map)[None], by_channel.flatten(1)[None]
