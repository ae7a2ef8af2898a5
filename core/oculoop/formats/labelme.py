"""labelme's JSON files, drawn as class numbers."""

import base64
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw

from oculoop.arrays import BACKGROUND, UNLABELLED, Labels
from oculoop.errors import OculoopError
from oculoop.formats.images import reading
from oculoop.formats.masks import check_shape
from oculoop.formats.names import folded, listed
from oculoop.formats.pictures import open_picture

LINE_WIDTH_PX = 5


def read_labelme(
    path: Path, shape: tuple[int, int], classes: Mapping[str, int], *, scribbles: bool
) -> Labels:
    """Shapes are matched to `classes` by name, and later ones cover earlier ones.

    Lines and points mark tissue without outlining it, so they count in scribbles but not in a mask.
    """
    ids = {folded(name): class_id for name, class_id in classes.items()}
    ids |= {"background": BACKGROUND, "_background_": BACKGROUND}
    with reading(path) as file:
        document = json.load(file)
        if not isinstance(document, dict) or "shapes" not in document:
            raise OculoopError("It is not a labelme file: it has no list of shapes.")
        check_shape((document.get("imageHeight") or shape[0], document.get("imageWidth") or shape[1]), shape)
        figures = [
            figure
            for figure in document["shapes"]
            if scribbles or figure.get("shape_type") not in ("line", "linestrip", "point", "points")
        ]
        if not figures:
            raise OculoopError("It outlines nothing. Lines and points can be imported as scribbles.")
        if unknown := sorted({str(f["label"]) for f in figures if folded(str(f["label"])) not in ids}):
            raise OculoopError(
                f"It has shapes labelled {listed(unknown)}, but the project's classes are "
                f"{listed(list(classes), len(classes))}. Add those classes, or rename the shapes."
            )
        canvas = Picture.new("L", shape[::-1], UNLABELLED if scribbles else BACKGROUND)
        for figure in figures:
            _draw(ImageDraw.Draw(canvas), figure, ids[folded(str(figure["label"]))])
        return np.array(canvas, dtype=np.uint8)


def _draw(pen: ImageDraw.ImageDraw, figure: Mapping[str, Any], class_id: int) -> None:
    """With Pillow, like labelme's own converter, so that outlines fall on the same pixels."""
    points = np.array(figure["points"], dtype=float).reshape(-1, 2)
    if not (np.abs(points) < 1e6).all():
        raise OculoopError("One of its shapes lies far outside the image. Correct it in labelme.")
    corners = [(float(x), float(y)) for x, y in points]
    match figure.get("shape_type") or "polygon":
        case "polygon" | "oriented_rectangle":
            pen.polygon(corners, fill=class_id, outline=class_id)
        case "rectangle":
            pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=class_id)
        case "circle":
            pen.circle(corners[0], float(np.linalg.norm(points[1] - points[0])), fill=class_id)
        case "line" | "linestrip":
            pen.line(corners, fill=class_id, width=LINE_WIDTH_PX, joint="curve")
        case "point" | "points":
            for corner in corners:
                pen.circle(corner, LINE_WIDTH_PX / 2, fill=class_id)
        case "mask":
            patch = open_picture(io.BytesIO(base64.b64decode(figure["mask"]))).convert("L")
            pen.bitmap(points[0].astype(int).tolist(), Picture.fromarray(np.array(patch) > 0), class_id)
        case other:
            raise OculoopError(f"It has a shape of the unknown type '{other}'. Redraw it as a polygon.")
