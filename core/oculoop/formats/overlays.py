"""A scan with its mask drawn over it and a legend below: a picture for a slide."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL import ImageColor, ImageDraw, ImageFont

from oculoop.arrays import Labels, Pixels
from oculoop.colours import class_hex
from oculoop.formats.images import to_grey

_FILL_OPACITY = 0.3
_LONGER_SIDE_PX = 1600


def draw_overlay(
    pixels: Pixels, mask: Labels, class_names: Mapping[int, str], caption: str, pixel_aspect: float = 1
) -> NDArray[np.uint8]:
    """An RGB picture in true proportions. `pixel_aspect` is a pixel's height over its width."""
    true_wh = np.array([mask.shape[1], mask.shape[0] * pixel_aspect])
    size = np.maximum(np.rint(true_wh * _LONGER_SIDE_PX / true_wh.max()), 1).astype(int).tolist()
    smoothing = cv2.INTER_AREA if size[0] < mask.shape[1] else cv2.INTER_LINEAR
    grey = cv2.convertScaleAbs(cv2.resize(to_grey(pixels), size, interpolation=smoothing), alpha=255)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    labels = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    for class_id in class_names:
        inside, colour = labels == class_id, ImageColor.getrgb(class_hex(class_id))
        picture[inside] = (1 - _FILL_OPACITY) * picture[inside] + _FILL_OPACITY * np.array(colour)
        outlines, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, colour, 2, cv2.LINE_AA)
    return np.vstack([picture, _legend(size[0], class_names, caption)], dtype=np.uint8)


def _legend(width: int, class_names: Mapping[int, str], caption: str) -> NDArray[np.uint8]:
    import matplotlib

    # Pillow's own font has only Latin letters.
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 26)
    entries = [(f"■ {name}", class_hex(class_id)) for class_id, name in class_names.items()]
    entries.append((caption, "#c9ccd1"))
    margin, line_height = 20, 48
    strip = Picture.new("RGB", (width, line_height * len(entries)), "#111214")
    x, line = float(margin), 0
    for text, colour in entries:
        if x > margin and x + font.getlength(text) > width:
            x, line = margin, line + 1
        ImageDraw.Draw(strip).text((x, (line + 0.5) * line_height), text, colour, font, anchor="lm")
        x += font.getlength(text) + 2 * margin
    return np.array(strip)[: (line + 1) * line_height]
