"""The points that a mask cannot settle: the two scleral spurs and the front of the lens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from oculoop.errors import OculoopError
from oculoop.segmentation.biometry.outlines import Point

Name = Literal["left", "right", "lens"]
State = Literal["proposed", "confirmed", "imported", "not visible"]

TITLES: dict[Name, str] = {"left": "Left spur", "right": "Right spur", "lens": "Lens front"}


@dataclass(frozen=True)
class Landmark:
    xy: Point | None
    """In the scan's pixels, an integer being a pixel's centre. None if it is not visible."""
    state: State = "confirmed"


Landmarks = Mapping[Name, Landmark]


def check_points(points: Mapping[Name, Point | None], shape: tuple[int, ...]) -> None:
    for name, xy in points.items():
        if xy is not None and not (-0.5 <= xy[0] <= shape[1] and -0.5 <= xy[1] <= shape[0]):
            raise OculoopError(
                f"The {TITLES[name].lower()} at {xy[0]:g},{xy[1]:g} is outside the scan, which is "
                f"{shape[1]} x {shape[0]} pixels. Give x then y, in pixels from the top left."
            )
    left, right = points.get("left"), points.get("right")
    if left is not None and right is not None and left[0] >= right[0]:
        raise OculoopError("The left spur must lie to the left of the right spur, as the image shows them.")
