"""Finding the optic disc, in a whole fundus photograph or in a crop around the disc."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Floats, Pixels
from oculoop.formats.images import white_level

CROP_RADIUS = 0.3
"""The disc's radius in a disc crop, as a share of the crop's side."""

_WORK_SIDE = 256
# The disc's radius as a share of the field's width, for cameras of about 50 down to 25 degrees.
_RADIUS_RANGE = 0.052, 0.125
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)


@dataclass(frozen=True)
class Disc:
    """A circle in original pixels."""

    x: float
    y: float
    radius_px: float


def to_rgb(pixels: Pixels, longer_side: int, white: int) -> Floats:
    """(h, w, 3), resized to that longer side, with 1 for white."""
    height, width = pixels.shape[:2]
    scale = longer_side / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    rgb = resized if resized.ndim == 3 else np.dstack([resized] * 3)
    return np.asarray(rgb / np.float32(white), np.float32)


def find_disc(pixels: Pixels) -> Disc:
    """The likeliest disc. A square picture without a camera's round field is a crop centred on its disc."""
    rgb = to_rgb(pixels, _WORK_SIDE, white_level(pixels))
    field = _field_of_view(rgb)
    left, top, width, height = cv2.boundingRect(field)
    is_crop = field.sum() > 0.9 * width * height and max(width, height) < 1.25 * min(width, height)
    if is_crop or min(width, height) < _WORK_SIDE / 8:
        x, y, radius = left + (width - 1) / 2, top + (height - 1) / 2, CROP_RADIUS * min(width, height)
    else:
        radii = np.arange(_RADIUS_RANGE[0] * max(width, height), _RADIUS_RANGE[1] * max(width, height), 0.5)
        brightness = np.log(_filled(rgb[..., 0] + rgb[..., 1], field) + 0.05 * rgb.max() + 1e-6)
        tissue = np.asarray(cv2.morphologyEx(brightness, cv2.MORPH_CLOSE, _round(radii[0] / 3)), np.float32)
        x, y = _brightest_spot(tissue, tissue - brightness, field, radii)
        x, y, radius = _best_circle(tissue, x, y, radii)
    scale = max(pixels.shape[:2]) / _WORK_SIDE
    return Disc((x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5, radius * scale)


def _round(radius: float) -> NDArray[np.uint8]:
    side = 2 * round(radius) + 1
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)), np.uint8)


def _field_of_view(rgb: Floats) -> NDArray[np.uint8]:
    """1 on the retina, 0 on the black or white surround and on any text printed there."""
    level = rgb.max(axis=2)
    lit = (level > 0.07 * np.percentile(level, 99)) & (rgb.min(axis=2) < 0.97)
    solid = cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, _round(3))
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return np.ones(level.shape, np.uint8)
    field = np.zeros(level.shape, np.uint8)
    cv2.fillPoly(field, [max(outlines, key=cv2.contourArea)], 1)
    return field


def _filled(channel: Floats, field: NDArray[np.uint8]) -> Floats:
    """The retina continued over the surround, so that the field's edge is no feature."""
    inside = cv2.erode(field, _round(2)).astype(np.float32)
    nearby = _spread(channel * inside) / np.maximum(_spread(inside), 1e-6)
    return np.where(inside > 0, channel, np.maximum(nearby, 0)).astype(np.float32)


def _spread(values: Floats) -> Floats:
    return np.asarray(cv2.blur(values, (21, 21)) + 0.01 * cv2.blur(values, (101, 101)), np.float32)


def _brightest_spot(
    tissue: Floats, vessels: Floats, field: NDArray[np.uint8], radii: NDArray[np.floating]
) -> tuple[int, int]:
    """The disc outshines its surround on all sides, unlike a flare, and has vessels, unlike an exudate."""
    smooth = cv2.GaussianBlur(tissue, (0, 0), radii[0] / 2)
    reach = round(radii[-1])
    padded = np.pad(smooth, reach, mode="edge")
    height, width = smooth.shape
    offsets = np.rint(reach * (1 + np.stack([np.cos(_ANGLES[::4]), np.sin(_ANGLES[::4])], 1))).astype(int)
    around = np.sort([padded[dy : dy + height, dx : dx + width] for dx, dy in offsets], axis=0)
    contrast = np.maximum(smooth - around[-3:].mean(axis=0), 0)
    score = contrast * cv2.GaussianBlur(vessels * cv2.erode(field, _round(6)), (0, 0), radii[0]) * field
    y, x = np.unravel_index(score.argmax(), score.shape) if score.any() else (height // 2, width // 2)
    return int(x), int(y)


def _best_circle(tissue: Floats, x: int, y: int, radii: NDArray[np.floating]) -> tuple[float, float, float]:
    """The circle near (x, y) across which the brightness falls most steadily."""
    smooth = cv2.GaussianBlur(tissue, (0, 0), 1.0)
    steps = np.arange(-round(radii[0] * 0.8), round(radii[0] * 0.8) + 1)
    centres_x, centres_y = (axis.ravel() for axis in np.meshgrid(x + steps, y + steps))
    maps = [
        (centres[:, None] + np.outer(radii, along(_ANGLES)).ravel()).astype(np.float32)
        for centres, along in ((centres_x, np.cos), (centres_y, np.sin))
    ]
    rings = cv2.remap(smooth, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    rings = rings.reshape(len(centres_x), len(radii), len(_ANGLES))
    fall = rings[:, :-4] - rings[:, 4:]
    # The root favours an edge that goes all the way round over the cup's strong but partial one.
    score = (np.sign(fall) * np.sqrt(np.abs(fall))).mean(axis=2) * np.sqrt(radii[2:-2])
    centre, ring = np.unravel_index(score.argmax(), score.shape)
    return float(centres_x[centre]), float(centres_y[centre]), float(radii[ring + 2])
