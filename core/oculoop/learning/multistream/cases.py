"""The graded photographs as the streams see them, and which stream learns from which."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from oculoop.arrays import Doubles
from oculoop.grading.entropy import Bools, Ints, vote_distribution
from oculoop.grading.tally import Tally
from oculoop.learning.multistream.settings import FOLDS, ScreenerSettings

LEAST_HARD_CASES = 4


@dataclass(frozen=True)
class Cases:
    """One row per gradable photograph with a vote or a ruling."""

    image_ids: NDArray[np.str_]
    patient_ids: NDArray[np.str_]
    splits: NDArray[np.str_]
    votes: Ints
    targets: Doubles
    """(N, K) shares of the votes. An adjudicator's ruling weighs as much as all of them."""
    labels: Ints
    """-1 for a tie."""
    entropy: Doubles
    firm: Bools
    hard: Bools
    fold: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, chosen: Bools | Ints) -> "Cases":
        return Cases(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def with_folds(self) -> "Cases":
        """Patients stay whole, and are dealt out by their worst grade so that the folds are alike."""
        # By their first photograph, not their id, so that the same data give the same model in any project.
        _, first, patient = np.unique(self.patient_ids, return_index=True, return_inverse=True)
        patient, worst = first[patient], np.full(len(self), -2)
        np.maximum.at(worst, patient, np.where(self.splits == "train", self.labels, -2))
        return replace(self, fold=np.argsort(np.argsort(worst, kind="stable"))[patient] % FOLDS)


def gradable_cases(tally: Tally, patient_ids: list[str], splits: list[str]) -> Cases:
    """`patient_ids` and `splits` follow the tally's rows."""
    ruling = tally.adjudicated[:, None] & (tally.label[:, None] == np.arange(tally.counts.shape[1]))
    everything = Cases(
        np.array(tally.image_ids, str),
        np.array(patient_ids, str),
        np.array(splits, str),
        tally.counts.sum(axis=1),
        vote_distribution(vote_distribution(tally.counts) + ruling),
        tally.label,
        np.nan_to_num(tally.entropy),
        ~tally.provisional,
        tally.hard,
        np.zeros_like(tally.label),
    )
    return everything.where(everything.targets.any(axis=1) & ~tally.ungradable).with_folds()


def cases_by_stream(cases: Cases, settings: ScreenerSettings, first_referable: int) -> dict[str, Bools]:
    """The streams that these cases can support, in the order of training, with the cases of each."""
    labelled = cases.labels >= 0
    enough = (cases.firm & cases.hard).sum() >= LEAST_HARD_CASES and (cases.firm & ~cases.hard).any()
    if not (settings.routing and enough):
        return {"SC-Net": labelled}
    simple = labelled & ~cases.hard
    if len(set(cases.labels[simple] >= first_referable)) < 2:
        simple = labelled
    # On hard cases alone, HC-Net forgets the simple ones that US-Net will also send it.
    hard = cases.hard if settings.as_published else np.ones(len(cases), bool)
    return {"SC-Net": simple, "US-Net": cases.firm, "HC-Net": hard & (labelled | settings.vote_targets)}
