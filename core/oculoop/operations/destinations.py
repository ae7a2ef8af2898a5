"""Where results may be written: never into the project's store, and never over a file that was imported."""

from collections.abc import Iterable
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats.names import folded
from oculoop.store import files, images, settings
from oculoop.store.database import Database
from oculoop.store.project import Project


def remember_inputs(db: Database, paths: Iterable[Path]) -> None:
    """Protect imported files from later exports. Only hashes are kept, since a path may name a patient."""
    settings.put(db, "inputs", sorted({*settings.get(db, "inputs", []), *map(_token, paths)}))


def check_destination(project: Project, *targets: Path | str, inputs: Iterable[Path] = ()) -> None:
    """Refuse files about to be written. `inputs` are those that the running operation reads."""
    store = [project.images, project.masks, project.models, project.cache, project.backups, project.logs]
    with project.read() as db:
        protected = {*settings.get(db, "inputs", []), *map(_token, inputs), *map(_token, images.links(db))}
    for target in (Path(target).resolve() for target in targets):
        in_database = target.parent == project.folder and target.name.startswith(project.database.name)
        if in_database or any(target.is_relative_to(folder) for folder in store):
            raise OculoopError(f"{target} is part of the project's own store. Choose another place.")
        if target.exists() and _token(target) in protected:
            raise would_replace(target)


def would_replace(target: Path) -> OculoopError:
    return OculoopError(f"Writing {target} would replace one of your own files. Choose another place.")


def _token(path: Path) -> str:
    return files.content_hash(folded(str(path.resolve())).encode(errors="replace"))[:12]
