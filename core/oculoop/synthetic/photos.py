"""Phantom fundus photographs with a known disc and vertical cup/disc ratio."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Floats
from oculoop.grading.disc import Disc

Defect = Literal["quality", "location"]

_LARGEST_DRAWN_SIDE = 768  # Larger photographs are enlarged from this: a retina has no finer detail here.
_BLOOD_ABSORBS = np.array([0.24, 0.62, 0.55], np.float32)
_HAZE = np.array([0.62, 0.5, 0.36], np.float32)


@dataclass(frozen=True)
class SyntheticPhoto:
    pixels: NDArray[np.uint8]
    vcdr: float
    disc: Disc
    defect: Defect | None


def random_defect(seed: int) -> Defect | None:
    """About one photograph in twelve is ungradable."""
    draw = np.random.default_rng([seed, 1]).random()
    return "quality" if draw < 0.05 else "location" if draw < 0.08 else None


def make_photo(
    seed: int, size: int | tuple[int, int] = 512, vcdr: float | None = None, defect: Defect | None = None
) -> SyntheticPhoto:
    """`size` is the side, or (height, width). Without `vcdr`, about half the eyes are referable."""
    rng = np.random.default_rng(seed)
    usual_vcdr = rng.choice([0.48, 0.79, 0.93], p=[0.5, 0.27, 0.23])
    drawn_vcdr = float(np.clip(rng.normal(usual_vcdr, 0.25 * (1 - usual_vcdr)), 0.2, 0.96))
    vcdr = drawn_vcdr if vcdr is None else vcdr
    height, width = (size, size) if isinstance(size, int) else size
    side = min(height, width, _LARGEST_DRAWN_SIDE)

    # Positions are (x, y) in a square from 0 to 1 that holds the camera's field.
    temporal = rng.choice([-1.0, 1.0])
    offset = 0.46 if defect == "location" else rng.uniform(0.05, 0.2)
    centre = np.array([0.5 - temporal * offset, rng.normal(0.49, 0.02)])
    radius = rng.uniform(0.08, 0.1)
    retina = _retina(rng, side, centre, radius, temporal, vcdr)
    retina *= 1 - _vessels(rng, side, centre, radius, temporal)[..., None] * _BLOOD_ABSORBS
    if defect == "quality":
        haze = _HAZE * (0.75 + 0.15 * _noise(rng, side, 3))[..., None]
        retina = (0.3 * cv2.GaussianBlur(retina, (0, 0), side / 45) + 0.7 * haze).astype(np.float32)
    from_middle = _distance(side, np.array([0.5, 0.5]), 0.485, 0.485)
    exposure = (
        rng.uniform(0.85, 1.08) * (1 - 0.45 * from_middle**3) * np.clip((1 - from_middle) * side / 3, 0, 1)
    )
    grain = 1 + 0.012 * rng.standard_normal((side, side), np.float32)
    field = np.clip(retina * (255 * exposure * grain).astype(np.float32)[..., None], 0, 255).astype(np.uint8)

    across = min(height, width)
    left, top = (width - across) // 2, (height - across) // 2
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[top : top + across, left : left + across] = cv2.resize(field, (across, across))
    corner = max(1, across // 100), height - max(2, across // 60)
    cv2.putText(pixels, "SYNTHETIC", corner, 0, across / 1100, (170,) * 3, 1 + across // 900, cv2.LINE_AA)
    disc = Disc(float(left + centre[0] * across), float(top + centre[1] * across), radius * across)
    return SyntheticPhoto(pixels, vcdr, disc, defect)


def _noise(rng: np.random.Generator, side: int, cells: int) -> Floats:
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def _distance(side: int, centre: NDArray[np.float64], radius_x: float, radius_y: float) -> Floats:
    """1 on the ellipse, less inside it."""
    axis = np.arange(side) / side
    x, y = (((axis - c) / r).astype(np.float32) for c, r in zip(centre, (radius_x, radius_y), strict=True))
    return np.asarray(np.sqrt(x[None] ** 2 + y[:, None] ** 2))


def _retina(
    rng: np.random.Generator,
    side: int,
    centre: NDArray[np.float64],
    radius: float,
    temporal: float,
    vcdr: float,
) -> Floats:
    """The background, macula, disc and cup, as (side, side, 3) RGB."""
    colour = np.array([0.74, 0.32, 0.13]) * rng.uniform([0.85, 0.82, 0.6], [1.08, 1.2, 1.5])
    choroid = rng.uniform(0.005, 0.03) * _noise(rng, side, 70)
    macula = _distance(side, centre + np.array([temporal * 4.4 * radius, 0.3 * radius]), radius, radius)
    from_disc = _distance(side, centre, 0.94 * radius, radius)
    shade = 1 + 0.04 * _noise(rng, side, 5) + 0.015 * _noise(rng, side, 22) + choroid
    shade += 0.16 * np.exp(-from_disc / 2) - 0.25 * np.exp(-(macula**2)) - 0.15 * np.exp(-9 * macula**2)
    retina = (shade[..., None] * colour.astype(np.float32)).astype(np.float32)

    towards_macula = np.array([temporal * radius, 0])
    crescent = _distance(side, centre + rng.uniform(0.03, 0.16) * towards_macula, 0.94 * radius, radius)
    cup_centre = centre + 0.25 * (1 - vcdr) * towards_macula
    cup = _distance(side, cup_centre, rng.uniform(0.82, 0.92) * vcdr * radius, vcdr * radius)
    for distance, tint, softness in (
        (crescent, 0.85 * colour + [0, 0.06, 0.05], 0.14),
        (from_disc, np.array([0.95, 0.53, 0.27]) * rng.uniform(0.95, 1.04, 3), 0.1),
        (cup, np.array([1.0, 0.87, 0.6]) * rng.uniform(0.95, 1.02, 3), 0.14 / vcdr),
    ):
        near = distance < 1 + softness
        cover = np.clip(0.5 + (1 - distance[near]) / softness, 0, 1)[:, None]
        retina[near] += cover * (tint - retina[near])
    return np.asarray(retina)


def _vessels(
    rng: np.random.Generator, side: int, centre: NDArray[np.float64], radius: float, temporal: float
) -> Floats:
    """How much light the vessels take: branching walks, of which the temporal ones arch round the macula."""
    canvas = np.zeros((2 * side, 2 * side), np.uint8)
    origin = centre - np.array([0.2 * temporal * radius, 0])
    # Each walk is its start, heading from the temporal direction, turn per step, calibre and darkness.
    walks: list[tuple[NDArray[np.float64], float, float, float, float]] = [
        (origin, up * (heading + rng.normal(0, 0.08)), -up * turn, calibre, darkness)
        for up in (-1, 1)
        for heading, turn, calibre, darkness in (
            (1.7, 0.05, 0.012, 255),
            (1.35, 0.046, 0.008, 170),
            (2.1, -0.004, 0.0085, 235),
            (2.6, 0.0, 0.006, 160),
            (0.4, 0.01, 0.0028, 140),
        )
    ]
    while walks:
        point, heading, turn, calibre, darkness = walks.pop()
        for step, (wander, fork) in enumerate(zip(rng.normal(0, 0.11, 48), rng.random(48), strict=True)):
            heading += turn * (step < 34) + wander / 2
            ahead = point + 0.015 * np.array([temporal * np.cos(heading + wander), np.sin(heading + wander)])
            ends = [(int(x), int(y)) for x, y in np.rint(np.array([point, ahead]) * 2 * side)]
            thickness = calibre * 2 * side
            cv2.line(canvas, ends[0], ends[1], darkness * min(1, thickness / 3), max(1, round(thickness)))
            point, calibre = ahead, calibre * 0.978
            if calibre < 0.0016:
                break
            if step > 5 and fork < 0.1:
                walks.append((point, heading + rng.choice([-0.8, 0.8]), 0.0, 0.55 * calibre, 0.9 * darkness))
    drawn = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    return np.asarray(cv2.GaussianBlur(drawn, (0, 0), side / 600), np.float32)
