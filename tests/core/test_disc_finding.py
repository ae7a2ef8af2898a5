"""Finding the disc in phantom photographs, and the view that the networks get of it."""

from functools import cache

import numpy as np
import pytest

from oculoop.grading.disc import find_disc
from oculoop.learning.multistream.settings import PRESETS
from oculoop.learning.multistream.views import view_of
from oculoop.synthetic.photos import make_photo

photo_of = cache(lambda seed: make_photo(seed, (256, 340)))


def whitened(pixels):
    return np.where(pixels.max(axis=2, keepdims=True) < 40, 255, pixels).astype(np.uint8)


@pytest.mark.parametrize(
    "change",
    [np.copy, whitened, lambda p: p // 3, lambda p: p[..., 1].copy(), lambda p: p.astype(np.uint16) * 257],
    ids=["plain", "white surround", "dark", "red-free", "16 bits"],
)
def test_the_disc_is_found(change):
    for photo in map(photo_of, range(4)):
        found, true = find_disc(change(photo.pixels)), photo.disc
        assert np.hypot(found.x - true.x, found.y - true.y) < 0.35 * true.radius_px
        assert found.radius_px == pytest.approx(true.radius_px, rel=0.25)


def test_a_crop_is_taken_whole_and_looks_like_the_view_of_its_photograph():
    pixels = photo_of(0).pixels
    whole = view_of(pixels, PRESETS["quick"])
    crop = pixels[whole.top : whole.top + whole.across_px, whole.left : whole.left + whole.across_px]
    view = view_of(crop, PRESETS["quick"])
    assert (view.left, view.top, view.across_px) == (0, 0, whole.across_px)
    assert np.array_equal(view.rgb, whole.rgb)


def test_the_paper_takes_the_centre_square():
    view = view_of(photo_of(0).pixels, PRESETS["paper"])
    assert (view.left, view.top, view.across_px, view.rgb.shape) == (42, 0, 256, (299, 299, 3))


@pytest.mark.parametrize("shape", [(1, 1), (2, 900, 3), (300, 400, 3)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_picture_of_nothing_still_has_a_view(shape, level):
    view = view_of(np.full(shape, level, np.uint8), PRESETS["tiny"])
    assert view.rgb.shape == (96, 96, 3)
    assert (view.rgb == level).all()


def test_a_map_of_the_view_lands_on_the_same_place_in_the_photograph():
    view, spot = view_of(photo_of(1).pixels, PRESETS["quick"]), np.zeros((16, 16), np.float32)
    spot[3, 12] = 5
    heat = view.onto_photo(spot)
    y, x = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) * 340 / 256
    assert (heat.shape, heat.max(), heat.min()) == ((193, 256), 1, 0)
    assert x == pytest.approx(view.left + view.across_px * 12.5 / 16, abs=1)
    assert y == pytest.approx(view.top + view.across_px * 3.5 / 16, abs=1)
