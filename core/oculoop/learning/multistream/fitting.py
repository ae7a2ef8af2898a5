"""A screener from graded cases within a run's budget: encoding, training, choosing the rule, scoring."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from oculoop.arrays import Doubles
from oculoop.grading.scores import screening_scores
from oculoop.learning.device import free_memory, seed_everything, within_memory
from oculoop.learning.loop import Run
from oculoop.learning.multistream.cache import EncodedPhotos
from oculoop.learning.multistream.cases import LEAST_HARD_CASES, Cases, cases_by_stream
from oculoop.learning.multistream.referral import PAPER_BETA, Outputs, choose_rule, describe_rule, joined
from oculoop.learning.multistream.screener import Screener
from oculoop.learning.multistream.settings import ScreenerSettings
from oculoop.learning.multistream.training import Load, planned_steps, train_streams
from oculoop.progress import Cancelled, Progress, Update

_CPU_BATCH = 16  # Whole networks: the system would swap or kill the process sooner than refuse it memory.
_SAVING_HEADS_SECONDS, _SAVING_NETWORKS_SECONDS = 0.4, 3.0


@dataclass
class Fitted:
    screener: Screener
    notes: list[str]
    scores: dict[str, Any] = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    """The probability of a referable grade, by image id."""


def batch_size(settings: ScreenerSettings, device: torch.device) -> int:
    roomy = settings.frozen_blocks or device.type == "cuda"
    return settings.batch_size if roomy else min(settings.batch_size, _CPU_BATCH)


def start_run(
    screener: Screener, cases: Cases, seconds: float | None, reading_seconds: float, progress: Progress
) -> Run:
    settings = screener.settings
    members = cases_by_stream(cases.where(cases.splits == "train"), settings, screener.rule.first_referable)
    steps = sum(planned_steps(settings, members, batch_size(settings, screener.device)).values())
    limit = settings.seconds if seconds is None else seconds
    return Run(progress, seconds=limit and max(limit - reading_seconds, limit / 10), steps=steps)


def encode_in_time(
    screener: Screener, cases: Cases, photos: EncodedPhotos, run: Run
) -> tuple[Cases, list[str]]:
    """The cases that are encoded while enough time is left to train on them, and notes on the others."""
    missing = photos.missing(cases.image_ids.tolist())  # In order of hash, so any start is a fair sample.
    left_out, errors = set(missing), []
    for_training = (
        min(run.seconds_left / 2, 2 + len(cases) / 1000) if screener.frozen else run.seconds_left / 2
    )
    started = run.elapsed
    for done, (image_id, error) in enumerate(photos.add(missing), start=1):
        if error:
            errors.append(error)
        else:
            left_out.remove(image_id)
        seconds_left = (run.elapsed - started) / done * (len(missing) - done)
        run.progress(Update("Looking at new photographs", done, len(missing), seconds_left))
        if run.stopped:
            raise Cancelled
        if run.seconds_left < for_training < np.inf:
            break
    if len(errors) == len(cases):
        raise errors[0]
    reasons = {
        "could not be read, and were left out. `oculoop check` lists them": len(errors),
        "were left out for lack of time. The next training goes on with them": len(left_out) - len(errors),
    }
    notes = [
        f"{count} of {len(cases)} graded photographs {reason}." for reason, count in reasons.items() if count
    ]
    return cases.where(~np.isin(cases.image_ids, list(left_out))), notes


def fit(
    blank: Screener, cases: Cases, photos: EncodedPhotos, class_names: list[str], run: Run, seed: int
) -> Fitted:
    settings, train = blank.settings, cases.where(cases.splits == "train")
    members = cases_by_stream(train, settings, blank.rule.first_referable)
    scoring = len(cases) / 5000 if blank.frozen else 0.15 * run.seconds_left * (len(train) < len(cases))
    saving = _SAVING_HEADS_SECONDS if blank.frozen else _SAVING_NETWORKS_SECONDS
    run.reserve_seconds = saving + (scoring if np.isfinite(scoring) else 0)

    def attempt(device: torch.device, batch: int) -> Screener:
        seed_everything(seed)
        screener = Screener(settings, blank.classes, blank.rule, device)
        train_streams(screener, train, members, photos.load, run, batch)
        return screener

    screener = within_memory(attempt, blank.device, batch_size(settings, blank.device), run.progress)
    free_memory(blank.device)
    if not screener.streams:
        raise Cancelled
    run.reserve_seconds = saving
    fitted = Fitted(
        screener, [_describe_streams(screener, {name: int(m.sum()) for name, m in members.items()})]
    )
    held_out = dict(_held_out(screener, cases.where(cases.labels >= 0), photos.load, run))
    _settle_rule(fitted, held_out)
    for part, (scored, outputs) in held_out.items():
        fitted.scores[part], p_referable = _score(screener, scored, outputs, class_names)
        if part == "validation":
            fitted.validation = dict(zip(scored.image_ids.tolist(), p_referable.tolist(), strict=True))
    return fitted


def _held_out(
    screener: Screener, cases: Cases, load: Load, run: Run
) -> Iterator[tuple[str, tuple[Cases, Outputs]]]:
    """Outputs for cases that were not learnt from. Whole networks score as many as time allows."""
    for split in ("validation", "test", "train") if screener.frozen else ("validation", "test"):
        part, outputs = cases.where(cases.splits == split), []
        for start in range(0, len(part), screener.batch_size):
            if not screener.frozen and not run.seconds_left:
                break
            rows = slice(start, start + screener.batch_size)
            members = torch.from_numpy(part.fold[rows]) if split == "train" else None
            outputs.append(screener.apply_to(load(part.image_ids[rows].tolist()), members)[0])
            run.progress(Update("Scoring on held-out patients", start, len(part)))
        if outputs:
            said = joined(outputs)
            yield (
                "out-of-fold" if split == "train" else split,
                (part.where(np.arange(len(said.simple_logits))), said),
            )


def _settle_rule(fitted: Fitted, held_out: dict[str, tuple[Cases, Outputs]]) -> None:
    screener, settings = fitted.screener, fitted.screener.settings
    part = "out-of-fold" if screener.frozen else "validation"
    source = "There were too few held-out photographs to tune this rule."
    if settings.as_published:
        screener.rule = replace(screener.rule, beta=PAPER_BETA if settings.adaptive_threshold else None)
        source = "This is the paper's rule, untuned."
    elif part in held_out:
        cases, outputs = held_out[part]
        if chosen := choose_rule(screener.rule, outputs, cases.labels, settings.adaptive_threshold):
            screener.rule = chosen
            source = f"This rule was chosen on the {part} predictions, which flatters their scores a little."
    fitted.notes += [*describe_rule(screener.rule, "HC-Net" in screener.streams), source]


def _score(
    screener: Screener, cases: Cases, outputs: Outputs, names: list[str]
) -> tuple[dict[str, Any], Doubles]:
    said = screener.rule.decide(outputs)
    positive = cases.labels >= screener.rule.first_referable
    columns = (
        cases.labels,
        said.probabilities.argmax(1),
        positive,
        said.referable,
        said.p_referable,
        cases.patient_ids,
    )
    groups = {"all": np.ones(len(cases), bool), "hard": cases.hard}
    scores = {
        name: screening_scores(names, *(c[rows] for c in columns))
        for name, rows in groups.items()
        if rows.any()
    }
    return scores, said.p_referable


def _describe_streams(screener: Screener, counts: dict[str, int]) -> str:
    used = ", ".join(f"{name} ({counts[name]:,} photographs)" for name in screener.streams)
    if len(screener.streams) < len(counts):
        return f"Streams in use: {used}. Training ended before the rest."
    if len(counts) > 1 or not screener.settings.routing:
        return f"Streams in use: {used}."
    return (
        f"Streams in use: {used}. US-Net and HC-Net need training photographs with three votes or more: "
        f"at least {LEAST_HARD_CASES} on which the graders disagree, and one on which they agree."
    )
