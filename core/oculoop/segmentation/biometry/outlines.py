"""The boundaries of cornea and iris, traced once per mask to a fraction of a pixel, in millimetres."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles, Labels
from oculoop.errors import OculoopError
from oculoop.segmentation.biometry.curves import Curve, Unmeasurable, area, nearest

Side = Literal["left", "right"]
Point = tuple[float, float]
SIDES: tuple[Side, Side] = ("left", "right")

ROOT_GAP_MM = 0.3
"""The iris root is dim, so masks often stop short of the wall. A wider gap is a broken mask."""
_SPECK_MM2 = 0.03
_SMOOTHING_PX = 2.0
_USUAL_WIDTH_MM = 16.0
_LONGEST_IRIS_MM = 7.0
_SMALLEST_PUPIL_MM = 0.8
_LOPSIDED = 1.5
"""One iris is further from the wall at its tip than at its root by at least this factor."""


@dataclass(frozen=True)
class Grid:
    """Where a scan's pixels lie."""

    shape: tuple[int, ...]
    pixel_mm: Point
    scaled: bool
    """If not, `pixel_mm` is a guess that sizes tolerances and never reaches a result."""

    @classmethod
    def of(cls, shape: tuple[int, ...], spacing_um: Point | None) -> "Grid":
        x_um, y_um = spacing_um or (1000 * _USUAL_WIDTH_MM / shape[1],) * 2
        return cls(shape, (x_um / 1000, y_um / 1000), spacing_um is not None)

    def to_mm(self, xy: Point) -> complex:
        return complex(xy[0] * self.pixel_mm[0], xy[1] * self.pixel_mm[1])

    def to_xy(self, point: complex) -> Point:
        return float(point.real / self.pixel_mm[0]), float(point.imag / self.pixel_mm[1])

    def at_edge(self, points: Curve) -> bool:
        x, y = points.real / self.pixel_mm[0], points.imag / self.pixel_mm[1]
        return bool(min(x.min(), y.min(), self.shape[1] - 1 - x.max(), self.shape[0] - 1 - y.max()) < 0)


@dataclass(frozen=True)
class Half:
    """One angle's boundaries. The right is mirrored, so that x always grows towards the pupil."""

    side: Side
    wall: Curve
    """The inner surface of sclera and cornea."""
    iris: Curve
    front: Curve
    """The front of the iris, from root to tip."""
    feet: NDArray[np.intp]
    """For each point of `front`, the nearest vertex of `wall`."""
    gaps_mm: Doubles
    """For each point of `front`, its distance from the wall."""
    flaw: str | None
    """Why the iris cannot be followed to the pupil."""

    def mirrored(self, point: complex) -> complex:
        """From the scan's frame to this one, or back."""
        return point if self.side == "left" else -point.conjugate()


@dataclass(frozen=True)
class Outlines:
    grid: Grid
    pixel_mm: float
    """The longer side of the traced mask's pixels: nothing finer can be told apart."""
    corneas: list[Curve]
    halves: dict[Side, Half | str]
    """Each side's boundaries, or why it has none."""

    def half(self, side: Side) -> Half:
        if isinstance(half := self.halves[side], str):
            raise Unmeasurable(half)
        return half

    def side_of(self, spur_xy: Point) -> Side:
        """Which angle a lone spur belongs to. In a scan of one angle, that is told by the way it opens."""
        spur = self.grid.to_mm(spur_xy)
        openings: dict[Side, int] = {}
        for half in self.halves.values():
            if isinstance(half, Half):
                local = half.mirrored(spur)
                near = abs(half.front[nearest(half.front, local)] - local) < 1
                if near and half.front[np.argmax(half.gaps_mm)].real > local.real:
                    # How much wall faces the iris across an open gap, on the pupil's side of the spur.
                    ahead = (half.front.real > local.real) & (half.gaps_mm > self.pixel_mm)
                    openings[half.side] = len(np.unique(half.feet[ahead]))
        if openings:
            return max(openings, key=openings.__getitem__)
        return "left" if spur_xy[0] < self.grid.shape[1] / 2 else "right"


def check_spacing(spacing_um: Point) -> None:
    if not all(0.5 <= um <= 1000 for um in spacing_um):
        raise OculoopError(
            f"A pixel of {spacing_um[0]:g} by {spacing_um[1]:g} µm cannot be right. Give its width and depth "
            "in micrometres: a 16 mm scan of 2000 columns has pixels 8 µm wide."
        )


def trace(mask: Labels, grid: Grid, classes: tuple[int, int] = (1, 2)) -> Outlines:
    """`classes` are the ids of cornea and iris. The mask covers the grid, at any resolution."""
    zoom = grid.shape[1] / mask.shape[1], grid.shape[0] / mask.shape[0]
    corneas, irises = (_pieces(mask == class_id, grid, zoom) for class_id in classes)
    pixel_mm = max(zoom[0] * grid.pixel_mm[0], zoom[1] * grid.pixel_mm[1])
    return Outlines(grid, pixel_mm, corneas, {side: _half(side, corneas, irises, grid) for side in SIDES})


