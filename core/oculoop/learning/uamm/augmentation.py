"""Other eyes and other devices, imitated: random changes of shape and of appearance."""

import torch
from torch import Tensor
from torch.nn import functional as F

_LOG_ZOOM = 0.3
_LOG_STRETCH = 0.2
_TILT_RADIANS = 0.25
_SHIFT_PX = 8
_CLUTTER = 0.6
_BEND_PX = 6
_BEND_SPACING_PX = 32


def random_warp(count: int, crop_hw: tuple[int, int], device: torch.device) -> Tensor:
    """(B, H, W, 2): where each pixel of a crop comes from, as (x, y) pixels from the crop's centre."""
    height, width = crop_hw
    zoom, stretch, tilt, mirror, shift_x, shift_y = _uniform(6, count, 1, 1, device=device)
    x = (torch.arange(width, device=device) - (width - 1) / 2) * (_LOG_ZOOM * zoom).exp()
    y = (torch.arange(height, device=device)[:, None] - (height - 1) / 2) * (
        _LOG_ZOOM * zoom + _LOG_STRETCH * stretch
    ).exp()
    x = torch.where(mirror < 0, -x, x)
    cos, sin = (_TILT_RADIANS * tilt).cos(), (_TILT_RADIANS * tilt).sin()
    bend = _BEND_PX * _smooth_field(count, 2, crop_hw, _BEND_SPACING_PX, device)
    return torch.stack(
        [
            cos * x + (_SHIFT_PX * shift_x - sin * y) + bend[:, 0],
            sin * x + (_SHIFT_PX * shift_y + cos * y) + bend[:, 1],
        ],
        -1,
    )


def random_appearance(images: Tensor, background: Tensor) -> Tensor:
    """Vary focus, contrast, shading, the bright central reflex and noise of (B, 1, H, W) images in [0, 1]."""
    count, _, height, width = images.shape
    device = images.device
    focus, gamma, gain, floor, speckle, noise, reflex, reflex_x, clutter = _uniform(
        9, count, 1, 1, 1, device=device
    )
    blurred = F.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = torch.lerp(images, blurred, focus).clamp(min=1e-4) ** (0.5 * gamma).exp()
    images = images * (0.25 * gain + 0.35 * _smooth_field(count, 1, (height, width), 48, device)).exp()
    # Sharp-edged grey shapes, as a lens or an eyelid would be: they must not pass for tissue.
    shapes = (20 * (_smooth_field(count, 1, (height, width), 40, device) - 0.35)).clamp(0, 1)
    images = torch.maximum(images, shapes * background[:, None] * _CLUTTER * clutter.relu().sqrt())
    columns = torch.arange(width, device=device) - (reflex_x + 1) * width / 2
    images = torch.maximum(images, (reflex > 0.7) * reflex * (-(columns / 2).square()).exp())
    # Half of the images get none of each kind of noise.
    images = torch.lerp(images, torch.ones_like(images), 0.2 * floor.relu())
    grain = 0.2 * speckle.relu() * images + 0.06 * noise.relu()
    return torch.addcmul(images, grain, torch.randn_like(images)).clamp(0, 1)


def _uniform(*shape: int, device: torch.device) -> Tensor:
    return torch.rand(shape, device=device) * 2 - 1


def _smooth_field(
    count: int, channels: int, size_hw: tuple[int, int], spacing_px: int, device: torch.device
) -> Tensor:
    knots = _uniform(count, channels, *(2 + side // spacing_px for side in size_hw), device=device)
    return F.interpolate(knots, size_hw, mode="bilinear", align_corners=True)
