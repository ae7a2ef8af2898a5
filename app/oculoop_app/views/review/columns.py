"""The columns and filters of the list of photographs, in the user's words."""

import math
from collections.abc import Callable
from typing import NamedTuple

from oculoop.grading.entropy import FIRM_FROM_VOTES, HARD_ABOVE
from oculoop.operations.reviewing import CONFIDENT_FROM, Review


class Column(NamedTuple):
    sort: str
    title: str
    width: int
    text: Callable[[Review, int], str]
    meaning: str = ""


def number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.2f}"


def grade_name(review: Review, position: int) -> str:
    return "" if position < 0 else review.scale.grades[position].name


def case(review: Review, i: int) -> str:
    return "hard" if review.hard[i] else "" if math.isnan(review.entropy[i]) else "simple"


def _entropy(review: Review, i: int) -> str:
    text = number(review.entropy[i])
    return f"({text})" if text and review.provisional[i] else text


def _referral(review: Review, i: int) -> str:
    return ("refer" if review.referable[i] else "no") if review.stream[i] else ""


LABEL_ENTROPY = (
    "How far the graders disagree, from 0 (not at all) to 1 (evenly split). "
    f"It is provisional, and in brackets, below {FIRM_FROM_VOTES} votes."
)
PREDICTED_ENTROPY = "How far the model expects graders to disagree."
MODEL_UNCERTAINTY = "How unsure the model itself is, from 0 to 1."
STREAM = "Which of the model's networks answered: the one for simple cases or the one for hard cases."
CONFIDENT = f"The model is at least {CONFIDENT_FROM:.0%} sure, and the graders' label is on the other side."

_STATUS = {"masked": "", "needs adjudication": "to adjudicate"}

GRADERS_COLUMNS = (
    Column("name", "Photograph", 122, lambda r, i: "Masked" if r.masked[i] else r.names[i]),
    Column("votes", "Votes", 76, lambda r, i: "" if r.masked[i] else str(r.counts[i].sum())),
    Column("entropy", "Label\nentropy", 60, _entropy, LABEL_ENTROPY),
    Column("hard", "Case", 54, case, f"Hard is a label entropy above {HARD_ABOVE}, or a tie."),
    Column(
        "label", "Label", 94, lambda r, i: grade_name(r, r.label[i]), "Adjudicated, or else the consensus."
    ),
    Column("status", "Status", 92, lambda r, i: _STATUS.get(r.status[i], str(r.status[i]))),
)
MODEL_COLUMNS = (
    Column("predicted", "Model's\ngrade", 94, lambda r, i: grade_name(r, r.predicted[i])),
    Column("p_referable", "Chance\nreferable", 68, lambda r, i: number(r.p_referable[i])),
    Column("threshold", "Refer\nabove", 52, lambda r, i: number(r.threshold[i]), "The referral threshold."),
    Column("referable", "Referral", 62, _referral),
    Column(
        "predicted_entropy",
        "Predicted\nentropy",
        70,
        lambda r, i: number(r.predicted_entropy[i]),
        PREDICTED_ENTROPY,
    ),
    Column("stream", "Stream", 56, lambda r, i: str(r.stream[i]), STREAM),
    Column(
        "model_uncertainty",
        "Model\nuncertainty",
        80,
        lambda r, i: number(r.model_uncertainty[i]),
        MODEL_UNCERTAINTY,
    ),
)

GRADERS_FILTERS = {
    "": "All photographs",
    "needs adjudication": "Needing adjudication",
    "hard": "Hard cases",
    "simple": "Simple cases",
    "open": "Needing more votes",
    "agreed": "Agreed",
    "adjudicated": "Adjudicated",
    "ungradable": "Ungradable",
    "masked": "Masked from you",
}
MODEL_FILTERS = {
    "": "Any prediction",
    "disagrees": "Model confidently disagrees",
    "referred": "Referred by the model",
    "not referred": "Not referred by the model",
    "hard stream": "Hard stream",
    "simple stream": "Simple stream",
}
