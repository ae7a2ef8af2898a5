"""The square of a photograph that the networks see, and the way back from it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Floats, Pixels
from oculoop.formats.images import white_level
from oculoop.grading.disc import CROP_RADIUS, find_disc, to_rgb
from oculoop.learning.multistream.settings import ScreenerSettings

_HEAT_MAP_SIDE = 256


@dataclass(frozen=True)
class View:
    rgb: NDArray[np.uint8]
    """(side, side, 3)."""
    left: int
    top: int
    across_px: int
    photo_shape: tuple[int, int]

    def onto_photo(self, values: Floats) -> Floats:
        """Spread a map of the view over a small copy of the whole photograph, with 0 outside the view."""
        scale = _HEAT_MAP_SIDE / max(self.photo_shape)
        height, width = (max(1, round(side * scale)) for side in self.photo_shape)
        zoom = self.across_px * scale / len(values)
        shift = np.array([[self.left], [self.top]]) * scale + (zoom - 1) / 2
        spread = cv2.warpAffine(
            values, np.hstack([zoom * np.eye(2), shift]), (width, height), flags=cv2.INTER_CUBIC
        )
        return np.asarray(spread.clip(0, None) / max(spread.max(), 1e-12), np.float32)


def view_of(pixels: Pixels, settings: ScreenerSettings) -> View:
    """The disc with its surround, at the scale of a disc crop, so that crops and whole photographs agree."""
    height, width = pixels.shape[:2]
    if settings.as_published:
        x, y, across = (width - 1) / 2, (height - 1) / 2, min(height, width)
    else:
        disc = find_disc(pixels)
        x, y, across = disc.x, disc.y, max(1, round(disc.radius_px / CROP_RADIUS))
    left, top = round(x - (across - 1) / 2), round(y - (across - 1) / 2)
    square = pixels.take(range(top, top + across), 0, mode="clip").take(
        range(left, left + across), 1, mode="clip"
    )
    rgb = np.rint(255 * to_rgb(square, settings.side_px, white_level(pixels))).clip(0, 255).astype(np.uint8)
    return View(rgb, left, top, across, (height, width))
