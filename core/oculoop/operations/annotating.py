"""Drawing on a scan: strokes, full masks, undo and redo. Each call is on the disk when it returns."""

import io
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image as Picture

from oculoop.arrays import UNLABELLED, Labels
from oculoop.errors import OculoopError
from oculoop.formats.masks import encode_labels
from oculoop.segmentation.strokes import Stroke, paint
from oculoop.store import annotations, files, images, records
from oculoop.store.annotations import Edit
from oculoop.store.database import Database
from oculoop.store.images import Image
from oculoop.store.project import Project

MaskOrigin = Literal["drawn", "imported", "accepted"]
"""An accepted mask began as a model's or the preview's answer, so no model is scored on it."""


@dataclass(frozen=True)
class ScanAnnotation:
    scribbles: Labels
    """Imported scribbles with the strokes over them; UNLABELLED elsewhere."""
    mask: Labels | None
    """The full mask, which outranks the scribbles."""
    mask_origin: MaskOrigin | None
    done: bool
    revision: str
    """Changes exactly when the scribbles or the mask do."""


@dataclass(frozen=True, slots=True)
class ScanRow:
    image: Image
    scribbled: bool
    mask_origin: MaskOrigin | None
    done: bool


def add_stroke(
    project: Project,
    image_id: str,
    stroke: Stroke,
    person: str,
    *,
    assisted: bool = False,
    seconds: float | None = None,
) -> None:
    """`assisted` says that a model's answer was visible; `seconds` is the time since the last action."""
    points = np.asarray(stroke.points_xy, dtype=float)
    if points.shape[1:] != (2,) or not np.isfinite(points).all() or not 0 < stroke.radius_px < np.inf:
        raise OculoopError("A stroke needs at least one (x, y) point and a radius above zero.")
    body = {
        "class_id": int(stroke.class_id),
        "points_xy": points.tolist(),
        "radius_px": float(stroke.radius_px),
    }
    with project.write() as db:
        _scan(db, image_id)
        if stroke.class_id != UNLABELLED and not 0 <= stroke.class_id <= len(annotations.all_classes(db)):
            raise OculoopError(f"This project has no class {stroke.class_id}.")
        annotations.add(db, image_id, "stroke", body, person, assisted=assisted, seconds=seconds)


def set_scribbles(project: Project, image_id: str, scribbles: Labels, person: str) -> bool:
    """Lay imported scribbles under the strokes. Returns False if the scan already has just these."""
    return _add_raster(project, image_id, "scribbles", scribbles, {}, person)


def set_mask(
    project: Project,
    image_id: str,
    mask: Labels,
    origin: MaskOrigin,
    person: str,
    *,
    assisted: bool = False,
    seconds: float | None = None,
) -> bool:
    """Give a scan a full mask, or a corrected one. Returns False if the person already gave just this."""
    body = {"origin": origin}
    return _add_raster(
        project, image_id, "mask", mask, body, person, assisted or origin == "accepted", seconds
    )


def mark_done(
    project: Project, image_id: str, person: str, *, done: bool = True, seconds: float | None = None
) -> None:
    with project.write() as db:
        _scan(db, image_id)
        if _is_done(annotations.of_image(db, image_id)) != done:
            annotations.add(db, image_id, "done", {"done": done}, person, seconds=seconds)


def undo(project: Project, image_id: str, person: str) -> bool:
    """Withdraw the person's last edit of this scan. Returns False if there is none."""
    with project.write() as db:
        own = [edit for edit in annotations.of_image(db, image_id) if edit.person == records.name_of(person)]
        if own:
            records.withdraw(db, own[-1].id, image_id, person)
    return bool(own)


def redo(project: Project, image_id: str, person: str) -> bool:
    """Take back the person's last undo on this scan. Returns False if they have drawn since."""
    with project.write() as db:
        withdrawal = annotations.last_undo(db, image_id, records.name_of(person))
        if withdrawal:
            records.withdraw(db, withdrawal, image_id, person)
    return withdrawal is not None


