"""Simulated AS-OCT scans whose mask, landmarks and angle opening are known exactly."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles, Floats, Labels
from oculoop.synthetic.scan_anatomy import RADII_MM, STEP_MM, Anatomy, make_anatomy

WIDTH_MM, DEPTH_MM = 16.0, 8.0
CORNEA, IRIS = 1, 2

Point = tuple[float, float]


@dataclass(frozen=True)
class SyntheticScan:
    pixels: NDArray[np.uint8]
    mask: Labels
    """1 is cornea with sclera, 2 is iris."""
    spacing_um: Point
    """Across, then in depth."""
    spurs_xy: tuple[Point, Point]
    """Image-left, then image-right, as is `aod500_mm`."""
    lens_xy: Point
    aod500_mm: tuple[float, float]


def make_scan(
    seed: int, shape: tuple[int, int] = (128, 256), *, patient: int | None = None, hard: bool = False
) -> SyntheticScan:
    """A scan of 16 by 8 mm in `shape` (rows, columns) pixels.

    Scans with the same `patient` show the same eye. A `hard` scan is dim, noisy and more tilted, with a
    cloudy lens and an eyelid over one angle.
    """
    scan = np.random.default_rng([seed, 0])
    anatomy = make_anatomy(np.random.default_rng([seed if patient is None else patient, 1]), scan)
    tilt = np.radians(scan.choice([-1, 1]) * scan.uniform(6, 10) if hard else scan.uniform(-4, 4))
    centre_mm = np.array([WIDTH_MM / 2 + scan.uniform(-0.4, 0.4), scan.uniform(4.5, 5.2)])
    spacing_mm = np.array([WIDTH_MM / shape[1], DEPTH_MM / shape[0]])
    cos, sin = float(np.cos(tilt)), float(np.sin(tilt))

    def to_pixels(u: float, z: float) -> Point:
        x, y = (centre_mm + np.array([u * cos - z * sin, u * sin + z * cos])) / spacing_mm
        return float(x), float(y)

    x = (np.arange(shape[1]) * spacing_mm[0] - centre_mm[0]).astype(np.float32)
    y = (np.arange(shape[0]) * spacing_mm[1] - centre_mm[1]).astype(np.float32)[:, None]
    mask, echo, extinction = _tissues(anatomy, x * cos + y * sin, y * cos - x * sin, hard)
    _add_eyelids(echo, extinction, mask, x, y, scan, hard)
    signal = echo * np.exp(-np.cumsum(extinction, axis=0) * float(spacing_mm[1]))
    if hard or scan.random() < 0.7:
        signal += _central_reflex(mask, x, y, scan)
    return SyntheticScan(
        _marked(_speckled(signal, scan, hard)),
        mask,
        (float(spacing_mm[0] * 1000), float(spacing_mm[1] * 1000)),
        (to_pixels(-anatomy.spur_mm, 0), to_pixels(anatomy.spur_mm, 0)),
        to_pixels(0, anatomy.lens_front[0]),
        (anatomy.left.aod500_mm, anatomy.right.aod500_mm),
    )


def _tissues(anatomy: Anatomy, u: Floats, z: Floats, cloudy: bool) -> tuple[Labels, Floats, Floats]:
    """The mask, how brightly each pixel scatters, and how much light it takes per millimetre."""
    radius = np.abs(u)
    index = np.rint(radius / STEP_MM).astype(np.intp) + (u > 0) * len(RADII_MM)

    def behind(left: Doubles, right: Doubles) -> Floats:
        return np.asarray(z - np.concatenate([left, right], dtype=np.float32)[index])

    def fading(distance_mm: Floats, reach_mm: float) -> Floats:
        return np.asarray(np.exp(-np.minimum(np.abs(distance_mm) / reach_mm, 20)))

    left, right = anatomy.left, anatomy.right
    front, wall = behind(left.cornea_front, right.cornea_front), behind(left.wall, right.wall)
    iris_front, iris_back = behind(left.iris_front, right.iris_front), behind(left.iris_back, right.iris_back)
    lens = behind(anatomy.lens_front, anatomy.lens_front)
    cornea = (front >= 0) & (wall < 0)
    iris = (iris_front >= 0) & (iris_back < 0)
    # The opaque sclera reaches further in at the surface than at the spur.
    sclera = np.clip((radius - anatomy.spur_mm - 0.6 * wall + 0.45) / 0.7, 0, 1)
    ciliary = ~iris & (wall >= 0) & (iris_back >= 0) & (radius > anatomy.spur_mm - 0.5)
    in_lens = ~iris & ~ciliary & (lens >= 0) & (radius < 4.5)
    under_iris = (iris_back >= 0) & (iris_front > iris_back + 0.01)

    stroma = 0.36 + 0.2 * fading(radius, 1.5) + 0.25 * fading(front, 0.04) + 0.1 * fading(wall, 0.03)
    echo = cornea * (stroma + 0.45 * sclera)
    echo += iris * (0.7 + 0.3 * fading(iris_front, 0.12) + 0.55 * fading(iris_back, 0.06))
    echo += ciliary * 0.5 * fading(wall, 0.7) * np.clip((radius - anatomy.spur_mm + 0.5) / 0.6, 0, 1)
    echo += under_iris * 0.3 * fading(iris_back, 0.4)
    echo += in_lens * ((0.4 if cloudy else 0.12) * (1 - fading(lens, 0.3)) + 0.35 * fading(lens, 0.04))
    extinction = cornea * (0.04 + 0.42 * sclera) + iris * 0.9 + under_iris * 2.5 + in_lens * 0.25
    mask = (cornea * CORNEA + iris * IRIS).astype(np.uint8)
    return mask, echo.astype(np.float32), extinction.astype(np.float32)


def _add_eyelids(
    echo: Floats,
    extinction: Floats,
    mask: Labels,
    x: Floats,
    y: Floats,
    scan: np.random.Generator,
    hard: bool,
) -> None:
    """Lay a lid on the eye at neither, either or both edges. It shades what lies under it."""
    above = y[np.argmax(mask == CORNEA, axis=0), 0] - y
    lowered = scan.choice([-1, 1])
    for side in (-1, 1):
        covers_angle = hard and side == lowered
        if covers_angle or scan.random() < 0.2:
            margin_mm = scan.uniform(5.0, 5.8) if covers_angle else scan.uniform(6.7, 7.3)
            thickness = 1.1 * np.sqrt(1 - np.exp(-np.maximum(side * x - margin_mm, 0) / 0.7))
            lid = (above > 0.06) & (above < thickness)
            echo[lid], extinction[lid] = 0.85, 1.0


def _central_reflex(mask: Labels, x: Floats, y: Floats, scan: np.random.Generator) -> Floats:
    """The saturated streak through the point where the beam meets the cornea squarely."""
    row, column = np.divmod(np.argmax(mask == CORNEA), mask.shape[1])
    apex_mm = x[column : column + np.count_nonzero(mask[row] == CORNEA)].mean()
    across = np.exp(-np.minimum(((x - apex_mm) / scan.uniform(0.06, 0.16)) ** 2, 20))
    along = np.exp(-np.abs(y - y[row]) / scan.uniform(1, 5)) * scan.uniform(0.6, 1, y.shape)
    return np.asarray(scan.uniform(0.4, 1.1) * across * along, dtype=np.float32)


def _speckled(signal: Floats, scan: np.random.Generator, hard: bool) -> NDArray[np.uint8]:
    gain, noise = (0.6, 0.1) if hard else (scan.uniform(0.85, 1.1), scan.uniform(0.02, 0.06))
    grain = cv2.GaussianBlur(scan.standard_normal(signal.shape, dtype=np.float32), (0, 0), 0.7, sigmaY=0.5)
    floor = noise * scan.standard_exponential(signal.shape, dtype=np.float32)
    columns = np.asarray(scan.normal(1, 0.03, signal.shape[1]), np.float32)
    blurred = cv2.GaussianBlur(signal, (0, 0), max(0.5, signal.shape[1] / 1200))
    grey = gain * columns * blurred * np.exp(0.4 * grain) + floor
    return np.asarray(255 * np.clip(grey, 0, 1), dtype=np.uint8)


def _marked(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Write SYNTHETIC in a corner that no tissue reaches, so that no copy passes for a patient's scan."""
    height, width = pixels.shape
    size = max(min(width, 2 * height) / 1300, 0.28)
    corner = (width // 80 + 1, height // 40 + round(24 * size))
    cv2.putText(pixels, "SYNTHETIC", corner, cv2.FONT_HERSHEY_SIMPLEX, size, (200,), 1, cv2.LINE_AA)
    return pixels
