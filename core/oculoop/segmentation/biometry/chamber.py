"""Measures across the whole chamber. Everything is in the scan's frame, in millimetres."""

import numpy as np

from oculoop.segmentation.biometry.angle import Construction, open_end
from oculoop.segmentation.biometry.curves import Unmeasurable, line_crossings, unit
from oculoop.segmentation.biometry.iris import whole
from oculoop.segmentation.biometry.outlines import SIDES, Outlines

Ends = tuple[complex, complex]
"""The chamber's left and right corners. Its axis is their perpendicular bisector."""


def width(spurs: Ends) -> Construction:
    return abs(spurs[1] - spurs[0]), np.array(spurs)


def lens_vault(spurs: Ends, lens: complex) -> Construction:
    middle, forwards = axis(spurs)
    vault = ((lens - middle) / forwards).real
    return vault, np.array([lens, lens - vault * forwards])


def depth(outlines: Outlines, ends: Ends, lens: complex) -> Construction:
    _, forwards = axis(ends)
    back, _ = _cornea_on_axis(outlines, ends)
    depth_mm = ((back - lens) / forwards).real
    if depth_mm < 0:
        raise Unmeasurable("The lens point lies in front of the back of the cornea.")
    return depth_mm, np.array([back, back - depth_mm * forwards])


def corneal_thickness(outlines: Outlines, ends: Ends) -> Construction:
    line = np.array(_cornea_on_axis(outlines, ends))
    if outlines.grid.at_edge(line):
        raise Unmeasurable("The cornea runs off the edge of the scan.")
    return float(abs(line[1] - line[0])), line


def pupil(outlines: Outlines) -> Construction:
    """The narrowest way between the two irises, which does not depend on the scan's tilt."""
    left, right = (whole(outlines.half(side)).iris for side in SIDES)
    left, right = (iris[iris.real > iris.real.max() - 0.2] for iris in (left, right))
    right = -right.conj()
    gaps = np.abs(left[:, None] - right)
    i, j = np.unravel_index(np.argmin(gaps), gaps.shape)
    return float(gaps[i, j]), np.array([left[i], right[j]])


def recesses(outlines: Outlines) -> Ends:
    """The two ends of the open chamber. They give the axis where a spur is not visible."""
    left, right = (outlines.half(side) for side in SIDES)
    return open_end(left, outlines.pixel_mm), right.mirrored(open_end(right, outlines.pixel_mm))


def axis(ends: Ends) -> tuple[complex, complex]:
    """A point on the axis, and its direction out of the eye."""
    return (ends[0] + ends[1]) / 2, unit(ends[1] - ends[0]) * -1j


def _cornea_on_axis(outlines: Outlines, ends: Ends) -> Ends:
    """Its back, then its front."""
    middle, forwards = axis(ends)
    for cornea in outlines.corneas:
        crossings = line_crossings(np.append(cornea, cornea[0]), middle, forwards)
        # A piece under a millimetre wide is the central reflex or a glint on the lens.
        if len(crossings) == 2 and np.ptp(cornea.real) > 1:
            return crossings[0].point, crossings[1].point
    raise Unmeasurable("The cornea is missing or broken on the axis in the mask.")
