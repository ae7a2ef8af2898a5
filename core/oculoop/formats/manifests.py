"""Manifests: tables that give each image's patient, eye, split and pixel spacing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TypeVar

from oculoop.errors import OculoopError
from oculoop.formats.names import folded, listed, match_names
from oculoop.formats.patterns import EYES
from oculoop.formats.sources import Source
from oculoop.formats.tables import name_key, parse_number, read_table
from oculoop.selection.splits import Split

T = TypeVar("T")

_COLUMNS = {
    "image": (
        "image",
        "image_name",
        "image_file",
        "file_name",
        "file",
        "path",
        "image_path",
        "image_id",
        "scan",
    ),
    "patient": ("patient", "patient_id", "subject", "subject_id", "participant", "participant_id", "mrn"),
    "eye": ("eye", "laterality", "side"),
    "split": ("split", "set", "subset"),
    "spacing_x_um": ("spacing_x_um", "spacing_x_µm"),
    "spacing_y_um": ("spacing_y_um", "spacing_y_µm"),
    "refraction": ("refraction_correction",),
}
_SPLITS: dict[str, Split] = {
    "train": "train",
    "validation": "validation",
    "test": "test",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "testing": "test",
}
_REFRACTIONS = {"corrected": "corrected", "uncorrected": "uncorrected"}
_NO_VALUE = ("", "na", "nan", "null", "none", "unknown")
_SPACING_RANGE_UM = 0.1, 10_000


@dataclass(frozen=True, slots=True)
class Details:
    """What is known about an image file. None: nothing is said."""

    patient: str | None = field(default=None, repr=False)
    eye: str | None = None
    split: Split | None = None
    spacing_xy_um: tuple[float, float] | None = None
    refraction: str | None = None

    def over(self, other: "Details") -> "Details":
        """These details, with their gaps filled from the other."""
        return Details(*(getattr(self, name) or getattr(other, name) for name in _FIELDS))


_FIELDS = [detail.name for detail in fields(Details)]


def match_manifest(path: Path, files: Sequence[Source]) -> tuple[list[tuple[Source, Details]], list[str]]:
    """The details of each file that the manifest names, and notes on what was left unused."""
    table = read_table(path, [name for names in _COLUMNS.values() for name in names])
    table.require(*_COLUMNS["image"])
    positions = {column: table.find(*names) for column, names in _COLUMNS.items()}
    if sum(position is not None for position in positions.values()) == 1:
        raise OculoopError(
            f"{path.name} needs a column called patient, eye, split, spacing_x_um or spacing_y_um. "
            f"Its columns are: {', '.join(table.columns)}."
        )
    columns = {column: table.cells(position) for column, position in positions.items()}
    matches = match_names(columns["image"], files)
    found: dict[int, tuple[Source, Details, int]] = {}
    unmatched = []
    for row, line in enumerate(table.lines):
        cells = {column: values[row] for column, values in columns.items()}
        where, name = f"Row {line} of {path.name}", cells["image"]
        if name in matches.ambiguous:
            raise OculoopError(f"{where} names '{name}'. {matches.ambiguous[name]}")
        if name not in matches.found:
            unmatched.append(f"row {line} ({name or 'blank'})")
            continue
        source, details = matches.found[name], _details(cells, where)
        _, earlier, earlier_line = found.setdefault(id(source), (source, details, line))
        if earlier != details:
            raise OculoopError(
                f"Rows {earlier_line} and {line} of {path.name} both mean {source.path}, but disagree. "
                "Remove one, or add the folder to the image's name."
            )
    if files and not found:
        raise OculoopError(
            f"No row of {path.name} names one of these files, such as {files[0].name}. "
            f"It has {listed(unmatched, 3) or 'no rows'}. Check that it is the right manifest."
        )
    one_split_each((folded(d.patient), source.name, d.split) for source, d, _ in found.values() if d.patient)
    notes = [f"In {path.name}, no file was found for {listed(unmatched, 50)}."] if unmatched else []
    if unused := [name for i, name in enumerate(table.columns) if i not in positions.values()]:
        notes.append(f"These columns of {path.name} were not used: {listed(unused)}.")
    return [(source, details) for source, details, _ in found.values()], notes


def one_split_each(wishes: Iterable[tuple[str, str, Split | None]]) -> dict[str, Split]:
    """Each patient's split, from (patient, file name, split), refusing two splits for one patient."""
    first: dict[str, tuple[str, Split]] = {}
    for patient, name, split in wishes:
        if split and first.setdefault(patient, (name, split))[1] != split:
            raise OculoopError(
                f"{first[patient][0]} and {name} are of one patient, but the manifest puts them in "
                f"{first[patient][1]} and {split}. Give each patient one split, or scores would flatter."
            )
    return {patient: split for patient, (_, split) in first.items()}


def _details(cells: Mapping[str, str], where: str) -> Details:
    def choice(column: str, options: Mapping[str, T]) -> T | None:
        text = folded(cells[column].replace(".", ""))
        if text not in options and name_key(text) not in _NO_VALUE:
            accepted = " or ".join(map(str, dict.fromkeys(options.values())))
            raise OculoopError(
                f"{where} has '{cells[column]}' as its {column}. Use {accepted}, or leave it blank."
            )
        return options.get(text)

    def spacing_um(column: str) -> float:
        value, (low, high) = parse_number(cells[column]), _SPACING_RANGE_UM
        if value is None or not low <= value <= high:
            raise OculoopError(
                f"{where} has '{cells[column]}' as its {column}. Give both spacings in micrometres "
                f"per pixel, between {low} and {high:,}, or leave both blank."
            )
        return value

    spaced = any(name_key(cells[column]) not in _NO_VALUE for column in ("spacing_x_um", "spacing_y_um"))
    return Details(
        " ".join(cells["patient"].split()) or None,
        choice("eye", EYES),
        choice("split", _SPLITS),
        (spacing_um("spacing_x_um"), spacing_um("spacing_y_um")) if spaced else None,
        choice("refraction", _REFRACTIONS),
    )
