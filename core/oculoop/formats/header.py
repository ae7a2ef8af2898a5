"""What an image file says about itself before any pixel is decoded, and the limits it must keep."""

from dataclasses import dataclass, field

from oculoop.errors import OculoopError
from oculoop.limits import MAX_FRAMES, MAX_PIXELS


@dataclass(frozen=True, slots=True)
class Header:
    frame_count: int
    patient: str | None = field(default=None, repr=False)
    """The clinic's own identifier, which nothing may print."""
    eye: str | None = None
    spacings_xy_um: tuple[tuple[float, float] | None, ...] = ()
    """One for each frame of a DICOM file. Other formats' dots per inch describe a print, not an eye."""


def check_size(width: int, height: int, frame_count: int = 1) -> None:
    if width * height > MAX_PIXELS:
        raise OculoopError(
            f"It has {width} x {height} pixels, and the limit is {MAX_PIXELS:,}. Save a smaller copy."
        )
    if frame_count > MAX_FRAMES:
        raise OculoopError(f"It has more than {MAX_FRAMES:,} frames. Export it as several files.")
