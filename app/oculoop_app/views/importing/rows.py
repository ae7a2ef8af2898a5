"""What an import will do, or did, with each file: the lines of the dialog's table and their summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oculoop.formats.names import folded
from oculoop.formats.sources import Skipped
from oculoop.operations.grouping import Grouping
from oculoop.operations.images import Image
from oculoop.operations.importing import ImportPlan
from oculoop.operations.label_import import LabelImport
from oculoop_app.widgets.wording import SPLITS, counted, frame_of

NEW, DUPLICATE, SKIPPED = "New", "Duplicate", "Skipped"


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    status: str
    remark: str = ""
    patient: str = ""
    """A stand-in where the id comes from a DICOM header, which is never put on screen."""
    eye: str = ""
    frames: int = 1


def image_rows(plan: ImportPlan, grouping: Grouping, manifest: Path | None) -> list[Row]:
    said = [grouping.details(file.path, file.header) for file in plan.new]
    hidden = dict.fromkeys(folded(file.header.patient) for file in plan.new if file.header.patient)
    stand_ins = {key: f"DICOM patient {number}" for number, key in enumerate(hidden, start=1)}
    rows = []
    for file, details in zip(plan.new, said, strict=True):
        frames, (width, height) = file.header.frame_count, file.sizes_wh[0]
        remarks = [f"{frames} frames of " * (frames > 1) + f"{width} × {height}"]
        if spacing := details.spacing_xy_um or next(iter(file.header.spacings_xy_um), None):
            remarks.append(f"{spacing[0]:.3g} × {spacing[1]:.3g} µm")
        if details.split:
            remarks.append(f"for {SPLITS[details.split]}")
        stand_in = stand_ins.get(folded(details.patient or ""))
        patient = stand_in or details.patient or ""
        rows.append(Row(file.path, NEW, ", ".join(remarks), patient, details.eye or "", frames))
    return left_out(plan.duplicates, [file for file in plan.skipped if file.path != manifest]) + rows


def label_rows(plan: LabelImport) -> list[Row]:
    rows = [Row(path, NEW, f"For {_describe(scan)}") for path, scan in plan.added.items()]
    return left_out(plan.duplicates, plan.skipped) + rows


def _describe(scan: Image) -> str:
    return f"{Path(scan.source_folder).name}/{scan.name}{frame_of(scan)}"


def left_out(duplicates: Sequence[Skipped], skipped: Sequence[Skipped]) -> list[Row]:
    """These come first, where they are seen without scrolling."""
    groups = (SKIPPED, skipped), (DUPLICATE, duplicates)
    return [Row(file.path, status, file.reason) for status, files in groups for file in files]


def summary(rows: Sequence[Row], noun: str, *, with_patients: bool) -> str:
    new = [row for row in rows if row.status == NEW]
    text = counted(sum(row.frames for row in new), f"new {noun}")
    if new and with_patients:
        text += " of " + counted(len({folded(row.patient) or row.path for row in new}), "patient")
    if duplicates := sum(row.status == DUPLICATE for row in rows):
        text += ", " + counted(duplicates, "duplicate")
    if skipped := sum(row.status == SKIPPED for row in rows):
        text += f", {counted(skipped, 'file')} skipped"
    return text
