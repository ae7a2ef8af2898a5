"""Exporting masks, scribbles, overlay pictures and DICOM Segmentations, each with a table of what is what."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from oculoop.arrays import UNLABELLED, Labels
from oculoop.errors import OculoopError
from oculoop.formats.images import is_dicom, reading, to_uint8
from oculoop.formats.names import listed, stem
from oculoop.formats.overlays import draw_overlay
from oculoop.formats.sources import Skipped
from oculoop.formats.stamps import stamp_of, stamped_png
from oculoop.formats.tables import write_table
from oculoop.operations.annotating import load_annotation
from oculoop.operations.destinations import check_destination, would_replace
from oculoop.operations.images import Image, export_names, list_images, load_pixels
from oculoop.operations.originals import original_path
from oculoop.operations.previewing import current_mask
from oculoop.operations.projects import Project, list_classes
from oculoop.progress import Progress, silent, track
from oculoop.store import files, images

_COLUMNS = ("image", "file", "source", "pseudonym", "eye", "split", "spacing_x_um", "spacing_y_um")
_CAPTIONS = {
    "drawn": "Drawn by hand",
    "imported": "Imported mask",
    "accepted": "Accepted by a person",
    "preview": "Preview from scribbles",
    "model": "Model's prediction, not checked",
}
_STAMPS = {"masks": [*_CAPTIONS], "scribbles": ["scribbles"], "overlays": ["overlay"], "seg": ["dicom"]}


@dataclass(frozen=True)
class Export:
    table: Path
    """It gives each file's image and source: drawn, imported, accepted, preview, model or scribbles."""
    written: list[Path] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def export_masks(
    project: Project, out: Path | str, *, pseudonymise: bool = False, progress: Progress = silent
) -> Export:
    """An index PNG for each scan that has a full mask, or else a preview or a cached prediction."""
    return _export(project, "masks", out, pseudonymise, progress, _index_png)


def export_scribbles(
    project: Project, out: Path | str, *, pseudonymise: bool = False, progress: Progress = silent
) -> Export:
    """An index PNG for each scribbled scan, with 255 where nobody drew."""
    return _export(project, "scribbles", out, pseudonymise, progress, _index_png)


def export_overlays(
    project: Project, out: Path | str, *, pseudonymise: bool = False, progress: Progress = silent
) -> Export:
    """A picture of each scan under its mask, in true proportions, with a legend."""
    tissues = list_classes(project)

    def encode(scan: Image, labels: Labels, source: str, _: Path) -> bytes:
        x_um, y_um = _spacing_xy_um(scan) or (1, 1)
        names = {t.id: t.name for t in tissues if not t.retired or (labels == t.id).any()}
        picture = draw_overlay(load_pixels(project, scan.id), labels, names, _CAPTIONS[source], y_um / x_um)
        return stamped_png(picture, "overlay")

    return _export(project, "overlays", out, pseudonymise, progress, encode)


def export_seg(
    project: Project, out: Path | str, *, pseudonymise: bool = False, progress: Progress = silent
) -> Export:
    """A DICOM Segmentation for each mask. A scan that is not DICOM gets a DICOM copy under images/."""
    from oculoop.formats import dicom, dicom_seg

    names = {tissue.id: tissue.name for tissue in list_classes(project)}
    export_id, identified = uuid.uuid4().hex, []

    def encode(scan: Image, labels: Labels, source: str, target: Path) -> bytes:
        spacing, frame = _spacing_xy_um(scan), scan.frame
        with reading(original_path(project, scan)) as file:
            header = dicom.read_dataset(file) if is_dicom(file) else None
        if header is None:
            pixels, copy = load_pixels(project, scan.id), target.parent / "images" / target.name
            pixels = to_uint8(pixels) if pixels.ndim == 3 else pixels
            header = dicom_seg.secondary_capture(
                pixels, scan.patient_id, scan.eye, spacing, export_id + scan.id
            )
            _check(project, "seg", [copy])
            files.write_file(copy, dicom_seg.encode_dicom(header))
            frame = 0
        else:
            identified.append(scan)
        try:
            made = dicom_seg.segmentation(header, frame, labels, names, source, scan.eye, spacing, export_id)
            return dicom_seg.encode_dicom(made)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            # The library's own message may quote the header.
            raise OculoopError(
                "Its DICOM header is incomplete or invalid. Export its mask as PNG."
            ) from error

    result = _export(project, "seg", out, pseudonymise, progress, encode)
    if identified:
        result.notes.append(
            "A DICOM scan's Segmentation belongs to its study, so it holds the patient's name and id."
        )
    return result


