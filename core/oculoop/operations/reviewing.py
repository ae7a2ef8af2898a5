"""Votes beside predictions, for review. A photograph that the viewer still owes a vote on shows neither."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles
from oculoop.errors import OculoopError
from oculoop.formats.names import folded
from oculoop.grading.entropy import Bools, Ints
from oculoop.grading.scales import Scale
from oculoop.grading.tally import Tally
from oculoop.operations.ledger import load_ledger, photo_names, protocol_of
from oculoop.store import images, photo_predictions, votes
from oculoop.store.project import Project
from oculoop.store.votes import Vote

CONFIDENT_FROM = 0.9


@dataclass(frozen=True)
class Review:
    """One row per photograph. What is masked or missing is blank: '', 0, False, -1 or NaN."""

    scale: Scale
    image_ids: list[str]
    masked: Bools
    names: list[str]
    counts: Ints
    """(N, grades) votes."""
    label: Ints
    """A position in `scale.grades`, as is `predicted`."""
    entropy: Doubles
    provisional: Bools
    hard: Bools
    status: NDArray[np.object_]
    probabilities: Doubles
    predicted: Ints
    p_referable: Doubles
    threshold: Doubles
    referable: Bools
    predicted_entropy: Doubles
    stream: NDArray[np.object_]
    model_uncertainty: Doubles
    disagrees: Bools
    """The model is confident, and on the other side of referral from the graders' label."""

    def select(
        self,
        sort: str = "name",
        descending: bool = False,
        only: Iterable[str] = (),
        text: str = "",
        entropy: tuple[float, float] | None = None,
    ) -> Ints:
        """The rows that pass all the filters, sorted. Blanks come last, and masked rows after them."""
        keep = np.ones(len(self.image_ids), dtype=bool)
        for name in only:
            keep &= _named(FILTERS, name)(self)
        if wanted := folded(text):
            keep &= np.array([wanted in folded(name) for name in self.names], dtype=bool)
        if entropy:
            keep &= (entropy[0] <= self.entropy) & (self.entropy <= entropy[1])
        key = np.asarray(_named(SORTS, sort)(self), dtype=np.float64)
        order = np.lexsort((-key if descending else key, self.masked))
        return np.asarray(order[keep[order]])

    def histogram(self, bins: int = 10) -> tuple[Ints, Doubles]:
        """The counts and bin edges of label entropy."""
        return np.histogram(self.entropy[~np.isnan(self.entropy)], bins, (0, 1))


def _ranks(values: Sequence[str] | NDArray[np.object_]) -> Doubles:
    distinct, ranks = np.unique(np.array([value.lower() for value in values], object), return_inverse=True)
    return np.where(distinct == "", np.nan, np.arange(len(distinct)))[ranks]


SORTS: Mapping[str, Callable[[Review], NDArray[Any]]] = {
    "name": lambda r: _ranks(r.names),
    "votes": lambda r: r.counts.sum(axis=1),
    "label": lambda r: np.where(r.label < 0, np.nan, r.label),
    "entropy": lambda r: r.entropy,
    "hard": lambda r: r.hard,
    "status": lambda r: _ranks(r.status),
    "predicted": lambda r: np.where(r.predicted < 0, np.nan, r.predicted),
    "p_referable": lambda r: r.p_referable,
    "threshold": lambda r: r.threshold,
    "referable": lambda r: np.where(r.stream == "", np.nan, r.referable),
    "predicted_entropy": lambda r: r.predicted_entropy,
    "stream": lambda r: _ranks(r.stream),
    "model_uncertainty": lambda r: r.model_uncertainty,
    "disagrees": lambda r: r.disagrees,
}
FILTERS: Mapping[str, Callable[[Review], Bools]] = {
    "hard": lambda r: r.hard,
    "simple": lambda r: ~r.hard & ~np.isnan(r.entropy),
    "needs adjudication": lambda r: r.status == "needs adjudication",
    "adjudicated": lambda r: r.status == "adjudicated",
    "agreed": lambda r: r.status == "agreed",
    "open": lambda r: (r.status == "open") | (r.status == "ungraded"),
    "ungradable": lambda r: r.label >= len(r.scale.gradable),
    "referred": lambda r: r.referable,
    "not referred": lambda r: ~r.referable & (r.stream != ""),
    "hard stream": lambda r: r.stream == "hard",
    "simple stream": lambda r: r.stream == "simple",
    "disagrees": lambda r: r.disagrees,
    "masked": lambda r: r.masked,
}


