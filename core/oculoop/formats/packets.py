"""What a work packet and its return hold, and how an image is made fit to leave the clinic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from oculoop.arrays import Pixels
from oculoop.errors import OculoopError
from oculoop.formats.archives import Manifest
from oculoop.formats.images import encode_png, to_uint8

PACKET_SUFFIX = ".oculoop-packet"
RETURN_SUFFIX = ".oculoop-return"

Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the image's width and height."""


class PacketImage(BaseModel):
    id: Annotated[
        str, Field(pattern=r"^[0-9a-f]{32}[0-9a-z_-]{0,12}$")
    ]  # It becomes part of cache file names.
    width: int
    height: int
    spacing_x_um: float | None
    spacing_y_um: float | None
    spacing_source: str | None
    refraction: str


class PacketManifest(Manifest):
    content: str = "work packet"
    study_id: str
    packet_id: str
    grader: str
    kind: Literal["scan", "photo"]
    classes: list[tuple[str, bool]]
    """Each class's name, and whether it is retired."""
    settings: dict[str, Any]
    images: list[PacketImage]
    model: dict[str, Any] | None


class ReturnManifest(Manifest):
    content: str = "grader's return"
    study_id: str
    packet_id: str
    records: dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Redaction:
    """What to hide of an image, since devices burn names into the pixels."""

    crop: Region = (0, 0, 1, 1)
    blanks: tuple[Region, ...] = ()

    def __post_init__(self) -> None:
        for left, top, right, bottom in (self.crop, *self.blanks):
            if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
                raise OculoopError("A region is left,top,right,bottom as fractions, such as 0,0,0.3,0.1.")

    def apply(self, pixels: Pixels, *, keep_size: bool) -> Pixels:
        """With `keep_size` the cropped margin turns black, so that strokes keep their coordinates."""
        kept = np.zeros_like(pixels)
        crop = _box(self.crop, pixels)
        kept[crop] = pixels[crop]
        for region in self.blanks:
            kept[_box(region, pixels)] = 0
        return kept if keep_size else kept[crop]


def _box(region: Region, pixels: Pixels) -> tuple[slice, slice]:
    left, top, right, bottom = np.multiply(region, pixels.shape[1::-1] * 2)
    return slice(int(top), int(np.ceil(bottom))), slice(int(left), int(np.ceil(right)))


def contact_sheet(tiles: Sequence[Pixels], columns: int = 10) -> Pixels:
    height, width = (max(tile.shape[axis] for tile in tiles) + 4 for axis in (0, 1))
    sheet = np.full((-(-len(tiles) // columns) * height, min(columns, len(tiles)) * width, 3), 96, np.uint8)
    for number, tile in enumerate(tiles):
        top, left = number // columns * height + 2, number % columns * width + 2
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = np.atleast_3d(tile)
    return sheet


def encode_bare(pixels: Pixels, *, lossless: bool) -> bytes:
    """A new file from the pixels alone, so that no metadata can come along."""
    if lossless:
        return encode_png(pixels)
    picture = to_uint8(pixels)
    options = [
        cv2.IMWRITE_JPEG_QUALITY,
        97,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ]
    return cv2.imencode(".jpg", picture[..., ::-1] if picture.ndim == 3 else picture, options)[1].tobytes()
