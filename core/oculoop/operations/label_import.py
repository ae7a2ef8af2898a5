"""Importing scribbles and masks, from index images or labelme files that share their scan's stem."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from oculoop.arrays import UNLABELLED, Labels
from oculoop.errors import OculoopError
from oculoop.formats.images import Paths, UnreadableFile, find_files
from oculoop.formats.labelme import read_labelme
from oculoop.formats.masks import read_labels
from oculoop.formats.names import listed, match_names
from oculoop.formats.sources import Skipped
from oculoop.formats.stamps import stamp_of
from oculoop.operations.annotating import MaskOrigin, set_mask, set_scribbles
from oculoop.operations.destinations import remember_inputs
from oculoop.operations.images import Image, list_images
from oculoop.operations.originals import holds
from oculoop.operations.projects import Project, list_classes
from oculoop.progress import Progress, silent, track

LabelKind = Literal["scribbles", "masks"]


@dataclass(frozen=True)
class LabelImport:
    added: dict[Path, Image] = field(default_factory=dict)
    duplicates: list[Skipped] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def import_scribbles(project: Project, paths: Paths, person: str, progress: Progress = silent) -> LabelImport:
    """Lay each file under its scan's strokes. Each is one step of undo, and a cancel keeps it."""
    return import_labels(project, "scribbles", paths, person, progress)


def import_masks(project: Project, paths: Paths, person: str, progress: Progress = silent) -> LabelImport:
    """Make each file its scan's full mask. Each is one step of undo, and a cancel keeps it."""
    return import_labels(project, "masks", paths, person, progress)


def import_labels(
    project: Project, kind: LabelKind, paths: Paths, person: str, progress: Progress = silent
) -> LabelImport:
    result = LabelImport()
    for path, scan, labels in _usable(project, kind, paths, result.skipped, f"Importing {kind}", progress):
        if kind == "masks":
            changed = set_mask(project, scan.id, labels, _origin(path), person)
        else:
            changed = set_scribbles(project, scan.id, labels, person)
        if changed:
            result.added[path] = scan
        else:
            result.duplicates.append(Skipped(path, "Its scan already has exactly these labels."))
    with project.write() as db:
        remember_inputs(db, [*result.added, *(file.path for file in result.duplicates)])
    return result


def plan_labels(project: Project, kind: LabelKind, paths: Paths, progress: Progress = silent) -> LabelImport:
    """Which scan each file belongs to, and which files cannot be used. Nothing is written."""
    plan = LabelImport()
    for path, scan, _ in _usable(project, kind, paths, plan.skipped, "Checking files", progress):
        plan.added[path] = scan
    return plan


def _usable(
    project: Project,
    kind: LabelKind,
    paths: Paths,
    skipped: list[Skipped],
    stage: str,
    progress: Progress,
) -> Iterator[tuple[Path, Image, Labels]]:
    found, scans = find_files(paths), list_images(project, "scan")
    if not scans:
        raise OculoopError(f"The project has no scans for these {kind} to belong to. Import the scans first.")
    classes = {tissue.name: tissue.id for tissue in list_classes(project)}
    # The extension is the label file's own, and must not choose between a.png and a.jpg.
    matches = match_names(map(str, found), scans, by_extension=False)
    skipped += [Skipped(Path(path), "No scan in the project has this name.") for path in matches.missing]
    skipped += [Skipped(Path(path), reason) for path, reason in matches.ambiguous.items()]
    claims = defaultdict(list)
    for name, scan in matches.found.items():
        claims[scan].append(Path(name))
    for scan in track(claims, stage, progress):
        read = {}
        for path in claims[scan]:
            try:
                read[path] = _read(path, scan, kind, classes)
            except UnreadableFile as error:
                skipped.append(Skipped(path, error.reason))
        for path, labels in read.items():
            if rivals := [other for other in read if not np.array_equal(read[other], labels)]:
                reason = f"Its scan is labelled differently by {listed(rivals)}. Import just one of them."
                skipped.append(Skipped(path, reason))
            else:
                yield path, scan, labels


def _read(path: Path, scan: Image, kind: LabelKind, classes: dict[str, int]) -> Labels:
    shape, scribbles = (scan.height, scan.width), kind == "scribbles"
    if path.suffix.lower() == ".json":
        return read_labelme(path, shape, classes, scribbles=scribbles)
    if holds(path, scan):
        raise UnreadableFile(path, "It is the scan itself.")
    labels = read_labels(path, shape=shape, last_class=len(classes), scribbles=scribbles)
    if scribbles and not (labels == UNLABELLED).any():
        raise UnreadableFile(
            path,
            "It labels every pixel. In scribbles 255 marks where nobody drew, and 0 is drawn background. "
            "If it is a full mask, import it as one.",
        )
    return labels


def _origin(path: Path) -> MaskOrigin:
    """A model's answer that was exported and comes back is still not something to score models on."""
    return "accepted" if stamp_of(path) in ("accepted", "preview", "model") else "imported"
