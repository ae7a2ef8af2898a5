"""Changing how photographs are graded: the protocol and the scale."""

from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from oculoop.grading.protocols import Consensus, Protocol, ProtocolKind
from oculoop.operations import voting
from oculoop_app.session import Session
from oculoop_app.widgets.basics import label
from oculoop_app.widgets.choices import Choice
from oculoop_app.widgets.dialogs import TABLES, Dialog, ask, choose_file

_KINDS: dict[ProtocolKind, str] = {
    "until-agree": "Until enough graders agree",
    "fixed": "A fixed number of graders",
    "adjudicated": "A fixed number, and an adjudicator if they differ",
}
_CONSENSUS: dict[Consensus, str] = {
    "majority": "The majority",
    "dawid-skene": "Dawid-Skene: weighs graders by their reliability",
}


def ask_protocol(parent: QWidget, session: Session) -> None:
    now = voting.get_protocol(session.project)
    kind, consensus = Choice(_KINDS, now.kind), Choice(_CONSENSUS, now.consensus)
    graders = QSpinBox(minimum=1, maximum=100, value=now.graders)
    repeats = QSpinBox(
        maximum=100, suffix="% of each grader's photographs", value=round(100 * now.repeat_share)
    )
    kind.activated.connect(lambda: graders.setValue(2 if kind.value == "adjudicated" else 3))
    form = QFormLayout()
    for name, field in (
        ("Reading", kind),
        ("Graders", graders),
        ("Label", consensus),
        ("Hidden repeats", repeats),
    ):
        form.addRow(name, field)

    def save() -> None:
        voting.set_protocol(
            session.project, Protocol(kind.value, graders.value(), repeats.value() / 100, consensus.value)
        )
        session.votes_changed.emit()

    advice = "Every vote is kept. Hidden repeats measure how well a grader agrees with themselves."
    dialog = Dialog(parent, "Grading protocol", form, label(advice, "muted", wrap=True))
    dialog.add_button("Cancel")
    dialog.add_button("Use this protocol", save, primary=True)
    dialog.open()


def ask_scale(parent: QWidget, session: Session) -> None:
    def use(source: str | Path) -> None:
        voting.revise_scale(session.project, source)
        session.scale_changed.emit()

    text = (
        "A scale is a table with a row per grade and the columns grade, meaning (non-referable, referable or "
        "ungradable) and rubric. A grade that the new scale lacks is no longer offered, and keeps its votes."
    )
    answers = {
        "Five grades (gon)": lambda: use("gon"),
        "Referable or not": lambda: use("referable"),
        "From a file…": lambda: choose_file(parent, "Choose a scale", TABLES, use),
    }
    ask(parent, "Change the grading scale", text, answers)
