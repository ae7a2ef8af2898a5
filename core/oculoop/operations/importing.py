"""Importing scans and photographs. An import is one transaction: cancelled or killed, it adds nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oculoop.formats.images import Paths, find_files
from oculoop.formats.manifests import Details, match_manifest
from oculoop.formats.names import listed
from oculoop.formats.sources import Skipped, Source
from oculoop.operations.destinations import remember_inputs
from oculoop.operations.grouping import NOTHING, Grouping, group_files
from oculoop.operations.intake import Examined, Intake, image_id
from oculoop.operations.patients import Placement, place
from oculoop.operations.projects import default_person
from oculoop.progress import Progress, silent
from oculoop.store import images, records
from oculoop.store.database import Database
from oculoop.store.images import Image, Kind
from oculoop.store.project import Project

NOUNS: dict[Kind, str] = {"scan": "scan", "photo": "photograph"}


@dataclass(frozen=True)
class ImportPlan:
    new: list[Examined]
    duplicates: list[Skipped]
    skipped: list[Skipped]


@dataclass(frozen=True)
class ImportResult:
    added: list[str]
    """Image ids, in order of path and frame."""
    duplicates: list[Skipped]
    skipped: list[Skipped]
    notes: list[str]
    """On the manifest, and on files whose patient is not known."""
    changes: list[str]
    """On patients who moved, or could not."""


def plan_import(project: Project, paths: Paths, progress: Progress = silent) -> ImportPlan:
    """What `import_images` would do with each file. Nothing is written."""
    examined = Intake().examine(find_files(paths), "Checking files", progress)
    with project.read() as db:
        return _sort(examined, images.first_frames(db))


def import_images(
    project: Project,
    kind: Kind,
    paths: Paths,
    *,
    manifest: Path | str | None = None,
    pattern: str | None = None,
    edits: Mapping[Path, Details] | None = None,
    link: bool = False,
    person: str | None = None,
    progress: Progress = silent,
) -> ImportResult:
    """Add the images under the paths, and list every other file with the reason.

    The patient comes from `edits`, the manifest, the pattern or a DICOM header, in that order; failing
    all, each file is its own patient. With `link` the files are not copied. Importing a file again
    repairs the project's copy or link, and applies what is newly said about it.
    """
    person = records.name_of(default_person() if person is None else person)
    found = [path for path in find_files(paths) if manifest is None or not _same(path, Path(manifest))]
    grouping = group_files(found, manifest, pattern, edits)
    intake = Intake(project, copy=not link)
    with intake.tidied():
        examined = intake.examine(found, f"Importing {NOUNS[kind]}s", progress)
        with project.write() as db:
            known = images.first_frames(db)
            plan = _sort(examined, known)
            readable = [file for file in examined if isinstance(file, Examined)]
            details, notes = _details(readable, known, kind, grouping)
            new = [Placement(f.content_hash, f.path.name, details[f.content_hash]) for f in plan.new]
            again = [(known[digest], said) for digest, said in details.items() if digest in known]
            patient_ids, refusals = _apply(db, kind, new, again)
            common = {"kind": kind, "person": person, "created_at": records.now()}
            rows = [
                row | common | {"patient_id": patient_ids[file.content_hash]}
                for file in plan.new
                for row in _rows(file, details[file.content_hash], link)
            ]
            images.add(db, [], rows)
            images.drop_patients_without_images(db)
            remember_inputs(db, [file.path for file in readable] + ([Path(manifest)] if manifest else []))
            for file in readable:
                if file.content_hash in known and known[file.content_hash].link:
                    images.update_file(db, file.content_hash, {"link": str(file.path) if link else None})
    remarks = grouping.notes.copy()
    if alone := [file.name for file in new if not file.details.patient]:
        remarks.append(
            f"No patient is known for {listed(alone)}, so each counts as a patient. Scores flatter if "
            "one person has several: group them with a manifest, by folder or by a pattern."
        )
    added = [row["id"] for row in rows]
    return ImportResult(added, plan.duplicates, plan.skipped, remarks, notes + refusals)


def apply_manifest(project: Project, manifest: Path | str) -> list[str]:
    """Set the patient, eye, split or spacing of images already in the project. Returns notes."""
    with project.write() as db:
        files = list(images.first_frames(db).values())
        sources = [Source(Path(image.source_folder, image.name)) for image in files]
        image_of = {id(source): image for source, image in zip(sources, files, strict=True)}
        rows, notes = match_manifest(Path(manifest), sources)
        notes.insert(0, f"The manifest describes {len(rows)} of the project's {len(files)} files.")
        for kind in NOUNS:
            said = [(image_of[id(source)], details) for source, details in rows]
            notes += _apply(db, kind, [], [pair for pair in said if pair[0].kind == kind])[1]
        images.drop_patients_without_images(db)
        remember_inputs(db, [Path(manifest)])
    return notes


def _same(path: Path, manifest: Path) -> bool:
    return path.name == manifest.name and path.resolve() == manifest.resolve()


def _sort(examined: Sequence[Examined | Skipped], known: Mapping[str, Image]) -> ImportPlan:
    plan = ImportPlan([], [], [])
    first: dict[str, Path] = {}
    for file in examined:
        if isinstance(file, Skipped):
            plan.skipped.append(file)
        elif image := known.get(file.content_hash):
            reason = f"It is already in the project, as the {NOUNS[image.kind]} {image.name}."
            plan.duplicates.append(Skipped(file.path, reason))
        elif first.setdefault(file.content_hash, file.path) != file.path:
            plan.duplicates.append(Skipped(file.path, f"It is a copy of {first[file.content_hash]}."))
        else:
            plan.new.append(file)
    return plan


def _details(
    files: Sequence[Examined], known: Mapping[str, Image], kind: Kind, grouping: Grouping
) -> tuple[dict[str, Details], list[str]]:
    """What to record for each content hash, and notes on copies that are said to be different people."""
    details: dict[str, Details] = {}
    notes = []
    for file in files:
        said = grouping.details(file.path, file.header)
        if image := known.get(file.content_hash):
            if image.kind != kind:
                continue
            if image.grouped:
                # Only a statement about this very file corrects it: a stray copy must not move a patient.
                said = grouping.stated.get(file.path, NOTHING) if file.path.name == image.name else NOTHING
                if file.path == Path(image.source_folder, image.name):
                    said = said.over(grouping.patterned.get(file.path, NOTHING))
        first = details.setdefault(file.content_hash, said)
        if first.patient and said.patient and first.patient != said.patient:
            notes.append(f"{file.path} is a copy of another patient's image. It stays with the first.")
        else:
            details[file.content_hash] = first.over(said)
    return details, notes


def _apply(
    db: Database, kind: Kind, new: Sequence[Placement], again: Sequence[tuple[Image, Details]]
) -> tuple[dict[str, str], list[str]]:
    for image, details in again:
        if values := _columns(details):
            images.update_file(db, image.content_hash, values)
    return place(db, kind, [*new, *(Placement(i.content_hash, i.name, details) for i, details in again)])


def _columns(details: Details) -> dict[str, Any]:
    values: dict[str, Any] = {"eye": details.eye, "refraction": details.refraction}
    values |= _spacing(details.spacing_xy_um, "manifest")
    return {column: value for column, value in values.items() if value is not None}


def _spacing(xy_um: tuple[float, float] | None, source: str) -> dict[str, Any]:
    x, y = xy_um or (None, None)
    return {"spacing_x_um": x, "spacing_y_um": y, "spacing_source": source if xy_um else None}


def _rows(file: Examined, details: Details, link: bool) -> list[dict[str, Any]]:
    count = file.header.frame_count
    spacings = file.header.spacings_xy_um or (None,) * count
    return [
        {
            "id": image_id(file.content_hash, frame, count),
            "content_hash": file.content_hash,
            "frame": frame,
            "frame_count": count,
            "name": file.path.name,
            "source_folder": str(file.path.parent),
            "link": str(file.path) if link else None,
            "size_bytes": file.size_bytes,
            "width": width,
            "height": height,
            "eye": None,
            "refraction": "unknown",
            **_spacing(spacings[frame], "dicom"),
            **_columns(details),
        }
        for frame, (width, height) in enumerate(file.sizes_wh)
    ]