def load_annotation(project: Project, image_id: str) -> ScanAnnotation:
    with project.read() as db:
        image = _scan(db, image_id)
        edits = annotations.of_image(db, image_id)
    newest = {edit.kind: edit for edit in edits}
    if "scribbles" in newest:
        scribbles = read_raster(project, newest["scribbles"])
    else:
        scribbles = np.full((image.height, image.width), UNLABELLED, np.uint8)
    for body in (edit.body for edit in edits if edit.kind == "stroke"):
        paint(scribbles, Stroke(body["class_id"], tuple(map(tuple, body["points_xy"])), body["radius_px"]))
    mask = newest.get("mask")
    return ScanAnnotation(
        scribbles,
        read_raster(project, mask) if mask else None,
        mask.body["origin"] if mask else None,
        _is_done(edits),
        _revision(edits),
    )


def annotation_revision(project: Project, image_id: str) -> str:
    """`ScanAnnotation.revision` without the cost of drawing it: a key for caches."""
    with project.read() as db:
        return _revision(annotations.of_image(db, image_id))


def list_scans(project: Project) -> list[ScanRow]:
    with project.read() as db:
        scans = images.of_kind(db, "scan")
        scribbled = annotations.images_with(db, "stroke", "scribbles")
        origins = {edit.image_id: edit.body["origin"] for edit in annotations.of_kinds(db, ["mask"])}
        done = {edit.image_id: edit.body["done"] for edit in annotations.of_kinds(db, ["done"])}
    return [ScanRow(s, s.id in scribbled, origins.get(s.id), done.get(s.id, False)) for s in scans]


def read_raster(project: Project, edit: Edit) -> Labels:
    """The labels of a mask or scribbles edit."""
    assert edit.file is not None
    return np.array(
        Picture.open(io.BytesIO(files.get(project.masks, edit.file, project.spare_masks))), dtype=np.uint8
    )


def _add_raster(
    project: Project,
    image_id: str,
    kind: Literal["scribbles", "mask"],
    labels: Labels,
    body: dict[str, MaskOrigin],
    person: str,
    assisted: bool = False,
    seconds: float | None = None,
) -> bool:
    with project.read() as db:
        image, last_class = _scan(db, image_id), len(annotations.all_classes(db))
    if labels.shape != (image.height, image.width) or labels.dtype != np.uint8:
        raise OculoopError(
            f"Labels for this scan are uint8 of shape {(image.height, image.width)}, "
            f"not {labels.dtype} of shape {labels.shape}."
        )
    unknown = (labels > last_class) & (labels != UNLABELLED) if kind == "scribbles" else labels > last_class
    if unknown.any():
        raise OculoopError(
            f"The labels hold {np.unique(labels[unknown]).tolist()}, but classes run from 0 to {last_class}."
        )
    file = files.put(project.masks, encode_labels(labels))
    with project.write() as db:
        earlier = [(e.file, e.body, e.person) for e in annotations.of_image(db, image_id) if e.kind == kind]
        if earlier[-1:] == [(file, body, records.name_of(person))]:
            return False
        annotations.add(db, image_id, kind, body, person, file=file, assisted=assisted, seconds=seconds)
    return True


def _scan(db: Database, image_id: str) -> Image:
    image = images.get(db, image_id)
    if image.kind != "scan":
        raise OculoopError("That image is a photograph. Only scans are drawn on.")
    return image


def _is_done(edits: list[Edit]) -> bool:
    return next((bool(edit.body["done"]) for edit in reversed(edits) if edit.kind == "done"), False)


def _revision(edits: list[Edit]) -> str:
    drawn = (edit.id for edit in edits if edit.kind in ("stroke", "scribbles", "mask"))
    return files.content_hash("".join(drawn).encode())[:16]
