"""Labels stay on their pixels: into the network's size, through the random warps, and back."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from oculoop.arrays import BACKGROUND, UNLABELLED
from oculoop.learning.device import CPU
from oculoop.learning.uamm.batches import Pool
from oculoop.learning.uamm.examples import Example, make_example, with_background
from oculoop.learning.uamm.settings import Architecture
from oculoop.segmentation.metrics import class_dice
from oculoop.segmentation.refine import full_mask

sides = st.integers(150, 400)


def two_ellipses(height, width, x=0.5, y=0.5):
    """Discs in a square field, seen with pixels that are not square. No flip or turn maps it to itself."""
    rows, columns = (np.mgrid[:height, :width] + 0.5) / np.array([height, width])[:, None, None]
    mask = (np.hypot(columns - 0.2 - 0.1 * x, rows - 0.2 - 0.1 * y) < 0.17).astype(np.uint8)
    mask[np.hypot(columns - 0.75, rows - 0.6) < 0.2] = 2
    return mask.astype(np.float32) / 2, mask


@given(sides, sides, st.floats(0, 1), st.floats(0, 1), st.booleans())
def test_a_mask_comes_back_from_the_networks_size_where_it_was(height, width, x, y, keep_aspect):
    grey, truth = two_ellipses(height, width, x, y)
    small = make_example(grey, truth, None, Architecture(size_hw=(48, 80), keep_aspect=keep_aspect))
    assert (np.round(small.image / 127.5) == small.dense).mean() > 0.95
    mask = full_mask(grey, np.stack([small.dense == k for k in range(3)]).astype(np.float32))
    assert min(class_dice(mask, truth).values()) > 0.93
    for class_id in (1, 2):
        shift = np.argwhere(mask == class_id).mean(0) - np.argwhere(truth == class_id).mean(0)
        # Taking a pixel's corner for its centre would shift it by half of the network's pixel.
        assert (np.abs(shift) < 0.35 * np.divide(truth.shape, small.dense.shape)).all()


@given(st.integers(0, 499))
def test_a_stroke_one_pixel_wide_survives_shrinking(row):
    scribbles = np.full((500, 700), UNLABELLED, np.uint8)
    scribbles[row] = 2
    small = make_example(*two_ellipses(500, 700), scribbles, Architecture(size_hw=(64, 64))).scribbles
    rows = np.flatnonzero((small == 2).all(1))
    assert len(rows) and (np.abs(rows + 0.5 - (row + 0.5) * len(small) / 500) <= 1).all()


def test_random_crops_keep_labels_on_their_pixels_and_padding_unlabelled():
    torch.manual_seed(0)
    masks = [two_ellipses(*shape)[1] for shape in ((48, 96), (80, 40))]
    examples = [Example(60 + 60 * m, m, np.where(m == 2, m, np.uint8(UNLABELLED))) for m in masks]
    batch = Pool(examples, (40, 64), CPU).draw(32)
    shown = (batch.images[:, 0] * 255 / 60).round() - 1
    for label in (0, 1, 2, UNLABELLED):
        expected = -1 if label == UNLABELLED else label
        assert (shown[batch.dense == label] == expected).float().mean() > 0.9
    assert torch.equal(batch.scribbles, torch.where(batch.dense == 2, 2, UNLABELLED))


def test_background_is_derived_away_from_tissue_but_not_where_a_tissue_may_be_undrawn():
    _, whole = two_ellipses(64, 96)
    unfinished = np.where(whole == 1, whole, np.uint8(BACKGROUND))
    examples = [Example(m, m, np.where(m > 0, m, np.uint8(UNLABELLED))) for m in (whole, whole, unfinished)]
    finished, _, open_ended = with_background(examples)
    derived = finished.scribbles == BACKGROUND
    assert derived.any() and not whole[derived].any()
    assert (open_ended.scribbles[whole == 2] == UNLABELLED).all()
    assert (open_ended.dense[whole == 2] == UNLABELLED).all()
