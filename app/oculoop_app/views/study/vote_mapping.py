"""What the columns and values of a vote table mean, as the user sets them."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QSpinBox, QVBoxLayout, QWidget

from oculoop.errors import OculoopError
from oculoop.grading.scales import Scale
from oculoop.operations.vote_import import Layout
from oculoop_app.widgets.basics import column, frame, label, row, scrolling, tooltip
from oculoop_app.widgets.choices import Choice

_ROLES = {
    "": "Not used",
    "image": "Photograph's name",
    "graders": "One grader's votes",
    "adjudicator": "Adjudicator's rulings",
    "grader": "Grader's name",
    "grade": "Grade",
}
_MOST_VALUES = 50


class VoteMapping(QWidget):
    changed = Signal()

    def __init__(self, columns: list[str], scale: Scale, guess: Layout) -> None:
        super().__init__()
        guessed = {
            guess.image: "image",
            guess.adjudicator: "adjudicator",
            guess.grader: "grader",
            guess.grade: "grade",
        }
        guessed |= dict.fromkeys(guess.graders, "graders")
        self.roles = {name: Choice(_ROLES, guessed.get(name)) for name in columns}
        self.values: dict[str, Choice[str | None]] = {}
        self._meanings = {None: "Unknown: leave out", "": "No vote"} | {g.name: g.name for g in scale.grades}
        self._chosen: dict[str, str] = {}
        self._stopping = QSpinBox(maximum=100, prefix="once ", suffix=" agreed")
        self._stopping.setSpecialValueText("no")
        self._stopping.setToolTip(
            "If so, kappa uses each photograph's first reads: stopping early inflates it"
        )
        self._stopping.valueChanged.connect(self.changed)
        for choice in self.roles.values():
            choice.currentIndexChanged.connect(self.changed)
        self._values = scrolling(column())
        stopping = row(label("Did reading stop early?", "muted"), None, self._stopping)
        layout = row(spacing=24)
        layout.addLayout(column(label("What each column holds", "section"), scrolling(_lines(self.roles))), 1)
        layout.addLayout(column(label("What each value means", "section"), self._values, stopping), 1)
        self.setLayout(layout)

    def chosen_layout(self) -> Layout:
        named = {role: [name for name, box in self.roles.items() if box.value == role] for role in _ROLES}
        long = (
            len(named["grader"]) == len(named["grade"]) == 1 and not named["graders"] + named["adjudicator"]
        )
        wide = named["graders"] and not named["grader"] + named["grade"] and len(named["adjudicator"]) < 2
        if len(named["image"]) != 1 or not (long or wide):
            raise OculoopError(
                "Say which column has the photograph's name. Then mark each grader's column or, "
                "if there is a row per vote, the column of grader's names and the column of grades."
            )
        image, grader, grade, ruler = (
            next(iter(named[r]), None) for r in ("image", "grader", "grade", "adjudicator")
        )
        stopping = self._stopping.value() or None
        return Layout(image, grader, grade, tuple(named["graders"]), ruler, dict(self._chosen), stopping)

    def show_values(self, values: Mapping[str, str | None]) -> None:
        texts = sorted(values)[:_MOST_VALUES]
        if texts != list(self.values):
            self.values = {text: Choice(self._meanings, values[text]) for text in texts}
            for text, choice in self.values.items():
                choice.currentIndexChanged.connect(lambda _, text=text: self._choose(text))
            self._values.setWidget(frame(_lines(self.values)))

    def _choose(self, text: str) -> None:
        self._chosen[text] = self.values[text].value or ""
        self.changed.emit()


def _lines(choices: Mapping[str, Choice[Any]]) -> QVBoxLayout:
    return column(*(_line(text, box) for text, box in choices.items()), None, spacing=4)


def _line(text: str, box: QWidget) -> QHBoxLayout:
    name = label(text)
    name.setToolTip(tooltip(text))
    name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    line = row(name, box, 4)
    line.setStretchFactor(name, 1)
    return line
