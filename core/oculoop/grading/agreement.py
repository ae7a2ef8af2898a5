"""How well graders agree: every coefficient with its n and a bootstrap interval by patient."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from oculoop.arrays import Doubles
from oculoop.grading import coefficients
from oculoop.grading.bootstrap import Estimate, estimate, resample_counts
from oculoop.grading.dawid_skene import dawid_skene
from oculoop.grading.entropy import Ints
from oculoop.grading.reads import Reads
from oculoop.grading.tally import pool_ungradable
from oculoop.progress import Progress, track

TITLES = {
    "raw_agreement": "Raw agreement",
    "fleiss_kappa": "Fleiss kappa",
    "gwet_ac1": "Gwet's AC1",
    "alpha_nominal": "Krippendorff's alpha, nominal",
    "alpha_ordinal": "Krippendorff's alpha, ordinal",
}
MAX_GRADERS_IN_PAIRS = 100


@dataclass(frozen=True)
class Agreement:
    coefficients: dict[str, Estimate]
    """By the keys of TITLES. An n counts the items with two votes or more."""
    graders: list[str]
    pairs: dict[tuple[str, str], Estimate]
    """Cohen's kappa of each two graders who share an item, with quadratic weights if grades have an order."""
    priors: dict[str, float]
    """Dawid and Skene's estimate of each grade's true share."""
    items: int
    votes: int
    notes: list[str]

    def pair_matrix(self) -> Doubles:
        """`pairs` as a square in the order of `graders`, with NaN where there is no value."""
        matrix, at = np.full((len(self.graders),) * 2, np.nan), self.graders.index
        for (a, b), kappa in self.pairs.items():
            matrix[at(a), at(b)] = matrix[at(b), at(a)] = np.nan if kappa.value is None else kappa.value
        return matrix

    def to_json(self) -> dict[str, Any]:
        return {
            **{key: asdict(value) for key, value in self.coefficients.items()},
            "cohen_kappa": [{"graders": pair, **asdict(kappa)} for pair, kappa in self.pairs.items()],
            "dawid_skene": {"priors": self.priors},
            **{name: getattr(self, name) for name in ("graders", "items", "votes", "notes")},
        }


@np.errstate(divide="ignore", invalid="ignore")
def measure_agreement(
    reads: Reads,
    patients: Ints,
    graders: Sequence[str],
    grades: Sequence[str],
    ordered: int | None,
    samples: int,
    progress: Progress,
) -> Agreement:
    """The first `ordered` grades are in order and the rest mean ungradable; with None, none has an order."""
    votes, first = reads.votes(), reads.unconditional()
    classes = len(grades) if ordered is None else ordered
    found = {}
    patterns, weights, n = _resample(pool_ungradable(first.counts(), classes), patients, samples)
    for name in ("raw_agreement", "fleiss_kappa", "gwet_ac1"):
        found[name] = estimate(getattr(coefficients, name)(patterns, weights), n)
    notes = []
    if later := len(votes.item) - len(first.item):
        notes.append(
            f"{later} votes were asked for only because earlier ones disagreed. They count in alpha, "
            "but would bias raw agreement, kappa and AC1, which use each photograph's first reads."
        )
        patterns, weights, n = _resample(pool_ungradable(votes.counts(), classes), patients, samples)
    found["alpha_nominal"] = estimate(coefficients.krippendorff_alpha(patterns, weights, ordinal=False), n)
    if ordered is None:
        found["alpha_ordinal"] = Estimate(None, None, 0)
        notes.append(
            f"The grades ({', '.join(grades)}) have no known order, so there is no ordinal alpha and "
            "Cohen's kappa is unweighted. Give the order with --order."
        )
    else:
        gradable = patterns[:, :classes]
        alpha = coefficients.krippendorff_alpha(gradable, weights, ordinal=True)
        found["alpha_ordinal"] = estimate(alpha, int(weights[0] @ (gradable.sum(axis=1) > 1)))
    if ungradable := int((votes.grade >= classes).sum()):
        notes.append(
            f"{ungradable} ungradable votes count as one grade, except in ordinal alpha and Cohen's kappa."
        )
    if len(np.unique(patients)) == len(patients):
        notes.append("Each image is taken as its own patient in the intervals.")
    present = np.unique(votes.grader)
    pairs = {}
    if len(present) > MAX_GRADERS_IN_PAIRS:
        notes.append(f"Cohen's kappa is given for up to {MAX_GRADERS_IN_PAIRS} graders.")
    else:
        given = np.full((reads.shape[1], reads.shape[0]), -1, np.int8)
        given[first.grader, first.item] = np.where(first.grade < classes, first.grade, -1)
        read_by = {a: np.flatnonzero(given[a] >= 0) for a in present}
        for a, b in track(list(combinations(present, 2)), "Comparing graders", progress):
            if len(shared := read_by[a][given[b, read_by[a]] >= 0]):
                cells = given[a, shared].astype(np.int64) * classes + given[b, shared]
                tables = resample_counts(cells, patients[shared], classes**2, samples, seed=0)
                kappa = coefficients.cohen_kappa(
                    tables.reshape(-1, classes, classes), quadratic=bool(ordered)
                )
                pairs[graders[a], graders[b]] = estimate(kappa, len(shared))
    priors = (
        dict(zip(grades, dawid_skene(reads).priors.round(6).tolist(), strict=True)) if len(present) else {}
    )
    names = [graders[i] for i in present]
    return Agreement(found, names, pairs, priors, len(np.unique(votes.item)), len(votes.item), notes)


def _resample(counts: Ints, patients: Ints, samples: int) -> tuple[Ints, Doubles, int]:
    """The distinct patterns of votes, their weights in each sample, and the number of items with a pair."""
    voted = counts.any(axis=1)
    kind = np.zeros(voted.sum(), np.int64)
    for column in counts[voted].T:  # Numbering the patterns column by column is faster than sorting rows.
        kind = np.unique(kind * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    patterns = counts[voted][np.unique(kind, return_index=True)[1]]
    weights = resample_counts(kind, patients[voted], len(patterns), samples, seed=0)
    return patterns, weights, int((counts.sum(axis=1) > 1).sum())
