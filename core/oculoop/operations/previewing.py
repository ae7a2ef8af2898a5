"""A scan's mask as it stands: the live preview, and the best mask there is. Nothing here loads torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from oculoop.arrays import UNLABELLED, Labels
from oculoop.errors import OculoopError
from oculoop.formats.images import read_image, to_grey
from oculoop.formats.masks import encode_labels, read_labels
from oculoop.operations.annotating import MaskOrigin, load_annotation
from oculoop.operations.images import load_pixels
from oculoop.operations.scan_predictions import cached_prediction
from oculoop.segmentation.preview import Previewer
from oculoop.store import files
from oculoop.store.project import Project

MaskSource = MaskOrigin | Literal["preview", "model"]


@dataclass(frozen=True)
class CurrentMask:
    labels: Labels
    source: MaskSource


def current_mask(project: Project, image_id: str) -> CurrentMask | None:
    """The scan's full mask; else the preview of its strokes; else the model's cached answer; else None."""
    annotation = load_annotation(project, image_id)
    if annotation.mask is not None and annotation.mask_origin is not None:
        return CurrentMask(annotation.mask, annotation.mask_origin)
    scribbled = bool((annotation.scribbles != UNLABELLED).any())
    prediction = cached_prediction(project, image_id)
    if not scribbled and prediction is None:
        return None
    labels = Previewer(to_grey(load_pixels(project, image_id)), prediction).mask(annotation.scribbles)
    return CurrentMask(labels, "preview" if scribbled else "model")


def preview_file(image: Path | str, scribbles: Path | str, out: Path | str) -> Labels:
    """Write the mask that an image file's scribbles give with no model, and return it."""
    out = Path(out)
    if out.suffix.lower() != ".png":
        raise OculoopError(f"The mask is written as a PNG, so give a name that ends in .png, not {out.name}.")
    grey = to_grey(read_image(Path(image)))
    drawn = read_labels(scribbles, shape=grey.shape, scribbles=True)
    if out.exists() and any(map(out.samefile, (image, scribbles))):
        raise OculoopError(f"Writing {out} would replace one of your own files. Choose another name.")
    if (drawn == UNLABELLED).all():
        raise OculoopError(f"{scribbles} holds no strokes: every pixel is {UNLABELLED}. Draw on each tissue.")
    mask = Previewer(grey).mask(drawn)
    files.write_file(out, encode_labels(mask))
    return mask
