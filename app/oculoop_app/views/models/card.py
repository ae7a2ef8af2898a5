"""A model's card, beside another model for comparison."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QTabWidget

from oculoop.operations.models import ModelCard
from oculoop_app import theme
from oculoop_app.widgets.basics import Part, column, frame, label, row, when
from oculoop_app.widgets.plots import ConfusionMatrix, plot
from oculoop_app.widgets.progress import duration
from oculoop_app.widgets.wording import with_interval

_CASES = {"all": "All cases", "hard": "Hard cases"}


def score_of(card: ModelCard) -> str:
    return "not checked" if card.validation_score is None else f"{card.validation_score:.3f}"


def card_view(title: str, card: ModelCard, other_title: str, other: ModelCard | None) -> QFrame:
    compared = {title: _facts(card)} | ({other_title: _facts(other)} if other else {})
    notes = label(" ".join(card.notes), wrap=True)
    versions = ", ".join(f"{name} {version}" for name, version in card.versions.items())
    summary = row(column(_table(compared, headed=other is not None), None), column(notes, None), spacing=24)
    summary.setStretch(0, 1)
    summary.setStretch(1, 1)
    parts: list[Part] = [label(title, "heading"), summary]
    if card.kind == "screener" and card.scores:
        parts.append(tabs := QTabWidget())
        for held_out, by_cases in card.scores.items():
            if "all" in by_cases:
                tabs.addTab(_screener_scores(by_cases, card.classes), f"{held_out.capitalize()} patients")
    parts += [6, label(f"Model {card.id}, seed {card.seed}; {versions}", "muted", wrap=True), None]
    return frame(column(*parts, margin=16), "card")


def _facts(card: ModelCard) -> dict[str, str]:
    return {
        f"Validation {card.metric}": score_of(card),
        **{name: f"{value:.3f}" for name, value in card.scores.items() if isinstance(value, float)},
        "Trained": when(card.created_at),
        "Preset": card.preset.capitalize(),
        "Took": duration(card.seconds),
        "Device": card.device,
        **{
            what.replace("_", " ").capitalize(): f"{n:,}"
            for what, n in card.data.items()
            if what != "annotations"
        },
    }


def _table(columns: dict[str, dict[str, str]], *, headed: bool = True) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    grid.setVerticalSpacing(4)
    names = list(dict.fromkeys(name for values in columns.values() for name in values))
    top = Qt.AlignmentFlag.AlignTop
    for line, name in enumerate(names, start=1):
        grid.addWidget(label(name, "muted"), line, 0, top)
    for place, (heading, values) in enumerate(columns.items(), start=1):
        if headed:
            grid.addWidget(label(heading, "section"), 0, place)
        grid.setColumnStretch(place, 1)
        for line, name in enumerate(names, start=1):
            grid.addWidget(label(values.get(name, "–"), wrap=True), line, place)
    return grid


def _screener_scores(by_cases: dict[str, Any], grades: list[str]) -> QFrame:
    columns, roc = {}, plot("1 − specificity", "Sensitivity")
    roc.setFixedSize(340, 230)
    roc.setRange(xRange=(0, 1), yRange=(0, 1))
    roc.getPlotItem().legend.setOffset((-8, -8))
    roc.plot([0, 1], [0, 1], pen=pg.mkPen(theme.DISABLED, style=Qt.PenStyle.DashLine))
    for (cases, name), colour in zip(_CASES.items(), theme.SERIES, strict=False):
        if scores := by_cases.get(cases):
            heading = f"{name} ({scores['photos']:,} photographs, {scores['patients']:,} patients)"
            columns[heading] = {
                metric: with_interval(**value, decimals=3) for metric, value in scores["metrics"].items()
            }
            if scores["roc"]:
                roc.plot(*np.transpose(scores["roc"]), pen=pg.mkPen(colour, width=2), name=name)
    matrix = ConfusionMatrix(by_cases["all"]["confusion"], grades, "Graders", "Model")
    intervals = label("Brackets give 95% intervals.", "muted")
    return frame(column(8, row(roc, matrix, spacing=24), _table(columns), intervals, None))
