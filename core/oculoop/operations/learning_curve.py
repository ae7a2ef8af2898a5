"""Can we stop? Held-out quality against effort, and how much predictions still need correcting."""

from dataclasses import dataclass

import numpy as np

from oculoop.operations.annotating import read_raster
from oculoop.operations.models import ModelKind, list_models
from oculoop.store import annotations, history, votes
from oculoop.store.annotations import Edit
from oculoop.store.project import Project

LONGEST_ACTION_SECONDS = 120
"""A longer gap between two actions was a break, not work."""

LEVEL_GAIN = 0.005


@dataclass(frozen=True)
class CurvePoint:
    model_id: str
    annotations: int
    minutes: float
    """Time spent annotating in the window before the model was made. Imported labels count nothing."""
    score: float


@dataclass(frozen=True)
class LearningCurve:
    metric: str
    points: list[CurvePoint]
    verdict: str


@dataclass(frozen=True)
class Correction:
    """What was done to one scan while a prediction was on screen."""

    time: str
    gestures: int
    changed_share: float | None
    """Of an accepted mask's tissue, the share that the corrections changed."""


def learning_curve(project: Project, kind: ModelKind) -> LearningCurve:
    """One point for each model that was trained here and scored on validation patients."""
    cards = [card for card in list_models(project, kind) if not card.imported]
    table = annotations.annotations if kind == "segmenter" else votes.votes
    with project.read() as db:
        points = [
            CurvePoint(
                card.id,
                card.data["annotations"],
                history.seconds_spent(db, table, card.created_at, LONGEST_ACTION_SECONDS) / 60,
                card.validation_score,
            )
            for card in cards
            if card.validation_score is not None and card.metric == cards[-1].metric
        ]
    metric = cards[-1].metric if cards else "score"
    return LearningCurve(metric, points, _verdict(metric, points))


def correction_trend(project: Project) -> list[Correction]:
    """One entry for each scan that was corrected or accepted, in the order of the work."""
    by_scan: dict[str, list[Edit]] = {}
    with project.read() as db:
        for edit in annotations.of_kinds(db, ["stroke", "mask"]):
            if edit.assisted:
                by_scan.setdefault(edit.image_id, []).append(edit)
    trend = []
    for edits in by_scan.values():
        accepted = [edit for edit in edits if edit.body.get("origin") == "accepted"]
        changed = _changed_share(project, accepted[0], accepted[-1]) if accepted else None
        trend.append(Correction(edits[0].created_at, len(edits) - bool(accepted), changed))
    return trend


def _changed_share(project: Project, first: Edit, last: Edit) -> float:
    if first.file == last.file:
        return 0
    before, after = read_raster(project, first), read_raster(project, last)
    return int(np.count_nonzero(before != after)) / max(int(np.count_nonzero(before | after)), 1)


def _verdict(metric: str, points: list[CurvePoint]) -> str:
    if not points:
        return "No model has been scored yet. Label some validation patients, then retrain."
    last = points[-1]
    halves = [point for point in points[:-1] if 2 * point.annotations <= last.annotations]
    if not halves:
        return "It is too early to tell. Retrain again once the annotations have doubled."
    gain = last.score - halves[-1].score
    advice = (
        "It has levelled off: more of the same is unlikely to help." if gain < LEVEL_GAIN else "Keep going."
    )
    return (
        f"From {halves[-1].annotations} to {last.annotations} annotations, "
        f"validation {metric} changed by {gain:+.3f}. {advice}"
    )
