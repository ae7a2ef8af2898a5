"""A project's images: their records, pixels and thumbnails, and the names they are exported under."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Pixels
from oculoop.errors import OculoopError
from oculoop.formats import names
from oculoop.formats.images import read_image, to_uint8
from oculoop.operations.destinations import check_destination
from oculoop.operations.originals import original_path
from oculoop.store import files, images
from oculoop.store.images import Image, Kind
from oculoop.store.project import Project

__all__ = [
    "Image",
    "Kind",
    "check_destination",
    "count_images",
    "export_names",
    "get_image",
    "list_images",
    "load_pixels",
    "thumbnail",
]

THUMBNAIL_PX = 192


def list_images(project: Project, kind: Kind) -> list[Image]:
    """By folder, name and frame, so that the frames of a file stay together."""
    with project.read() as db:
        return images.of_kind(db, kind)


def count_images(project: Project, kind: Kind) -> int:
    with project.read() as db:
        return images.count(db, kind)


def get_image(project: Project, image_id: str) -> Image:
    with project.read() as db:
        return images.get(db, image_id)


def load_pixels(project: Project, image_id: str, *, least_side_px: int | None = None) -> Pixels:
    """The image as it was imported, or an error that does not name its file. See `read_image`."""
    image = get_image(project, image_id)
    return read_image(original_path(project, image), image.frame, least_side_px=least_side_px)


def thumbnail(project: Project, image_id: str) -> NDArray[np.uint8]:
    """(h, w) or (h, w, 3) RGB, with the longer side at most THUMBNAIL_PX."""
    with suppress(OSError, cv2.error):
        if (cached := _decode(thumbnail_path(project, image_id).read_bytes())) is not None:
            return cached
    made = _decode(
        keep_thumbnail(project, image_id, load_pixels(project, image_id, least_side_px=THUMBNAIL_PX))
    )
    assert made is not None
    return made


def keep_thumbnail(project: Project, image_id: str, pixels: Pixels) -> bytes:
    """Cache a thumbnail of the pixels, and return it as a JPEG."""
    scale = min(1, THUMBNAIL_PX / max(pixels.shape))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    small = cv2.resize(to_uint8(pixels), size, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", small[..., ::-1] if small.ndim == 3 else small)[1].tobytes()
    with suppress(OculoopError):  # A read-only project can still be looked at.
        files.write_file(thumbnail_path(project, image_id), data, durable=False)
    return data


def thumbnail_path(project: Project, image_id: str) -> Path:
    return project.cache / "thumbnails" / f"{image_id}.jpg"


def _decode(jpeg: bytes) -> NDArray[np.uint8] | None:
    small = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_UNCHANGED)
    if small is None:
        return None
    return np.ascontiguousarray(small[..., ::-1] if small.ndim == 3 else small, dtype=np.uint8)


def export_names(project: Project, kind: Kind, *, pseudonymise: bool = False) -> dict[str, str]:
    """By image id, the name that tables use. Files are written under its `formats.names.stem`."""
    found = list_images(project, kind)
    if pseudonymise:
        return {i.id: f"{i.patient_id}_{i.id[:12]}{i.id[len(i.content_hash) :]}" for i in found}
    return dict(zip((image.id for image in found), names.unique_names(found), strict=True))
