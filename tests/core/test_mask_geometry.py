"""Strokes, mask tools, metrics and the way from probabilities to a full-size mask."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.arrays import UNLABELLED
from oculoop.segmentation.mask_tools import fill_polygon, flood_fill
from oculoop.segmentation.metrics import boundary_distance, class_dice, dice
from oculoop.segmentation.refine import Refiner, full_mask
from oculoop.segmentation.resampling import blurred, resized
from oculoop.segmentation.strokes import Stroke, paint, rasterise

POINTS = st.lists(st.tuples(st.floats(-30, 90), st.floats(-30, 70)), min_size=1, max_size=5).map(tuple)


def probabilities_of(mask, shape, classes=3):
    return np.stack([resized((mask == k).astype(np.float32), shape) for k in range(classes)])


@pytest.mark.parametrize(("radius", "width"), [(0.5, 1), (1, 3), (4.5, 9)])
def test_a_stroke_is_as_wide_as_its_brush_and_centred_on_its_points(radius, width):
    rows = np.flatnonzero(rasterise([Stroke(1, ((10, 20.4), (50, 19.6)), radius)], (40, 60))[:, 30] == 1)
    assert (len(rows), rows.mean()) == (width, 20)


def test_a_click_with_the_finest_brush_marks_one_pixel():
    assert np.argwhere(rasterise([Stroke(0, ((7, 3),), 0.5)], (40, 60)) == 0).tolist() == [[3, 7]]


def test_later_strokes_cover_earlier_ones_and_the_eraser_unlabels():
    strokes = [Stroke(k, ((start, 0), (5, 0)), 0.5) for k, start in ((1, 0), (2, 2), (UNLABELLED, 4))]
    assert rasterise(strokes, (1, 6)).tolist() == [[1, 1, 2, 2, 255, 255]]


@given(POINTS, st.floats(0.5, 20), st.booleans())
def test_nothing_changes_outside_the_box_that_is_repainted(points, radius, polygon):
    mask = np.zeros((40, 60), np.uint8)
    box = fill_polygon(mask, points, 1) if polygon else paint(mask, Stroke(1, points, radius))
    assert mask[box].sum() == mask.sum()


def test_a_polygon_includes_its_outline():
    mask = np.zeros((40, 60), np.uint8)
    box = fill_polygon(mask, ((10, 5), (30, 5), (30, 15), (10, 15)), 2)
    assert box == (slice(5, 16), slice(10, 31)) and np.count_nonzero(mask == 2) == 11 * 21


def test_a_thin_diagonal_holds_a_fill_and_a_click_off_the_scan_does_nothing():
    mask = np.eye(8, dtype=np.uint8)
    assert mask[flood_fill(mask, (-1, 3), 2)].size == 0
    assert flood_fill(mask, (6, 1), 2) == (slice(0, 7), slice(1, 8))
    assert np.array_equal(mask, np.eye(8) + 2 * np.triu(np.ones((8, 8)), 1))


def test_dice_is_by_class_and_an_invented_class_counts_against_it():
    truth = np.array([[1, 1, 1, 1, 0, 0]], np.uint8)
    mask = np.array([[1, 1, 0, 0, 0, 3]], np.uint8)
    assert class_dice(mask, truth) == {1: pytest.approx(2 / 3), 3: 0}
    assert dice(mask, truth) == pytest.approx(1 / 3)
    assert dice(mask, truth, [1]) == pytest.approx(2 / 3)
    assert dice(0 * mask, 0 * truth) == 1


def test_boundary_distance_is_the_mean_over_both_outlines():
    truth, mask = np.zeros((2, 40, 30), np.uint8)
    truth[10:20], mask[12:24] = 1, 1
    assert boundary_distance(mask, truth) == pytest.approx(3)
    assert np.isnan(boundary_distance(0 * mask, truth))


def test_an_off_centre_shape_returns_to_its_pixels_through_a_grid_of_another_aspect():
    mask = np.zeros((300, 500), np.uint8)
    mask[41:120, 333:471], mask[203:260, 27:150] = 1, 2
    restored = full_mask(np.zeros(mask.shape, np.float32), probabilities_of(mask, (64, 64)))
    assert dice(restored, mask) > 0.985
    for k in (1, 2):
        assert np.argwhere(restored == k).mean(0) == pytest.approx(np.argwhere(mask == k).mean(0), abs=0.6)


def test_a_coarse_outline_moves_onto_the_edge_in_the_scan():
    y, x = np.ogrid[:256, :256]
    truth = (y > 128 + 5 * np.sin(x / 3)).astype(np.uint8)
    coarse = probabilities_of(truth, (24, 24), 2)
    greys = blurred(truth, 1), np.zeros_like(truth, np.float32)
    guided, blind = (Refiner(grey, (24, 24)).mask(coarse, (0, 1)) for grey in greys)
    assert np.count_nonzero(guided != truth) < np.count_nonzero(blind != truth) / 3


def test_specks_and_pinholes_go_but_a_second_iris_and_a_tiny_class_stay():
    clean = np.zeros((60, 100), np.uint8)
    clean[5:25, 5:45] = clean[5:20, 60:90] = 1
    clean[40:55, 10:30] = 2
    clean[50:53, 90:93] = 3
    noisy = clean.copy()
    noisy[35:37, 60:62], noisy[45:47, 15:17] = 1, 1
    probabilities = probabilities_of(noisy, clean.shape, 4) + probabilities_of(clean, clean.shape, 4) / 4
    assert np.array_equal(full_mask(np.zeros(clean.shape, np.float32), probabilities), clean)
