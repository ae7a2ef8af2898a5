"""Checking that everything a project lists is there and undamaged."""

from oculoop.errors import OculoopError
from oculoop.operations.models import list_models, read_weights
from oculoop.operations.originals import original_path
from oculoop.progress import Progress, silent, track
from oculoop.store import annotations, files, images, snapshots
from oculoop.store.database import DAMAGED
from oculoop.store.project import Project


def check_project(project: Project, progress: Progress = silent) -> list[str]:
    """The problems found, each with its remedy: none if the project is sound."""
    if not snapshots.is_sound(project.database):
        return [DAMAGED]
    with project.read() as db:
        originals, masks = images.first_frames(db), annotations.files_named(db)
    problems = []
    for image in track(originals.values(), "Checking images", progress):
        try:
            original_path(project, image)
        except OculoopError as error:
            problems.append(f"{image.name}: {error}")
    for digest in track(masks, "Checking masks", progress):
        try:
            files.get(project.masks, digest, spare=project.spare_masks)
        except OculoopError as error:
            problems.append(str(error))
    for card in list_models(project):
        try:
            read_weights(project, card)
        except OculoopError as error:
            problems.append(str(error))
    return problems
