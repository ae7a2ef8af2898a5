"""Merging what graders return: a union by record id."""

from dataclasses import dataclass, field
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats import archives
from oculoop.formats.images import Paths, absolute_paths, find_files
from oculoop.formats.packets import (
    RETURN_SUFFIX,
    ReturnManifest,
)
from oculoop.progress import Progress, silent, track
from oculoop.store import files, packets, settings
from oculoop.store.project import Project


@dataclass(frozen=True)
class MergeResult:
    added: dict[str, int] = field(default_factory=dict)
    """New records, by the name of the file."""
    refused: list[str] = field(default_factory=list)
    """A message for each file of which nothing was applied."""
    notes: list[str] = field(default_factory=list)


def merge_returns(project: Project, paths: Paths, progress: Progress = silent) -> MergeResult:
    """Add the graders' records. Order does not matter, and a file merged twice adds nothing."""
    paths = absolute_paths(paths)
    found = [path for path in find_files(paths) if path.suffix == RETURN_SUFFIX or _among(path, paths)]
    if not found:
        raise OculoopError(f"There is no {RETURN_SUFFIX} file there. Graders make one with Return work.")
    result = MergeResult()
    for path in track(found, "Merging", progress):
        try:
            added, left_out = _merge(project, path)
        except OculoopError as error:
            result.refused.append(str(error))
            continue
        result.added[path.name] = result.added.get(path.name, 0) + added
        if left_out:
            result.notes.append(
                f"{path.name}: {left_out} records are of erased or unassigned images, and stay out."
            )
    return result


def _among(path: Path, paths: list[Path]) -> bool:
    return any(path.samefile(given) for given in paths)


def _merge(project: Project, path: Path) -> tuple[int, int]:
    with archives.reading(path) as archive:
        returned = archive.manifest(ReturnManifest)
        with project.read() as db:
            if returned.study_id != settings.get(db, "project_id"):
                raise OculoopError("it belongs to another study.")
            if returned.packet_id not in {packet.id for packet in packets.issued(db)}:
                raise OculoopError("it answers a packet that this copy of the study did not issue.")
            assigned = packets.images_of(db, returned.packet_id)
        if not packets.fits(returned.records):
            raise OculoopError("it was made by another version of Oculoop. Use the same one on both PCs.")
        # A grader's copy cannot settle a final label: only the lead's can.
        reads = {
            t: [r for r in rows if r.get("kind") != "adjudication"] for t, rows in returned.records.items()
        }
        kept = {table: [r for r in rows if r["image_id"] in assigned] for table, rows in reads.items()}
        digests = {row["file"] for row in kept.get("annotations", ()) if row["file"]}
        masks = {digest: archive.read(f"masks/{digest}") for digest in digests}
        if any(files.content_hash(data) != digest for digest, data in masks.items()):
            raise OculoopError("one of its masks is damaged. Ask for it again.")
    for data in masks.values():
        files.put(project.masks, data)
    with project.write() as db:
        added = packets.merge(db, kept, returned.packet_id)
        packets.close(db, returned.packet_id)
    return added, sum(map(len, reads.values())) - sum(map(len, kept.values()))
