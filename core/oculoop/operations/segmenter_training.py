"""One training of the segmenter, from the project's annotations to a published model. It loads torch."""

import math
from dataclasses import asdict, replace
from functools import partial

from oculoop.errors import OculoopError
from oculoop.learning import weights
from oculoop.learning.device import (
    Device,
    announce,
    choose_device,
    describe,
    free_memory,
    seed_everything,
    within_memory,
)
from oculoop.learning.loop import Run
from oculoop.learning.uamm.examples import tissues_in
from oculoop.learning.uamm.inference import predict, to_bytes
from oculoop.learning.uamm.network import Network
from oculoop.learning.uamm.settings import SegmenterSettings, architecture_of
from oculoop.learning.uamm.training import Trainer
from oculoop.learning.uamm.validation import Score, Validator, score
from oculoop.operations.annotating import list_scans
from oculoop.operations.models import ModelCard, TrainingOutcome, current_model, publish_model
from oculoop.operations.projects import list_classes
from oculoop.operations.scan_examples import Examples, training_examples, validation_examples
from oculoop.operations.segmenter import load_network
from oculoop.progress import Cancelled, Progress, Stopped, Update
from oculoop.store import annotations, erasures, models
from oculoop.store.project import Project

_READING_SHARE = 0.35
_SAVING_SECONDS = 0.4
_MOST_VALIDATION_SCANS = 40
_NOTHING_TO_LEARN = (
    "There is nothing to learn from yet: no training scan has a stroke or a mask of {}. "
    "Draw on the first scans of the queue, or import labels. Validation and test scans do not count."
)


def train(
    project: Project,
    preset: str,
    settings: SegmenterSettings,
    seconds: float | None,
    seed: int,
    device_name: str,
    warm_start: bool,
    progress: Progress,
) -> TrainingOutcome:
    """See `operations.segmenter.train_segmenter`."""
    device, tissues = choose_device(device_name), list_classes(project)
    classes = ["background", *(tissue.name for tissue in tissues)]
    wanted = {tissue.id: tissue.name for tissue in tissues if not tissue.retired}
    if not any(r.image.split == "train" and (r.scribbled or r.mask_origin) for r in list_scans(project)):
        raise OculoopError(_NOTHING_TO_LEARN.format(" or ".join(wanted.values())))
    incumbent, incumbent_network = _incumbent(project)
    parent = (
        incumbent
        if warm_start and incumbent and _can_continue(project, incumbent, settings, classes)
        else None
    )
    if parent:
        settings = replace(settings, pretrained=parent.settings["pretrained"])
    try:
        announce(device, progress)
        file = (
            weights.fetch(settings.architecture.encoder, progress)
            if settings.pretrained and not parent
            else None
        )
    except Stopped:
        raise Cancelled from None

    steps = None
    if seconds is None:
        share = settings.warm_share if parent else 1
        seconds, steps = (
            settings.seconds and settings.seconds * share,
            settings.steps and math.ceil(settings.steps * share),
        )
    run = Run(progress, seconds=seconds, steps=steps)
    run.reserve_seconds = min(_SAVING_SECONDS + 0.005 * (seconds or 0), 0.2 * (seconds or 0))
    with project.read() as db:
        revision, inherited = annotations.revision(db), models.patients_of(db, parent.id) if parent else set()
    model = partial(predict, incumbent_network) if incumbent_network else None
    learning = training_examples(
        project, settings.architecture, _READING_SHARE * run.seconds_left, model, run.progress
    )
    labelled = set().union(*(tissues_in(example.dense) for example in learning.examples))
    if not labelled:
        raise OculoopError(_NOTHING_TO_LEARN.format(" or ".join(wanted.values())))
    most = int(min(_MOST_VALIDATION_SCANS, max(2, run.seconds_left / 2)))
    checking = validation_examples(project, most, run.progress)
    before = score(incumbent_network, checking.examples) if incumbent_network and checking.examples else None
    warnings = _warnings(
        learning, [name for class_id, name in wanted.items() if class_id not in labelled], settings
    )
    for warning in warnings:
        run.progress(Update("Starting", notice=warning))

    def attempt(device: Device, batch_size: int) -> tuple[Network, Score | None, SegmenterSettings, str]:
        seed_everything(seed)
        used = replace(settings, batch_size=batch_size)
        network = load_network(project, parent) if parent else Network(used.architecture, len(classes), file)
        validator = Validator(checking.examples, run)
        validator.watch(network.to(device))
        trained = Trainer(network, learning.examples, used, device, run, validator.watch).train(
            warm=bool(parent)
        )
        return *validator.finish(trained), used, describe(device)

    try:
        network, after, settings, place = within_memory(attempt, device, settings.batch_size, run.progress)
    finally:
        free_memory(device)
    if not run.steps_done:
        raise Cancelled
    saved = to_bytes(network)
    card = ModelCard(
        kind="segmenter",
        preset=preset,
        settings=asdict(settings)
        | {"seconds": seconds, "steps": run.steps_done, "started_from": parent and parent.id},
        classes=classes,
        seed=seed,
        device=place,
        seconds=run.elapsed,
        data_revision=revision,
        data=_counts(learning, checking),
        metric="Dice on scribbled pixels"
        if any(e.scribbles is not None for e in checking.examples)
        else "Dice",
        validation_score=after.mean if after else None,
        scores={f"Dice, {classes[c]}": dice for c, dice in after.by_class.items()} if after else {},
        curves=run.curves,
        notes=[*warnings, *_history(parent, run, checking)],
    )
    patients = inherited | {image.patient_id for image in learning.images + checking.images}
    tolerance = after.standard_error_against(before) if after and before else 0
    return publish_model(project, card, saved, patients, before.mean if before else None, tolerance=tolerance)


