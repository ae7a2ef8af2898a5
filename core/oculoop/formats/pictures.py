"""PNG, JPEG, TIFF and BMP files, decoded upright and at their full depth."""

import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL import ImageOps, ImageSequence, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from oculoop.arrays import Pixels
from oculoop.errors import OculoopError
from oculoop.formats.header import Header, check_size
from oculoop.limits import MAX_PIXELS

# Pillow warns past this and refuses at twice this, which also covers pictures inside DICOM files.
Picture.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Picture.DecompressionBombWarning)


def open_picture(file: BinaryIO) -> Picture.Image:
    """The file with its header read and no pixel decoded."""
    try:
        picture = Picture.open(file, formats=("PNG", "JPEG", "TIFF", "BMP"))
    except UnidentifiedImageError:
        raise OculoopError("It is not a PNG, JPEG, TIFF, BMP or DICOM image.") from None
    except Picture.DecompressionBombError:
        raise OculoopError(
            f"It is far past the limit of {MAX_PIXELS:,} pixels. Save a smaller copy."
        ) from None
    check_size(*picture.size)
    return picture


def read_header(file: BinaryIO) -> Header:
    return Header(len(_pages(open_picture(file))))


def read_frames(file: BinaryIO, frames: range, least_side_px: int | None) -> Iterator[Pixels]:
    picture = open_picture(file)
    pages = _pages(picture)
    for frame in frames:
        picture.seek(pages[frame])
        if least_side_px:
            picture.draft(None, (least_side_px, least_side_px))
        yield _deep_colour(file, pages[frame]) if _has_deep_colour(picture) else _decode(picture)


def upright_size(file: BinaryIO) -> tuple[int, int]:
    """The (width, height) of a JPEG as it is shown."""
    picture = open_picture(file)
    return picture.size[::-1] if picture.getexif().get(Tag.Orientation) in (5, 6, 7, 8) else picture.size


def _pages(picture: Picture.Image) -> list[int]:
    """The pages that are images in their own right: cameras add small previews as further pages."""
    if picture.format != "TIFF":
        return [0]
    pages = []
    for number, page in enumerate(ImageSequence.Iterator(picture)):
        check_size(*page.size, number + 1)
        if not page.getexif().get(Tag.NewSubfileType, 0) & 1:
            pages.append(number)
    return pages or [0]


def _decode(picture: Picture.Image) -> Pixels:
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith(("I", "F")):
        values = _unsigned(np.array(picture))
        # Pillow inverts a TIFF in which zero is white only up to eight bits.
        return np.invert(values) if picture.getexif().get(Tag.PhotometricInterpretation) == 0 else values
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.mode == "P":
        picture = picture.convert("RGBA")  # The only target that Pillow accepts for every palette.
    return np.array(picture if picture.mode == mode else picture.convert(mode), dtype=np.uint8)


def _unsigned(values: NDArray[Any]) -> Pixels:
    """Sixteen-bit values as they are; signed, wider or fractional ones stretched over sixteen bits."""
    if values.dtype.kind == "f":
        values = np.where(np.isfinite(values), values, values[np.isfinite(values)].min())
    low, high = min(float(values.min()), 0), float(values.max())
    if low < 0 or high > 65535 or (values.dtype.kind == "f" and (values % 1).any()):
        values = np.rint((values - low) * (65535 / ((high - low) or 1)))
    return values.astype(np.uint16)


def _has_deep_colour(picture: Picture.Image) -> bool:
    """Whether it has several 16-bit channels, of which Pillow would keep only the high bytes."""
    if picture.mode not in ("RGB", "RGBA"):
        return False
    if picture.format == "TIFF":
        return bool(np.max(picture.getexif().get(Tag.BitsPerSample, 8)) == 16)
    return picture.format == "PNG" and ";16" in str(getattr(picture, "tile", ""))


def _deep_colour(file: BinaryIO, page: int) -> Pixels:
    file.seek(0)
    data = np.frombuffer(file.read(), np.uint8)
    _, (decoded,) = cv2.imdecodemulti(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR, None, (page, page + 1))
    return np.ascontiguousarray(decoded[..., ::-1], dtype=np.uint16)
