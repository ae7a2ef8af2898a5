"""The geometry of a simulated anterior segment, and its true measurements.

Lengths are millimetres in the eye's own frame: `u` runs outwards from the axis, and `z` runs into the
eye from the line between the scleral spurs. Each surface is a depth `z` for every `u` of RADII_MM.
"""

from dataclasses import dataclass

import numpy as np

from oculoop.arrays import Doubles

STEP_MM = 0.002
RADII_MM: Doubles = np.arange(0, 11, STEP_MM, dtype=np.float64)
_LENS_RADIUS_MM = 10.0


@dataclass(frozen=True)
class HalfEye:
    """The surfaces on one side of the axis. Where there is no iris, its back is not behind its front."""

    cornea_front: Doubles
    wall: Doubles
    iris_front: Doubles
    iris_back: Doubles
    aod500_mm: float


@dataclass(frozen=True)
class Anatomy:
    left: HalfEye
    right: HalfEye
    lens_front: Doubles
    spur_mm: float
    """The distance of each spur from the axis."""


def make_anatomy(patient: np.random.Generator, scan: np.random.Generator) -> Anatomy:
    """`patient` draws what an eye keeps from scan to scan; `scan` draws the pupil and the meridian."""
    opening_mm = patient.uniform(-0.1, 0.65)
    spur_mm = patient.uniform(5.6, 5.95)
    height_mm = patient.uniform(2.85, 3.15) + 0.3 * opening_mm
    # A lens that bulges forwards is what narrows most angles.
    vault_mm = 0.85 - 1.1 * opening_mm + patient.normal(0, 0.08)
    cornea_front = _cornea_front(spur_mm, height_mm + patient.normal(0.54, 0.03), patient.uniform(1.15, 1.4))
    wall = _wall(spur_mm, height_mm)
    lens_front = RADII_MM**2 / (2 * _LENS_RADIUS_MM) - vault_mm
    pupil_mm = patient.uniform(1.5, 2.4) + scan.uniform(-0.3, 0.3)
    thickness_mm = patient.uniform(0.42, 0.58)

    def half() -> HalfEye:
        gap_mm = opening_mm + scan.normal(0, 0.04)
        front, back = _iris(wall, lens_front, spur_mm, pupil_mm, gap_mm, thickness_mm, scan)
        return HalfEye(cornea_front, wall, front, back, _aod500_mm(wall, front, spur_mm))

    return Anatomy(half(), half(), lens_front, spur_mm)


def _cornea_front(spur_mm: float, apex_mm: float, limbus_mm: float) -> Doubles:
    slope = np.interp(RADII_MM / spur_mm, [0, 0.5, 0.85, 1.0, 1.2], [0, 0.4, 0.8, 0.8, 0.62])
    sag = np.cumsum(slope)
    return np.asarray(sag * (apex_mm - limbus_mm) / np.interp(spur_mm, RADII_MM, sag) - apex_mm)


def _wall(spur_mm: float, height_mm: float) -> Doubles:
    """An aspheric dome up to the spur, where it turns into the flatter sclera."""
    r, beyond = RADII_MM / spur_mm, np.maximum(RADII_MM - spur_mm, 0)
    dome = height_mm * (0.88 * r**2 + 0.12 * r**4 - 1)
    return np.where(r < 1, dome, 0.55 * beyond + 0.12 * (1 - np.exp(-beyond / 0.4)))


def _iris(
    wall: Doubles,
    lens_front: Doubles,
    spur_mm: float,
    pupil_mm: float,
    gap_mm: float,
    thickness_mm: float,
    scan: np.random.Generator,
) -> tuple[Doubles, Doubles]:
    """An iris that bows so as to pass `gap_mm` from the wall at 500 um. A negative gap presses it flat."""
    root_mm = spur_mm + 0.08 + 0.2 * max(gap_mm, 0) + scan.uniform(0, 0.06)
    inwards = np.maximum(root_mm - RADII_MM, 0)
    along = np.minimum(inwards / (root_mm - pupil_mm), 1)
    root_z, tip_z = np.interp(root_mm, RADII_MM, wall), np.interp(pupil_mm, RADII_MM, lens_front) - 0.4
    chord = root_z + (tip_z - root_z) * along
    bow = inwards * np.exp(-inwards / 1.3) * (1 - along)
    start, normal = _aod500_ray(wall, spur_mm)
    u, z = start + gap_mm * normal
    smooth = chord + bow * (z - np.interp(u, RADII_MM, chord)) / np.interp(u, RADII_MM, bow)

    waves = np.sin(np.outer(inwards, scan.uniform(3, 16, 5)) + scan.uniform(0, 2 * np.pi, 5))
    crypts = 0.018 * waves.sum(axis=1) * np.minimum(inwards / 1.2, 1)
    half = thickness_mm * np.interp(along, [0, 0.25, 0.7, 1], [0.38, 0.46, 0.55, 0.4])
    rounded = np.sqrt(1 - np.clip((along - 0.88) / 0.12, 0, 1) ** 2)
    front = smooth + half - (half - crypts) * rounded
    back = np.minimum(smooth + half + half * rounded, np.maximum(lens_front, front + 0.3 * rounded))
    return np.maximum(front, wall), np.where(along < 1, back, front)


def _aod500_ray(wall: Doubles, spur_mm: float) -> tuple[Doubles, Doubles]:
    """The wall's point 500 um in front of the spur, and its normal into the chamber."""
    from_spur = np.hypot(RADII_MM - spur_mm, wall)[spur_mm > RADII_MM]
    u = np.interp(-0.5, -from_spur, RADII_MM[: len(from_spur)])
    slope = np.interp(u, RADII_MM, np.gradient(wall, STEP_MM))
    return np.array([u, np.interp(u, RADII_MM, wall)]), np.array([-slope, 1]) / np.hypot(slope, 1)


def _aod500_mm(wall: Doubles, iris_front: Doubles, spur_mm: float) -> float:
    start, normal = _aod500_ray(wall, spur_mm)
    steps = np.arange(0, 2, 0.0005)
    u, z = (start + np.outer(steps, normal)).T
    return float(steps[np.argmax(z >= np.interp(u, RADII_MM, iris_front) - 1e-6)])
