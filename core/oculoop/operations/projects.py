"""Creating and opening projects, and their classes."""

import getpass
import uuid
from collections.abc import Sequence
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.limits import MAX_CLASSES
from oculoop.operations.backups import back_up
from oculoop.store import annotations, schema, settings
from oculoop.store.annotations import TissueClass
from oculoop.store.project import DATABASE_NAME, Project

__all__ = [
    "DEFAULT_CLASSES",
    "Project",
    "TissueClass",
    "add_class",
    "change_class",
    "create_project",
    "default_person",
    "is_project",
    "list_classes",
    "open_project",
]

DEFAULT_CLASSES = ("cornea", "iris")


def default_person() -> str:
    return getpass.getuser()


def is_project(folder: Path | str) -> bool:
    return (Path(folder) / DATABASE_NAME).is_file()


def create_project(
    folder: Path | str, classes: Sequence[str] = DEFAULT_CLASSES, scale: Path | str = "gon"
) -> Project:
    """Make a project in a new or empty folder. `scale` is gon, referable or a scale file."""
    from oculoop.grading.scales import load_scale

    folder = Path(folder)
    tissues = [TissueClass(number, name.strip()) for number, name in enumerate(classes, start=1)]
    _check_classes(tissues)
    grades = load_scale(scale)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        what = "is already a project" if is_project(folder) else "is not an empty folder"
        raise OculoopError(f"{folder} {what}. Choose a new or empty folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OculoopError(f"Could not create {folder}: {error.strerror}. Choose another place.") from error
    project = Project(folder)
    with project.write() as db:
        schema.create(db)
        settings.put(db, "project_id", uuid.uuid4().hex)
        settings.put(db, "scale", grades.to_json())
        for tissue in tissues:
            annotations.put_class(db, tissue)
    return project


def open_project(folder: Path | str) -> Project:
    if not is_project(folder):
        raise OculoopError(
            f"{folder} is not an Oculoop project: it has no {DATABASE_NAME}. "
            "Check the path, or make one with `oculoop new`."
        )
    project = Project(Path(folder))
    try:
        with project.read() as db:
            outdated = schema.is_outdated(db)
        if outdated:
            back_up(project)
            with project.write() as db:
                schema.upgrade(db)
    except OculoopError:
        project.close()
        raise
    return project


def list_classes(project: Project) -> list[TissueClass]:
    """The classes in order of id, retired ones included. Background, id 0, is not listed."""
    with project.read() as db:
        return annotations.all_classes(db)


def add_class(project: Project, name: str) -> TissueClass:
    with project.write() as db:
        if settings.get(db, "packet"):
            raise OculoopError("A packet's classes are set by the study's lead. Ask them to add it.")
        existing = annotations.all_classes(db)
        tissue = TissueClass(len(existing) + 1, name.strip())
        _check_classes([*existing, tissue])
        annotations.put_class(db, tissue)
    return tissue


def change_class(project: Project, class_id: int, name: str, *, retired: bool = False) -> None:
    """Rename or retire a class. A retired class keeps its number and its labels, but gets no brush."""
    with project.write() as db:
        tissues = {tissue.id: tissue for tissue in annotations.all_classes(db)}
        if class_id not in tissues:
            raise OculoopError(f"There is no class {class_id}. Classes run from 1 to {len(tissues)}.")
        tissues[class_id] = TissueClass(class_id, name.strip(), retired)
        _check_classes(list(tissues.values()))
        annotations.put_class(db, tissues[class_id])


def _check_classes(tissues: Sequence[TissueClass]) -> None:
    names = [tissue.name.casefold() for tissue in tissues]
    if all(tissue.retired for tissue in tissues) or len(names) > MAX_CLASSES:
        raise OculoopError(f"A project needs between 1 and {MAX_CLASSES} classes, such as cornea,iris.")
    if "" in names or len(set(names)) < len(names):
        raise OculoopError("Every class needs a name of its own, such as cornea,iris.")
    if "background" in names:
        raise OculoopError("Background is always class 0. List only the tissues, such as cornea,iris.")
