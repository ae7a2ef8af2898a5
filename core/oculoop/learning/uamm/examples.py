"""Scans and their labels at a network's size. This module does not load torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import BACKGROUND, UNLABELLED, Floats, Labels
from oculoop.learning.uamm.settings import Architecture

_STRIDE = 16
_LONGEST_ASPECT = 3.0
_BACKGROUND_MARGIN_PX = 5
_BACKGROUND_LATTICE_PX = 6


@dataclass(frozen=True)
class Example:
    image: NDArray[np.uint8]
    dense: Labels
    """The full mask or, on a scribbled scan, the scribbles' fill."""
    scribbles: Labels | None = None
    """None if `dense` is a full mask."""


def network_shape(scan_hw: tuple[int, ...], architecture: Architecture) -> tuple[int, int]:
    if not architecture.keep_aspect:
        return architecture.size_hw
    side = math.sqrt(math.prod(architecture.size_hw))
    stretch = math.sqrt(min(max(scan_hw[1] / scan_hw[0], 1 / _LONGEST_ASPECT), _LONGEST_ASPECT))
    return round(side / stretch / _STRIDE) * _STRIDE, round(side * stretch / _STRIDE) * _STRIDE


def network_image(grey: Floats, architecture: Architecture) -> NDArray[np.uint8]:
    """The scan at the network's size, with its own range stretched so that devices and depths look alike."""
    small = _resized(grey, network_shape(grey.shape, architecture))
    black, white = np.percentile(small, [1, 99.8])
    return np.asarray(np.round(np.clip((small - black) / max(white - black, 1e-6), 0, 1) * 255), np.uint8)


def make_example(
    grey: Floats, dense: Labels, scribbles: Labels | None, architecture: Architecture
) -> Example:
    image = network_image(grey, architecture)
    small_dense = cv2.resize(dense, image.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT).astype(np.uint8)
    return Example(image, small_dense, None if scribbles is None else _shrunk_strokes(scribbles, image.shape))


def tissues_in(labels: Labels) -> set[int]:
    return set(np.flatnonzero(np.bincount(labels.ravel())).tolist()) - {BACKGROUND, UNLABELLED}


def with_background(examples: Sequence[Example]) -> list[Example]:
    """Settle what counts as background on the scribbled scans.

    Where none was drawn it is derived, away from the tissue. But a fill that lacks a class which most scans
    have may just be unfinished, so what it calls background is left unlabelled.
    """
    tissues = [tissues_in(example.dense) for example in examples]
    usual = {c for c in set().union(*tissues) if 2 * sum(c in found for found in tissues) >= len(tissues)}
    any_whole = any(found >= usual for found in tissues)
    settled = []
    for example, found in zip(examples, tissues, strict=True):
        if example.scribbles is None:
            settled.append(example)
        elif any_whole and not found >= usual:
            settled.append(
                replace(
                    example, dense=np.where(example.dense == BACKGROUND, example.scribbles, example.dense)
                )
            )
        else:
            settled.append(replace(example, scribbles=_derive_background(example.scribbles, example.dense)))
    return settled


def _derive_background(scribbles: Labels, fill: Labels) -> Labels:
    if (scribbles == BACKGROUND).any():
        return scribbles
    away = cv2.distanceTransform((fill == BACKGROUND).view(np.uint8), cv2.DIST_L2, 3) > _BACKGROUND_MARGIN_PX
    # Only dots of it, or background would outweigh the strokes a hundred to one.
    dots = np.zeros_like(away)
    dots[::_BACKGROUND_LATTICE_PX, ::_BACKGROUND_LATTICE_PX] = True
    return np.where(away & dots & (scribbles == UNLABELLED), np.uint8(BACKGROUND), scribbles)


def _shrunk_strokes(scribbles: Labels, shape: tuple[int, ...]) -> Labels:
    """By each class's cover, since picking the nearest pixel would lose a thin stroke."""
    small = np.full(shape, UNLABELLED, np.uint8)
    most = np.full(shape, 0.4 * min(1, shape[0] / scribbles.shape[0], shape[1] / scribbles.shape[1]))
    for class_id in np.unique(scribbles[scribbles != UNLABELLED]):
        cover = _resized((scribbles == class_id).astype(np.float32), shape)
        small[cover > most] = class_id
        most = np.maximum(most, cover)
    return small


def _resized(plane: Floats, shape: tuple[int, ...]) -> Floats:
    shrinking = shape[0] < plane.shape[0] or shape[1] < plane.shape[1]
    how = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(plane, (shape[1], shape[0]), interpolation=how), np.float32)
