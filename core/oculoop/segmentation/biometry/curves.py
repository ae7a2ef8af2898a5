"""Plane geometry on polylines. A point is the complex number x + iy, with y running down the scan."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles

Curve = NDArray[np.complex128]


class Unmeasurable(Exception):
    """A construction that this mask does not allow. The message is the reason given for the blank."""


@dataclass(frozen=True)
class Crossing:
    point: complex
    index: int
    """The vertex just before the point."""


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1


def nearest(curve: Curve, point: complex) -> int:
    return int(np.argmin(np.abs(curve - point)))


def arc_lengths(curve: Curve) -> Doubles:
    return np.concatenate([[0], np.cumsum(np.abs(np.diff(curve)))])


def area(polygon: Curve) -> float:
    """Positive where the outline runs clockwise on screen."""
    return float((polygon.conj() * np.roll(polygon, -1)).imag.sum() / 2)


def line_crossings(curve: Curve, origin: complex, direction: complex) -> list[Crossing]:
    """Where the curve crosses an endless line, in the order met along `direction`."""
    offsets = ((curve - origin) / direction).imag
    crossings = [_between(curve, offsets, i) for i in np.flatnonzero(np.diff(offsets > 0))]
    return sorted(crossings, key=lambda crossing: (crossing.point / direction).real)


def leaves_circle(curve: Curve, centre: complex, radius: float, start: int) -> Crossing | None:
    """Where the curve, followed from a vertex inside the circle, first leaves it."""
    outside = np.abs(curve - centre) - radius
    steps = int(np.argmax(outside[start:] > 0))
    return _between(curve, outside, start + steps - 1) if steps else None


def _between(curve: Curve, values: Doubles, index: int | np.intp) -> Crossing:
    share = values[index] / (values[index] - values[index + 1])
    return Crossing(complex(curve[index] + share * (curve[index + 1] - curve[index])), int(index))
