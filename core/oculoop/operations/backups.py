"""Rolling backups inside a project, restoring one, and whole copies elsewhere."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.progress import Progress, silent, track
from oculoop.store import files, location, snapshots
from oculoop.store.project import DATABASE_NAME, Project

KEEP_NEWEST = 10
KEEP_DAYS = 30

_STAMP = "%Y-%m-%d_%H%M%S_%f"


@dataclass(frozen=True)
class Backup:
    path: Path
    time: datetime


def list_backups(folder: Path | str) -> list[Backup]:
    """Newest first. It takes a folder, since a project in need of a backup may not open."""
    paths = sorted(Project(Path(folder)).backups.glob("????-??-??_??????_??????.sqlite"), reverse=True)
    return [Backup(path, datetime.strptime(path.stem, _STAMP).replace(tzinfo=UTC)) for path in paths]


def back_up(project: Project) -> Backup:
    """Back up the database and the masks. Keeps the newest ten, and the last of each of 30 working days."""
    backup = _snapshot(project)
    backups = list_backups(project.folder)
    last_of_day = {b.time.date(): b for b in reversed(backups)}
    for old in set(backups[KEEP_NEWEST:]) - set(list(last_of_day.values())[-KEEP_DAYS:]):
        old.path.unlink(missing_ok=True)
    return backup


def back_up_changes(project: Project) -> None:
    """Back up if anything was written through this `Project` since its last backup."""
    if project.changed:
        back_up(project)


def restore(folder: Path | str, backup: Path | str | None = None) -> Backup:
    """Put a backup, by default the newest sound one, in place. What it replaces stays in backups/."""
    project = Project(Path(folder))
    name = backup and Path(backup).name
    candidates = [b for b in list_backups(folder) if name in (None, b.path.name)]
    chosen = next((b for b in candidates if snapshots.is_sound(b.path)), None)
    if chosen is None:
        raise OculoopError(f"{project.backups} holds no sound backup{f' named {name}' if name else ''}.")
    if project.database.exists() and snapshots.is_sound(project.database):
        _snapshot(project)
    else:
        aside = project.backups / f"damaged-{datetime.now(UTC):{_STAMP}}"
        aside.mkdir()
        for path in project.folder.glob(f"{DATABASE_NAME}*"):
            path.rename(aside / path.name)
    snapshots.load(chosen.path, project.database)
    # Caches are keyed by revision numbers, which now start again from an earlier point.
    shutil.rmtree(project.cache, ignore_errors=True)
    return chosen


def copy_project(project: Project, destination: Path | str, progress: Progress = silent) -> None:
    """Write a whole project that opens by itself, for another disk. Linked images stay linked."""
    destination = Path(destination).resolve()
    if destination.is_relative_to(project.folder) or (destination.exists() and any(destination.iterdir())):
        raise OculoopError(f"Choose a new or empty folder outside the project, not {destination}.")
    # The database is read first and named last: it lists only files that exist, and half a copy never opens.
    with files.replacing(destination / DATABASE_NAME) as database:
        snapshots.save(project.database, database)
        folders = project.images, project.masks, project.models, project.backups
        paths = [path for folder in folders for path in folder.rglob("[!.]*") if path.is_file()]
        for path in track(paths, "Copying", progress):
            with files.replacing(destination / path.relative_to(project.folder)) as copy:
                shutil.copyfile(path, copy)


def location_risk(project: Project) -> str | None:
    """Why the project should be moved to a local folder, if it should."""
    if location.on_network_share(project.folder):
        return "This project is on a network drive, where its database can be damaged."
    if location.in_synced_folder(project.folder):
        return "This project is in a synced folder, and syncing can damage an open database."
    return None


def move_project(project: Project, destination: Path | str, progress: Progress = silent) -> None:
    """Copy the project and close it. The old folder stays as a backup that nobody can work in by mistake."""
    copy_project(project, destination, progress)
    _snapshot(project)
    project.close()
    files.write_file(
        project.folder / "MOVED.txt", f"This project is now in {Path(destination).resolve()}\n".encode()
    )
    for path in project.folder.glob(f"{DATABASE_NAME}*"):
        path.unlink()


def _snapshot(project: Project) -> Backup:
    project.changed = False
    time = datetime.now(UTC)
    backup = Backup(project.backups / f"{time:{_STAMP}}.sqlite", time)
    with files.replacing(backup.path) as partial:
        snapshots.save(project.database, partial)
    for digest in files.digests(project.masks) - files.digests(project.spare_masks):
        if files.is_intact(project.masks, digest):
            files.put(project.spare_masks, files.content_path(project.masks, digest).read_bytes())
    return backup
