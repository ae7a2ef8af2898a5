"""Erasing a patient from a project, its caches and its backups."""

import re
import shutil
from dataclasses import dataclass

from oculoop.errors import OculoopError
from oculoop.operations.backups import list_backups
from oculoop.progress import Progress, silent, track
from oculoop.store import database, erasures, files, models, schema, snapshots
from oculoop.store.database import Database
from oculoop.store.images import Patient
from oculoop.store.project import Project


@dataclass(frozen=True)
class Erasure:
    patient: Patient
    image_ids: set[str]
    models: list[str]
    """The models that learnt from the patient or were scored on them. They are kept."""


def plan_erasure(project: Project, patient: str) -> Erasure:
    """What `erase_patient` would remove. `patient` is a pseudonym, a clinic id or an image's file name."""
    with project.read() as db:
        found = erasures.find_patients(db, patient.strip())
        if len(found) != 1:
            cause = f"could be any of {', '.join(p.id for p in found)}" if found else "is not in this project"
            raise OculoopError(f"The patient {patient!r} {cause}. `oculoop export key` lists the pseudonyms.")
        return Erasure(found[0], erasures.images_of(db, found[0].id), models.that_saw(db, found[0].id))


def erase_patient(project: Project, patient: str, person: str, progress: Progress = silent) -> Erasure:
    """Delete the patient's images and every label on them, for good. Linked originals are left alone."""
    erasure = plan_erasure(project, patient)
    theirs: set[str] = set()
    shared: set[str] = set()

    def erase_rows(db: Database) -> None:
        before = erasures.files_in_use(db)
        erasures.delete(db, erasure.patient, erasure.image_ids, person)
        after = erasures.files_in_use(db)
        theirs.update(before - after)
        shared.update(after)

    for backup in track(list_backups(project.folder), "Erasing from backups", progress):
        if not snapshots.is_sound(backup.path):
            backup.path.unlink()
            continue
        engine = database.connect(backup.path, write_ahead=False)
        with database.transaction(engine, writing=True) as db:
            if schema.is_outdated(db):
                schema.upgrade(db)
            erase_rows(db)
        engine.dispose()
        snapshots.compact(backup.path)
    for damaged in project.backups.glob("damaged-*"):
        shutil.rmtree(damaged)
    # The project's own rows go last, so that an interrupted erasure can be run again.
    with project.write() as db:
        erase_rows(db)
        _delete_files(project, theirs - shared, others=shared)
    snapshots.compact(project.database)
    return erasure


def _delete_files(project: Project, digests: set[str], others: set[str]) -> None:
    for folder in project.images, project.masks, project.spare_masks:
        for digest in digests:
            files.content_path(folder, digest).unlink(missing_ok=True)
    for unfinished in project.folder.rglob(".*.partial"):
        unfinished.unlink(missing_ok=True)
    # A cache file stays only if its name shows that it is about another patient's image.
    for path in project.cache.rglob("*"):
        if path.is_file() and others.isdisjoint(re.findall("[0-9a-f]{32}", path.name)):
            path.unlink()
