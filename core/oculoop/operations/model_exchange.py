"""A model as one file, so that one PC with a GPU can train for the rest."""

import re
from dataclasses import replace
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.formats import archives
from oculoop.operations import models
from oculoop.operations.destinations import check_destination
from oculoop.operations.models import WEIGHTS_NAME, ModelCard
from oculoop.operations.projects import list_classes
from oculoop.operations.voting import get_scale
from oculoop.store import files
from oculoop.store.project import Project

MODEL_SUFFIX = ".oculoop-model"


class _ModelFile(archives.Manifest):
    content: str = "model"
    card: ModelCard


def export_model(project: Project, model_id: str, out: Path | str) -> ModelCard:
    """Write the weights and the card, which names no file and no patient."""
    card = models.get_model(project, model_id)
    check_destination(project, out)
    with files.replacing(Path(out)) as partial, archives.writing(partial) as archive:
        archive.add_manifest(_ModelFile(card=card))
        archive.add(WEIGHTS_NAME, models.read_weights(project, card))
    return card


def import_model(project: Project, path: Path | str, person: str) -> ModelCard:
    """Add an exported model and put it in use. The earlier model is kept, for rolling back."""
    with archives.reading(Path(path)) as archive:
        return adopt_model(project, archive.manifest(_ModelFile).card, archive.read(WEIGHTS_NAME), person)


def adopt_model(project: Project, card: ModelCard, weights: bytes, person: str) -> ModelCard:
    if not re.fullmatch("[0-9a-f]{8}", card.id) or files.content_hash(weights) != card.weights_hash:
        raise OculoopError("its model is damaged.")
    if card.kind == "screener":
        outputs = [grade.name for grade in get_scale(project).gradable]
    else:  # Classes that were added after it was trained do no harm.
        outputs = ["background", *(tissue.name for tissue in list_classes(project))][: len(card.classes)]
    if [name.casefold() for name in card.classes] != [name.casefold() for name in outputs]:
        raise OculoopError(
            f"its model knows {', '.join(card.classes)}, but this project has {', '.join(outputs)}."
        )
    if card.id in {known.id for known in models.list_models(project)}:
        return models.use_model(project, card.id, person)
    note = "Trained in another project. Its scores were measured there, and it may have seen these patients."
    card = replace(card, imported=True, notes=[*card.notes, note])
    models.keep_model(project, card, weights, (), person)
    return card
