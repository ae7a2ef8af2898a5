"""Masks and scribbles as index images: 0 is background, then the classes in order."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL import ImageOps

from oculoop.arrays import UNLABELLED, Labels
from oculoop.errors import OculoopError
from oculoop.formats.images import encode_png, reading
from oculoop.formats.names import listed
from oculoop.formats.pictures import open_picture
from oculoop.limits import MAX_CLASSES


def read_labels(
    path: Path | str,
    *,
    shape: tuple[int, ...] | None = None,
    last_class: int = MAX_CLASSES,
    scribbles: bool = False,
) -> Labels:
    """The stored indices. `shape` is that of the image they belong to; only scribbles may hold UNLABELLED."""
    with reading(Path(path)) as file:
        picture = open_picture(file)
        if picture.format in ("JPEG", "MPO"):
            raise OculoopError("It is a JPEG, which blurs class numbers. Save labels as PNG.")
        ImageOps.exif_transpose(picture, in_place=True)
        if shape is not None:
            check_shape((picture.height, picture.width), shape)
        values = _indices(picture, scribbles)
        unknown = (values < 0) | (values > last_class)
        if scribbles:
            unknown &= values != UNLABELLED
        if values.dtype.kind == "f":
            unknown |= values % 1 != 0
        if unknown.any():
            found = np.unique(values[unknown]).tolist()
            raise OculoopError(
                f"It holds the value{'s' if found[1:] else ''} {listed(found)}. Use 0 for background and "
                f"1 to {last_class} for the classes{', 255 for unlabelled' if scribbles else ''}."
            )
        return values.astype(np.uint8)


def check_shape(labels_shape: tuple[int, ...], image_shape: tuple[int, ...]) -> None:
    if labels_shape[:2] != image_shape[:2]:
        raise OculoopError(
            f"It is {labels_shape[1]} x {labels_shape[0]} pixels, but its image is "
            f"{image_shape[1]} x {image_shape[0]}. Save it at the image's size."
        )


def encode_labels(labels: Labels) -> bytes:
    return encode_png(labels)


def _indices(picture: Picture.Image, scribbles: bool) -> NDArray[Any]:
    values = np.array(picture.convert("RGB") if picture.mode == "CMYK" else picture)
    if values.ndim == 2:
        return values.astype(np.uint8) if picture.mode == "1" else values
    if picture.mode.endswith("A"):
        # A paint program's empty layer is transparent, whatever colour lies under it.
        values = np.where(values[..., -1:] == 0, UNLABELLED if scribbles else 0, values[..., :-1])
    if (values != values[..., :1]).any():
        raise OculoopError("It holds colours, not class numbers. Save it as an indexed or greyscale PNG.")
    return values[..., 0]
