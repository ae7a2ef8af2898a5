"""The one image loader, for screen, training and export, and conversions of what it returns."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Floats, Pixels
from oculoop.errors import OculoopError
from oculoop.formats import pictures
from oculoop.formats.header import Header


class UnreadableFile(OculoopError):
    """A file that cannot be used. An operation on many files lists it and goes on."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


Paths = Path | str | Iterable[Path | str]
"""Files or folders: one, or several."""


def absolute_paths(paths: Paths) -> list[Path]:
    given = [paths] if isinstance(paths, Path | str) else paths
    return [Path(os.path.abspath(path)) for path in given]  # noqa: PTH100 (a link keeps its own name)


def find_files(paths: Paths) -> list[Path]:
    """Every file at or under the paths, once and in order, whether or not it is an image."""
    found: list[Path] = []
    for path in absolute_paths(paths):
        if not path.exists():
            raise OculoopError(f"There is no file or folder {path}. Check the path.")
        found += sorted(_walk(path)) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _walk(root: Path) -> Iterator[Path]:
    unreadable: list[OSError] = []
    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append, followlinks=True):
        real = Path(folder).resolve()
        # A project kept among the images holds copies and thumbnails of them.
        if real in seen or (real != root.resolve() and "project.sqlite" in names):
            subfolders.clear()
            continue
        seen.add(real)
        subfolders.sort()
        yield from (Path(folder, name) for name in names)
    yield from (Path(error.filename) for error in unreadable)


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """The open file. Whatever goes wrong inside the block becomes an `UnreadableFile`."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise OculoopError("It is not an ordinary file.")
        with path.open("rb") as file:
            yield file
    except OculoopError as error:
        raise UnreadableFile(path, str(error)) from error
    except Exception as error:  # Decoders raise a dozen types on damaged input.
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableFile(path, f"It cannot be opened: {error.strerror}.") from error
        raise UnreadableFile(path, "It is damaged or cut short. Copy or export it again.") from error


def is_dicom(file: BinaryIO) -> bool:
    file.seek(128)
    marker = file.read(4)
    file.seek(0)
    return marker == b"DICM"


def decode_header(file: BinaryIO) -> Header:
    if is_dicom(file):
        from oculoop.formats import dicom

        return dicom.read_header(file)
    return pictures.read_header(file)


def decode_frames(file: BinaryIO, frames: range, least_side_px: int | None = None) -> Iterator[Pixels]:
    if is_dicom(file):
        from oculoop.formats import dicom

        return dicom.read_frames(file, frames)
    return pictures.read_frames(file, frames, least_side_px)


def read_header(path: Path | str) -> Header:
    with reading(Path(path)) as file:
        return decode_header(file)


def read_image(path: Path | str, frame: int = 0, *, least_side_px: int | None = None) -> Pixels:
    """One frame, upright and at its full depth.

    With `least_side_px` a JPEG may come back smaller, though not below that, several times faster.
    """
    with reading(Path(path)) as file:
        (pixels,) = decode_frames(file, range(frame, frame + 1), least_side_px)
    return pixels


def white_level(pixels: Pixels) -> int:
    """The value that stands for white. Sensors of 10, 12 or 14 bits are saved in 16 without scaling."""
    if pixels.dtype == np.uint8:
        return 255
    brightest = int(pixels.max())
    return next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)


def to_grey(pixels: Pixels) -> Floats:
    """(H, W) brightness in [0, 1], the same whatever the depth or tint that a scan was saved with."""
    white = float(white_level(pixels))
    if pixels.ndim == 2:
        return np.divide(pixels, white, dtype=np.float32)
    luma = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    # A tint dims some channels, and the luma with them: the brightest channel gives the true range.
    dimming = max(float(luma.max()), 1) / max(float(pixels.max()), 1)
    return np.minimum(np.divide(luma, white * dimming, dtype=np.float32), np.float32(1))


def to_uint8(pixels: Pixels) -> NDArray[np.uint8]:
    """The image in eight bits, with its colours."""
    if pixels.dtype != np.uint8:
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=255 / white_level(pixels)), dtype=np.uint8)
    return np.asarray(pixels, dtype=np.uint8)


def encode_png(array: NDArray[Any]) -> bytes:
    """A grey or RGB array of 8 or 16 bits as a PNG file."""
    return cv2.imencode(".png", array[..., ::-1] if array.ndim == 3 else array)[1].tobytes()
