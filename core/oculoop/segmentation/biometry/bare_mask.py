"""Measuring a mask that belongs to no project."""

from collections.abc import Sequence

from oculoop.arrays import Labels
from oculoop.errors import OculoopError
from oculoop.segmentation.biometry.landmarks import Landmark, Name, check_points
from oculoop.segmentation.biometry.measures import Measurements, measure
from oculoop.segmentation.biometry.outlines import Grid, Point, check_spacing, trace


def measure_mask(
    mask: Labels, spurs_xy: Sequence[Point], lens_xy: Point | None = None, spacing_um: Point | None = None
) -> Measurements:
    """1 is cornea and 2 is iris. One spur or two, in either order."""
    if len(spurs_xy) not in (1, 2):
        raise OculoopError(f"A scan has one or two scleral spurs, not {len(spurs_xy)}.")
    if spacing_um:
        check_spacing(spacing_um)
    outlines = trace(mask, Grid.of(mask.shape, spacing_um))
    sides: list[Name] = ["left", "right"] if spurs_xy[1:] else [outlines.side_of(spurs_xy[0])]
    points = dict(zip(sides, sorted(spurs_xy), strict=True))
    if lens_xy:
        points["lens"] = lens_xy
    check_points(points, mask.shape)
    return measure(outlines, {name: Landmark(xy) for name, xy in points.items()})