def arc(outline: Curve, start: complex, end: complex) -> Curve:
    """Clockwise along an outline, from its furthest point in one direction to that in another."""
    first, last = (int(np.argmax((outline / direction).real)) for direction in (start, end))
    return np.roll(outline, -first)[: (last - first) % len(outline) + 1]


def _pieces(region: NDArray[np.bool_], grid: Grid, zoom: Point) -> list[Curve]:
    """Clockwise outlines, largest first, without holes or specks."""
    from scipy.ndimage import gaussian_filter1d

    pieces = []
    for contour in cv2.findContours(region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(contour) * np.prod(zoom) * np.prod(grid.pixel_mm) < _SPECK_MM2:
            continue
        centres = gaussian_filter1d(contour[::-1, 0] @ np.array([1, 1j]), _SMOOTHING_PX, mode="wrap")
        outwards = np.exp(1j * np.angle(np.roll(centres, -1) - np.roll(centres, 1))) * -1j
        # The centres of edge pixels lie on average this far inside the true boundary.
        edge = centres + outwards * np.maximum(abs(outwards.real), abs(outwards.imag)) / 2
        x, y = (edge.real + 0.5) * zoom[0] - 0.5, (edge.imag + 0.5) * zoom[1] - 0.5
        pieces.append(x * grid.pixel_mm[0] + 1j * y * grid.pixel_mm[1])
    return sorted(pieces, key=area, reverse=True)


def _half(side: Side, corneas: list[Curve], irises: list[Curve], grid: Grid) -> Half | str:
    """The largest iris that is rooted on this side, with the wall that it is rooted in."""
    from scipy.spatial import KDTree

    def facing(outline: Curve) -> Curve:
        return outline if side == "left" else -outline[::-1].conj()

    if not corneas:
        return "The mask has no cornea."
    walls = [arc(facing(cornea), 1 + 0.1j, -1 + 0.1j)[::-1] for cornea in corneas]
    trees = [KDTree(np.column_stack([wall.real, wall.imag])) for wall in walls]
    problem = "The mask has no iris on this side."
    for piece in irises:
        iris = facing(piece)
        front = arc(iris, -1 - 0.2j, 1 - 0.2j)
        found = [tree.query(np.column_stack([front.real, front.imag])) for tree in trees]
        distances = np.min([distance for distance, _ in found], axis=0)
        # An iris that reaches past the wall's end faces no wall there, and tells nothing of the angle.
        closest = np.argmin([distance for distance, _ in found], axis=0)
        opposite = np.flatnonzero(np.diff(np.array([feet for _, feet in found])[closest, range(len(front))]))
        if len(opposite) < 2:
            continue
        outer, inner = (distances[part] for part in np.array_split(opposite, 2))
        if outer.mean() > _LOPSIDED * inner.mean() and np.ptp(front.real) < _LONGEST_IRIS_MM:
            continue
        if outer.min() > ROOT_GAP_MM:
            problem = "The iris does not reach the wall in the mask."
            continue
        root = int(np.argmax(distances <= ROOT_GAP_MM))
        opening = slice(root, root + int(np.argmax(distances[root:])) + 1)
        chosen = int(np.argmin([np.minimum(distance[opening], 1).mean() for distance, _ in found]))
        wall, front, (distance, feet) = walls[chosen], front[root:], (each[root:] for each in found[chosen])
        tangents = wall[np.minimum(feet + 1, len(wall) - 1)] - wall[np.maximum(feet - 1, 0)]
        across = ((front - wall[feet]) * np.exp(-1j * np.angle(tangents))).imag
        # Along the normal, which the spacing of the wall's vertices does not inflate.
        gaps = np.where((feet > 0) & (feet < len(wall) - 1), across, distance)
        joined = inner.min() <= ROOT_GAP_MM and inner.mean() < _LOPSIDED * outer.mean()
        return Half(side, wall, iris, front, feet, gaps, _flaw(piece, irises, grid, joined))
    return problem


def _flaw(iris: Curve, irises: list[Curve], grid: Grid, joined: bool) -> str | None:
    if grid.at_edge(iris):
        return "The iris runs off the edge of the scan."
    if joined or np.ptp(iris.real) > _LONGEST_IRIS_MM:
        return "The mask shows no pupil."
    ends = iris[[np.argmin(iris.real), np.argmax(iris.real)], None]
    others = (other for other in irises if other is not iris and area(other) > 0.05 * area(iris))
    if any(np.abs(other - ends).min() < _SMALLEST_PUPIL_MM for other in others):
        return "The iris is in pieces in the mask."
    return None
