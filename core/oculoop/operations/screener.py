"""Training the multi-stream screener on a project's votes. Applying it is in `screening`."""

import time
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from oculoop.errors import OculoopError
from oculoop.grading.scores import auc, resampled_weights
from oculoop.learning.multistream.cases import Cases, gradable_cases
from oculoop.learning.multistream.referral import Rule
from oculoop.learning.multistream.settings import PRESETS as PRESETS
from oculoop.learning.multistream.settings import ScreenerSettings as ScreenerSettings
from oculoop.learning.multistream.settings import choose_settings
from oculoop.operations.ledger import load_ledger
from oculoop.operations.models import ModelCard, TrainingOutcome, publish_model
from oculoop.operations.screening import encoded_photos
from oculoop.operations.screening import heat_map as heat_map
from oculoop.operations.screening import predict_grades as predict_grades
from oculoop.operations.screening import refresh_photo_predictions as refresh_photo_predictions
from oculoop.progress import Progress, Stopped, Update, silent
from oculoop.store import images, photo_predictions, votes
from oculoop.store.project import Project

if TYPE_CHECKING:
    from oculoop.learning.loop import Run


def warm_up(project: Project) -> None:
    """Do the slow imports now, so that a later training starts at once."""
    for module in "oculoop.learning.multistream.fitting", "scipy.optimize":
        import_module(module)


def train_screener(
    project: Project,
    *,
    preset: str | ScreenerSettings = "quick",
    seconds: float | None = None,
    seed: int = 0,
    device: str = "auto",
    pretrained: bool = True,
    progress: Progress = silent,
) -> TrainingOutcome:
    """Train on the training patients' votes, and use the model unless it is clearly worse than the last."""
    settings, started = choose_settings(preset, pretrained), time.perf_counter()
    with project.read() as db:
        tally, revision = load_ledger(db).tally, votes.revision(db)
        by_id = {photo.id: photo for photo in images.of_kind(db, "photo")}
    rows = [by_id[image_id] for image_id in tally.image_ids]
    cases = gradable_cases(tally, [row.patient_id for row in rows], [row.split for row in rows])
    classes = [grade.name for grade in tally.scale.gradable]
    rule = Rule(sum(not grade.referable for grade in tally.scale.gradable))
    _check_enough(cases, rule, "Grade more photographs, or import votes.")
    reading_seconds = time.perf_counter() - started

    from oculoop.learning import weights
    from oculoop.learning.device import announce, choose_device, describe
    from oculoop.learning.multistream import fitting
    from oculoop.learning.multistream.screener import Screener

    blank = Screener(settings, len(classes), rule, choose_device(device))
    if settings.pretrained:
        weights.fetch(settings.backbone, progress)
    run = fitting.start_run(blank, cases, seconds, reading_seconds, progress)
    announce(blank.device, run.progress)
    photos = encoded_photos(project, blank)
    cases, notes = fitting.encode_in_time(blank, cases, photos, run)
    _check_enough(cases, rule, " ".join(notes))
    for note in notes:
        run.progress(Update("Training", notice=note))
    validation = cases.where((cases.splits == "validation") & (cases.labels >= 0))
    try:
        before = _incumbent_predictions(project, validation, run)
    except Stopped:
        before = {}
        notes.append("There was no time to compare it with the earlier model.")
    fitted = fitting.fit(blank, cases, photos, classes, run, seed)

    score, incumbent_score, tolerance = _compare(validation, rule, fitted.validation, before)
    if score is not None:
        run.report("Saving", {"Validation AUC": score})
    if not all(row.grouped for row in rows):
        notes.append("Photographs without a patient count as a patient each, which may flatter the scores.")
    train = cases.where(cases.splits == "train")
    data = {
        "annotations": int(train.votes.sum()),
        "photographs": len(train),
        "hard cases": int(train.hard.sum()),
    }
    described, tensors = fitted.screener.saved()
    card = ModelCard(
        kind="screener",
        preset=settings.name,
        settings=described,
        classes=classes,
        seed=seed,
        device=describe(fitted.screener.device),
        seconds=round(reading_seconds + run.elapsed, 2),
        data_revision=revision,
        data=data,
        metric="AUC",
        validation_score=score,
        scores=fitted.scores,
        curves=run.curves,
        notes=fitted.notes + notes,
    )
    return publish_model(
        project, card, tensors, cases.patient_ids.tolist(), incumbent_score, tolerance=tolerance
    )


def _check_enough(cases: Cases, rule: Rule, remedy: str) -> None:
    labels = cases.labels[(cases.splits == "train") & (cases.labels >= 0)]
    referable = int((labels >= rule.first_referable).sum())
    if referable in (0, len(labels)):
        raise OculoopError(
            "The screener needs both referable and non-referable photographs of training patients. "
            f"There are {referable} referable and {len(labels) - referable} non-referable. {remedy}"
        )


def _incumbent_predictions(project: Project, cases: Cases, run: "Run") -> dict[str, float]:
    """Raises `Stopped` if they would take over a third of the time left, as whole networks' may."""
    deadline = run.elapsed + run.seconds_left / 3

    def progress(update: Update) -> None:
        run.progress(update)
        if run.elapsed > deadline and update.done != update.total:
            raise Stopped

    try:
        refresh_photo_predictions(project, cases.image_ids.tolist(), progress)
    except OculoopError:  # Retraining is the remedy for a model that no longer loads.
        return {}
    with project.read() as db:
        return photo_predictions.p_referable(db)


def _compare(
    cases: Cases, rule: Rule, new: Mapping[str, float], old: Mapping[str, float]
) -> tuple[float | None, float | None, float]:
    """Both models' AUC on the same cases, and how far two equally good models may differ there by chance."""
    cases = cases.where(np.isin(cases.image_ids, list(new)))
    positive = cases.labels >= rule.first_referable
    if positive.all() or not positive.any():
        return None, None, 0
    weights = resampled_weights(cases.patient_ids)
    new_auc = auc(positive, np.array([new[key] for key in cases.image_ids]), weights)
    if not old.keys() >= new.keys():
        return float(new_auc[0]), None, 0
    old_auc = auc(positive, np.array([old[key] for key in cases.image_ids]), weights)
    return float(new_auc[0]), float(old_auc[0]), 2 * float(np.nanstd(new_auc - old_auc))
