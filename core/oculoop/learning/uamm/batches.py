"""Random crops of the examples, drawn and warped on the device with tensor operations alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from oculoop.arrays import Floats
from oculoop.learning.uamm.augmentation import random_warp
from oculoop.learning.uamm.examples import Example, tissues_in

_ANCHORS = 64
_ANCHORS_ON_TISSUE = 48


@dataclass(frozen=True)
class Batch:
    images: Tensor
    """(B, 1, H, W) in [0, 1]."""
    dense: Tensor
    scribbles: Tensor
    """Both (B, H, W), and UNLABELLED outside the scan."""


class Pool:
    def __init__(self, examples: Sequence[Example], crop_hw: tuple[int, int], device: torch.device) -> None:
        shapes = np.array([example.image.shape for example in examples])
        planes = np.zeros((len(examples), 3, *shapes.max(0)), np.uint8)
        for stack, example, (height, width) in zip(planes, examples, shapes, strict=True):
            # Labels are held plus one: UNLABELLED wraps round to zero, which is also what pads a crop.
            stack[0, :height, :width] = example.image
            stack[1, :height, :width] = example.dense + 1
            if example.scribbles is not None:
                stack[2, :height, :width] = example.scribbles + 1
        random = np.random.default_rng(int(torch.randint(2**31, ())))
        anchors = np.stack([_anchors_xy(example, crop_hw, random) for example in examples])
        self._planes = torch.from_numpy(planes).to(device)
        self._anchors_xy = torch.from_numpy(anchors).to(device)
        self._canvas_xy = torch.tensor(planes.shape[:1:-1], device=device)
        self._crop_hw = crop_hw

    def draw(self, count: int) -> Batch:
        device = self._planes.device
        chosen = torch.randint(len(self._planes), (count,), device=device)
        centres_xy = self._anchors_xy[chosen, torch.randint(_ANCHORS, (count,), device=device)]
        points_xy = centres_xy[:, None, None] + random_warp(count, self._crop_hw, device)
        grid = points_xy * (2 / self._canvas_xy) - 1
        planes = self._planes[chosen].float()
        images = F.grid_sample(planes[:, :1], grid, align_corners=False) / 255
        labels = (F.grid_sample(planes[:, 1:], grid, "nearest", align_corners=False).long() - 1) & 255
        return Batch(images, labels[:, 0], labels[:, 1])


def _anchors_xy(example: Example, crop_hw: tuple[int, int], random: np.random.Generator) -> Floats:
    """Centres for crops. Most lie near tissue, each class alike, since most of a scan is empty."""
    shape, crop = np.array(example.dense.shape), np.array(crop_hw)
    anchors = random.random((_ANCHORS, 2)) * shape
    tissues = tissues_in(example.dense)
    for n, class_id in enumerate(tissues):
        near = anchors[n : _ANCHORS_ON_TISSUE : len(tissues)]
        pixels = random.choice(np.flatnonzero(example.dense == class_id), len(near))
        near[:] = (
            np.column_stack(np.divmod(pixels, shape[1])) + random.uniform(-0.25, 0.25, near.shape) * crop
        )
    margin = np.minimum(0.4 * crop, shape / 2)
    return np.ascontiguousarray(np.clip(anchors, margin, shape - margin)[:, ::-1], np.float32)