def _incumbent(project: Project) -> tuple[ModelCard, Network] | tuple[None, None]:
    """The model in use. A damaged one is no rival and no starting point: retraining is its remedy."""
    try:
        card = current_model(project, "segmenter")
        return (card, load_network(project, card)) if card else (None, None)
    except OculoopError:
        return None, None


def _can_continue(project: Project, card: ModelCard, settings: SegmenterSettings, classes: list[str]) -> bool:
    with project.read() as db:
        remembers_erased = erasures.any_since(db, card.created_at)
    alike = architecture_of(card.settings) == settings.architecture and len(card.classes) == len(classes)
    return alike and not remembers_erased and card.settings.get("pretrained") in (True, settings.pretrained)


def _warnings(learning: Examples, unlabelled: list[str], settings: SegmenterSettings) -> list[str]:
    warnings = [
        f"No training scan has any {name} marked, so the model cannot find it." for name in unlabelled
    ]
    if learning.left_out:
        warnings.append(
            f"There was time to read {len(learning.images)} of {len(learning.images) + learning.left_out} "
            "annotated scans. Retraining reads more, and so does a longer training."
        )
    if not settings.pretrained:
        warnings.append("Trained without pretrained weights, so it needs more annotations and more time.")
    return warnings


def _history(parent: ModelCard | None, run: Run, checking: Examples) -> list[str]:
    notes = [f"It went on learning from model {parent.id}."] if parent else []
    if run.stopped:
        notes.append("Training was stopped early.")
    if not all(image.grouped for image in checking.images):
        notes.append("Some scans were not grouped into patients, so the score may flatter.")
    return notes


def _counts(learning: Examples, checking: Examples) -> dict[str, int]:
    masks = sum(example.scribbles is None for example in learning.examples)
    return {
        "annotations": len(learning.examples),
        "masks": masks,
        "scribbled scans": len(learning.examples) - masks,
        "patients": len({image.patient_id for image in learning.images}),
        "validation scans": len(checking.examples),
    }
