"""Each grader against the consensus of the others, and against themselves."""

from dataclasses import dataclass

import numpy as np

from oculoop.grading.bootstrap import Estimate, proportion
from oculoop.grading.entropy import Ints, plurality
from oculoop.grading.reads import Reads, cross_count
from oculoop.grading.scales import Scale
from oculoop.grading.tally import majority

_NON_REFERABLE, _REFERABLE, _UNGRADABLE = range(3)


@dataclass(frozen=True)
class Accuracy:
    confusion: Ints
    """(the others' grade, the grader's), in the order of the scale. Ties among the others are left out."""
    sensitivity: Estimate
    specificity: Estimate


def against_others(own: Reads, others: Ints, scale: Scale, patients: Ints, samples: int) -> Accuracy:
    """`others` is (own votes, grades): what everyone else said of each item that this grader voted on."""
    consensus = majority(others, len(scale.gradable))
    known = consensus >= 0
    confusion = cross_count((consensus[known], own.grade[known]), (len(scale.grades),) * 2)
    # Others who split between two referable grades still agree to refer.
    side = np.array([int(grade.referable) if grade.gradable else _UNGRADABLE for grade in scale.grades])
    truth, said = plurality(others @ np.eye(3, dtype=np.int64)[side]), side[own.grade]

    def rate(condition: int) -> Estimate:
        cases = (truth == condition) & (said != _UNGRADABLE)
        return proportion((said[cases] == condition).astype(np.int64), patients[own.item[cases]], samples, 0)

    return Accuracy(confusion, rate(_REFERABLE), rate(_NON_REFERABLE))


def self_agreement(own: Reads, patients: Ints, samples: int) -> Estimate:
    """The share of one grader's repeats that gave the grade of their vote."""
    votes, voted = own.votes(), np.full(own.shape[0], -1)
    voted[votes.item] = votes.grade
    repeats = own.where(own.repeat & (voted[own.item] >= 0))
    same = repeats.grade == voted[repeats.item]
    return proportion(same.astype(np.int64), patients[repeats.item], samples, 0)
