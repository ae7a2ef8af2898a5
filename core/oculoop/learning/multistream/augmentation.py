"""Random changes that leave a photograph's grade as it is, made on the training device."""

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample


def augment(images: Tensor) -> Tensor:
    """Mirror, tilt, shift, zoom and recolour (B, 3, side, side) images in [0, 1].

    Never upside down, stretched or turned far: graders judge the vertical cup/disc ratio and the lower rim.
    """

    def spread(reach: float, *shape: int) -> Tensor:
        return reach * (2 * torch.rand(len(images), *shape, device=images.device) - 1)

    angle, zoom, mirror = spread(0.25), spread(0.15).exp(), spread(1).sign()
    cos, sin = zoom * angle.cos(), zoom * angle.sin()
    matrix = torch.stack([mirror * cos, -sin, spread(0.1), mirror * sin, cos, spread(0.1)], 1).view(-1, 2, 3)
    grid = affine_grid(matrix, list(images.shape), align_corners=False)
    moved = grid_sample(images, grid, padding_mode="reflection", align_corners=False)  # MPS has no "border".
    gain = (spread(0.3, 1, 1, 1) + spread(0.12, 3, 1, 1)).exp()
    recoloured = (gain * moved ** spread(0.25, 1, 1, 1).exp()).clamp(0, 1)
    return recoloured.contiguous(memory_format=torch.channels_last)
