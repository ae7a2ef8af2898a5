"""The shape of one iris: thickness, area and curvature. Everything is in the frame of its `Half`."""

import numpy as np

from oculoop.segmentation.biometry.angle import Construction
from oculoop.segmentation.biometry.curves import Curve, Unmeasurable, area, leaves_circle, nearest, unit
from oculoop.segmentation.biometry.outlines import Grid, Half, arc


def thickness(half: Half, spur: complex, radius_mm: float, grid: Grid) -> Construction:
    """The shortest way to the back from where a circle about the spur meets the front."""
    start = leaves_circle(half.front, spur, radius_mm, nearest(half.front, spur))
    if start is None:
        raise Unmeasurable(f"The mask has no iris {radius_mm * 1000:.0f} µm from the spur.")
    back = back_surface(half)
    end = nearest(back, start.point)
    if end in (0, len(back) - 1) or grid.at_edge(np.array([half.mirrored(back[end])])):
        raise Unmeasurable(f"The back of the iris is missing {radius_mm * 1000:.0f} µm from the spur.")
    return float(abs(back[end] - start.point)), np.array([start.point, back[end]])


def cross_section(half: Half, spur: complex) -> Construction:
    """The area on the pupil's side of a cut through the spur, square to the iris."""
    along = _long_axis(whole(half))
    local = (half.iris - spur) / along
    outline = spur + along * (np.maximum(local.real, 0) + 1j * local.imag)
    return area(outline), np.append(outline, outline[0])


def curvature(half: Half) -> Construction:
    """Positive where the iris bows forwards."""
    back = back_surface(whole(half))
    along = unit(back[-1] - back[0])
    local = (back - back[0]) / along
    furthest = int(np.argmax(np.abs(local.imag)))
    foot = back[0] + local[furthest].real * along
    return float(-local[furthest].imag), np.array([back[0], back[-1], foot, back[furthest]])


def back_surface(half: Half) -> Curve:
    """From root to tip, without the two ends, which turn steeply towards the front."""
    along = _long_axis(half)
    return arc(half.iris, along * (0.6 + 1j), along * (-0.6 + 1j))[::-1]


def whole(half: Half) -> Half:
    if half.flaw:
        raise Unmeasurable(half.flaw)
    return half


def _long_axis(half: Half) -> complex:
    return unit(complex(np.sqrt(np.mean((half.iris - half.iris.mean()) ** 2))))
