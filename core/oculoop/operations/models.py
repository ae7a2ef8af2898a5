"""Keeping trained models with their cards, and choosing the one in use."""

import json
import platform
import uuid
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from oculoop.errors import OculoopError
from oculoop.operations.projects import default_person
from oculoop.store import files, models, records
from oculoop.store.models import ModelKind as ModelKind
from oculoop.store.project import Project

WEIGHTS_NAME = "model.safetensors"
CARD_NAME = "card.json"

_MOST_EXCUSED = 0.02
"""On a few validation patients, chance could explain almost any loss."""

_RECORDED_PACKAGES = ("oculoop", "torch", "timm", "segmentation-models-pytorch", "numpy")


@dataclass(frozen=True)
class ModelCard:
    """How a model was made and how well it does. It is passed on, so it names no file or patient."""

    kind: ModelKind
    preset: str
    settings: dict[str, Any]
    """Everything needed to build the network again, and how it was trained."""
    classes: list[str]
    """The tissue classes or gradable grades, in the order of the network's outputs."""
    seed: int
    device: str
    seconds: float
    data_revision: int
    data: dict[str, int]
    """Counts of what it learnt from. `annotations` is their total, the learning curve's x axis."""
    metric: str
    """The name of the validation score, such as Dice or AUC. Higher is better."""
    validation_score: float | None = None
    scores: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[list[float]]] = field(default_factory=dict)
    """The training curves by name, as [seconds, value] points."""
    notes: list[str] = field(default_factory=list)
    imported: bool = False
    """Trained and scored in another project."""
    id: str = ""
    created_at: str = ""
    weights_hash: str = ""
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TrainingOutcome:
    card: ModelCard
    in_use: bool
    message: str
    """Whether the new model replaced the current one, and why."""


def publish_model(
    project: Project,
    card: ModelCard,
    weights: bytes,
    patient_ids: Iterable[str],
    incumbent_score: float | None,
    *,
    tolerance: float = 0,
) -> TrainingOutcome:
    """Keep a new model, and put it in use unless it is worse than the current one.

    `incumbent_score` is the current model's on the same validation data as `card.validation_score`,
    and `tolerance` the difference between them that chance alone would explain.
    `patient_ids` are all patients that it, or a model that it started from, learnt from or was scored on.
    """
    score = card.validation_score
    in_use = (
        score is None or incumbent_score is None or score >= incumbent_score - min(tolerance, _MOST_EXCUSED)
    )
    if score is None:
        needed = " on both sides of referral" if card.kind == "screener" else ""
        verdict = f"There are no labelled validation patients{needed}, so it could not be checked."
    elif incumbent_score is None:
        verdict = f"Its validation {card.metric} is {score:.3f}."
    else:
        verdict = f"Its validation {card.metric} is {score:.3f}, against {incumbent_score:.3f} before."
        if in_use and score < incumbent_score:
            verdict += " So small a difference is within chance."
    card = replace(
        card,
        id=uuid.uuid4().hex[:8],
        created_at=records.now(),
        weights_hash=files.content_hash(weights),
        versions={"python": platform.python_version()} | {name: version(name) for name in _RECORDED_PACKAGES},
        notes=[*card.notes, verdict],
    )
    keep_model(project, card, weights, patient_ids, default_person() if in_use else None)
    decision = (
        "The new model is in use." if in_use else "The new model is kept, but the earlier one stays in use."
    )
    return TrainingOutcome(card, in_use, f"{decision} {verdict}")


def keep_model(
    project: Project, card: ModelCard, weights: bytes, patient_ids: Iterable[str], activated_by: str | None
) -> None:
    # The files come first: a model that the database lists is always whole.
    files.write_file(project.models / card.id / WEIGHTS_NAME, weights)
    files.write_file(project.models / card.id / CARD_NAME, json.dumps(asdict(card), indent=1).encode())
    with project.write() as db:
        models.add(db, asdict(card), patient_ids)
        if activated_by:
            models.activate(db, card.id, activated_by)


def weights_path(project: Project, card: ModelCard) -> Path:
    return project.models / card.id / WEIGHTS_NAME


def read_weights(project: Project, card: ModelCard) -> bytes:
    """The safetensors bytes, exactly as they were saved."""
    path = weights_path(project, card)
    if not path.is_file() or files.content_hash(weights := path.read_bytes()) != card.weights_hash:
        raise OculoopError(f"The file of model {card.id} is missing or damaged. Retrain, or roll back.")
    return weights


def list_models(project: Project, kind: ModelKind | None = None) -> list[ModelCard]:
    """Oldest first."""
    with project.read() as db:
        return [ModelCard(**card) for card in models.cards(db, kind)]


def get_model(project: Project, model_id: str) -> ModelCard:
    cards = {card.id: card for card in list_models(project)}
    if model_id not in cards:
        raise OculoopError(f"There is no model {model_id}. This project has: {', '.join(cards) or 'none'}.")
    return cards[model_id]


def current_model(project: Project, kind: ModelKind) -> ModelCard | None:
    with project.read() as db:
        card = models.current_card(db, kind)
    return ModelCard(**card) if card else None


def use_model(project: Project, model_id: str, person: str) -> ModelCard:
    card = get_model(project, model_id)
    read_weights(project, card)
    with project.write() as db:
        models.activate(db, card.id, person)
    return card


def roll_back(project: Project, kind: ModelKind, person: str) -> ModelCard:
    """Go back to the newest model that is older than the current one and was once in use."""
    current = current_model(project, kind)
    with project.read() as db:
        used = models.ever_used(db)
    older = [
        c
        for c in list_models(project, kind)
        if current and c.created_at < current.created_at and c.id in used
    ]
    if not older:
        raise OculoopError(f"There is no earlier {kind} to go back to.")
    return use_model(project, older[-1].id, person)