def export_key(project: Project, out: Path | str) -> int:
    """Write the table that links pseudonyms to the clinic's ids and file names. Returns its row count."""
    check_destination(project, Path(out))
    with project.read() as db:
        keys = {patient.id: patient.key if patient.grouped else None for patient in images.all_patients(db)}
    rows = []
    for kind in ("scan", "photo"):
        names, hidden = export_names(project, kind), export_names(project, kind, pseudonymise=True)
        for i in list_images(project, kind):
            rows.append([i.patient_id, keys.get(i.patient_id), names[i.id], hidden[i.id], i.eye, i.split])
    write_table(out, ["pseudonym", "patient", "image", "pseudonymised_image", "eye", "split"], rows)
    return len(rows)


def _export(
    project: Project,
    what: str,
    out: Path | str,
    pseudonymise: bool,
    progress: Progress,
    encode: Callable[[Image, Labels, str, Path], bytes],
) -> Export:
    names = export_names(project, "scan", pseudonymise=pseudonymise)
    suffix = ".dcm" if what == "seg" else ".png"
    targets = {image_id: Path(out, stem(name) + suffix) for image_id, name in names.items()}
    result = Export(Path(out, f"oculoop-{what}.csv"))
    check_destination(project, result.table)
    _check(project, what, list(targets.values()))
    scans = [scan for scan in list_images(project, "scan") if scan.id in targets]
    rows = []
    try:
        for scan in track(scans, f"Exporting {what}", progress):
            target = targets[scan.id]
            try:
                labels, source = _labels(project, scan, what)
                if labels is None:
                    continue
                data = encode(scan, labels, source, target)
            except OculoopError as error:
                result.skipped.append(Skipped(target, str(error)))
                continue
            files.write_file(target, data)
            result.written.append(target)
            about = scan.patient_id, scan.eye, scan.split, scan.spacing_x_um, scan.spacing_y_um
            rows.append([names[scan.id], target.name, source, *about])
    finally:
        if rows:  # Even after a cancel, no file is left without its source.
            write_table(result.table, _COLUMNS, sorted(rows, key=lambda row: str(row[0])))
    if not rows and not result.skipped:
        raise OculoopError(
            f"No scan has {'scribbles' if what == 'scribbles' else 'a mask'} yet. Draw on one first."
        )
    if unchecked := sum(row[2] in ("preview", "model") for row in rows):
        result.notes.append(
            f"{unchecked} of {len(rows)} are previews or predictions that nobody has accepted."
        )
    if bare := len(scans) - len(rows) - len(result.skipped):
        result.notes.append(f"{bare} of the {len(scans)} scans had nothing to export.")
    written = set(result.written)
    if stale := [target for target in targets.values() if target not in written and target.exists()]:
        result.notes.append(
            f"Left from an earlier export, and not in the table: {listed([p.name for p in stale])}."
        )
    return result


def _check(project: Project, what: str, targets: list[Path]) -> None:
    """An export may replace an earlier one of its kind, and nothing else."""
    check_destination(project, *targets)
    for target in targets:
        if target.exists() and stamp_of(target) not in _STAMPS[what]:
            raise would_replace(target)


def _labels(project: Project, scan: Image, what: str) -> tuple[Labels | None, str]:
    if what == "scribbles":
        scribbles = load_annotation(project, scan.id).scribbles
        return scribbles if (scribbles != UNLABELLED).any() else None, "scribbles"
    mask = current_mask(project, scan.id)
    return (mask.labels, mask.source) if mask else (None, "")


def _index_png(scan: Image, labels: Labels, source: str, target: Path) -> bytes:
    return stamped_png(labels, source)


def _spacing_xy_um(scan: Image) -> tuple[float, float] | None:
    return (scan.spacing_x_um, scan.spacing_y_um) if scan.spacing_x_um and scan.spacing_y_um else None