@dataclass(frozen=True)
class PhotoReview:
    masked: bool
    row: Review
    records: list[Vote]
    """Current votes, then repeats, skips and adjudications; none while masked."""


def review_photos(project: Project, viewer: str) -> Review:
    """All photographs. The viewer's later vote on any that this shows is recorded as assisted."""
    _note_look(project, viewer)
    with project.read() as db:
        # One large thing at a time: only what is shown of each outlives it.
        names = photo_names(db)
        ledger = load_ledger(db)
        tally, masked = ledger.tally, ledger.masked(viewer)
        del ledger
        said = photo_predictions.for_review(db, len(tally.scale.gradable))
    return _review(tally, masked, names, said)


def review_photo(project: Project, image_id: str, viewer: str) -> PhotoReview:
    _note_look(project, viewer)
    with project.read() as db:
        name = images.get(db, image_id).name
        ledger, records = load_ledger(db, image_id), votes.live(db, image_id)
        tally = ledger.tally
        said = photo_predictions.for_review(db, len(tally.scale.gradable), image_id)
        # Weighing split votes takes every grader's whole record.
        if protocol_of(db).consensus == "dawid-skene" and np.count_nonzero(tally.all_counts) > 1:
            whole = load_ledger(db).tally
            tally = replace(tally, label=whole.label[[whole.image_ids.index(image_id)]])
    row = _review(tally, ledger.masked(viewer), [name], said)
    shown = [] if row.masked[0] else ledger.counted("repeat", "skip", "adjudication")
    return PhotoReview(bool(row.masked[0]), row, [records[i] for i in shown])


def hidden_opinions(project: Project, viewer: str) -> list[str]:
    """The masked photographs that have votes: those that an export or a report would give away."""
    with project.read() as db:
        ledger = load_ledger(db)
    return ledger.ids(ledger.masked(viewer) & ledger.tally.all_counts.any(axis=1))


def unmask(project: Project, image_ids: Iterable[str], viewer: str) -> None:
    """Let the viewer see these photographs' votes and predictions. Their later vote on one is assisted."""
    wanted = list(dict.fromkeys(image_ids))
    with project.write() as db:
        ledger = load_ledger(db, images.get(db, wanted[0]).id if len(wanted) == 1 else None)
        masked = set(ledger.ids(ledger.masked(viewer)))
        votes.add(db, [Vote(image_id, viewer, "unmask") for image_id in wanted if image_id in masked])


def _note_look(project: Project, viewer: str) -> None:
    with project.read() as db:
        news = votes.last_added(db) > votes.last_look(db, viewer)
    if news:
        with project.write() as db:
            votes.add_event(db, "reviewed", viewer, viewer)


def _named(choices: Mapping[str, Callable[[Review], NDArray[Any]]], name: str) -> Callable[[Review], Any]:
    if name not in choices:
        raise OculoopError(f"'{name}' is not one of {', '.join(choices)}.")
    return choices[name]


def _review(tally: Tally, masked: Bools, names: list[str], said: NDArray[np.void]) -> Review:
    scale, shown, classes = tally.scale, ~masked, len(tally.scale.gradable)
    for field in said.dtype.names or ():
        said[field][masked] = {"O": "", "b": False, "f": np.nan}[said[field].dtype.kind]
    positions = {grade.name: i for i, grade in enumerate(scale.grades)}
    label, p_referable, referred = np.where(shown, tally.label, -1), said["p_referable"], said["referable"]
    should_refer = np.array([grade.referable for grade in scale.grades])[label]
    p_wrong = np.where(should_refer, 1 - p_referable, p_referable)
    status = tally.status
    status[masked] = "masked"
    return Review(
        scale=scale,
        image_ids=tally.image_ids,
        masked=masked,
        names=["" if hidden else name for name, hidden in zip(names, masked.tolist(), strict=True)],
        counts=tally.all_counts * shown[:, None],
        label=label,
        entropy=np.where(shown, tally.entropy, np.nan),
        provisional=tally.provisional & shown,
        hard=tally.hard & shown,
        status=status,
        probabilities=said["probabilities"],
        predicted=np.array([positions.get(grade, -1) for grade in said["grade"]], dtype=np.int64),
        p_referable=p_referable,
        threshold=said["threshold"],
        referable=referred,
        predicted_entropy=said["predicted_entropy"],
        stream=said["stream"],
        model_uncertainty=said["model_uncertainty"],
        disagrees=(label >= 0) & (label < classes) & (referred != should_refer) & (p_wrong >= CONFIDENT_FROM),
    )
