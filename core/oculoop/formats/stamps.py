"""Exported files say that Oculoop wrote them, which tells them from a user's own files of the same name."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL.PngImagePlugin import PngInfo

from oculoop.formats.images import UnreadableFile, is_dicom, reading
from oculoop.formats.pictures import open_picture


def stamped_png(array: NDArray[np.uint8], source: str) -> bytes:
    text, buffer = PngInfo(), io.BytesIO()
    text.add_text("Software", "Oculoop")
    text.add_text("Source", source)
    Picture.fromarray(array).save(buffer, "PNG", pnginfo=text, compress_level=2)
    return buffer.getvalue()


def stamp_of(path: Path) -> str | None:
    """What an exported file says of its source. None for any other file."""
    with suppress(UnreadableFile), reading(path) as file:
        if is_dicom(file):
            from pydicom import dcmread

            return (
                "dicom" if dcmread(file, stop_before_pixels=True).get("Manufacturer") == "Oculoop" else None
            )
        text = open_picture(file).info
        return str(text["Source"]) if text.get("Software") == "Oculoop" else None
    return None
