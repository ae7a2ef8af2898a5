"""How well the graders agree: the coefficients, and a heat map of every pair."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout, QHeaderView, QTableView, QWidget

from oculoop.grading.agreement import TITLES, Agreement
from oculoop.operations.agreement import project_agreement
from oculoop.progress import Progress
from oculoop_app import theme
from oculoop_app.session import Session
from oculoop_app.views.study.page import MARGIN, Page, card, totals_would_unmask, withheld
from oculoop_app.widgets.basics import EmptyState, frame, label, row, tooltip
from oculoop_app.widgets.table import Index
from oculoop_app.widgets.wording import counted, with_interval

_MOST_NAMED_COLUMNS = 7
_FEWEST_TO_SHADE = 10


class AgreementPage(Page[Agreement | None]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.watch(session.votes_changed)

    def work(self, progress: Progress) -> Agreement | None:
        return (
            None
            if totals_would_unmask(self.session)
            else project_agreement(self.session.project, progress=progress)
        )

    def build(self, found: Agreement | None) -> QWidget:
        if found is None:
            return withheld(self.session)
        if not any(estimate.n for estimate in found.coefficients.values()):
            advice = "Agreement can be measured once two graders have voted on the same photographs."
            return EmptyState("handshake-outline", "Nothing to compare yet", advice)
        grid = QGridLayout()
        grid.setSpacing(10)
        lines = [("", "Value (95% interval)", "n")]
        for key, title in TITLES.items():
            each = found.coefficients[key]
            lines.append((title, with_interval(each.value, each.ci), f"{each.n:,}"))
        for line, texts in enumerate(lines):
            for place, text in enumerate(texts):
                grid.addWidget(label(text, "" if line else "section"), line, place)
        about = (
            f"{counted(found.votes, 'vote')} by {counted(len(found.graders), 'grader')}. "
            "n counts the photographs with two votes or more. Intervals come from resampling the patients."
        )
        notes = (label(note, "muted", wrap=True) for note in (about, *found.notes))
        overall = card("All graders", grid, 6, *notes, None)
        overall.setFixedWidth(420)
        advice = (
            "Weighted Cohen's kappa: 1 is perfect, 0 is chance. Point at a square for its interval. "
            f"In brackets: the pair shares fewer than {_FEWEST_TO_SHADE} photographs."
        )
        pairs = card("Each pair of graders", label(advice, "muted", wrap=True), _heat_map(found))
        return frame(row(overall, pairs, margin=MARGIN, spacing=12))


def _heat_map(found: Agreement) -> QTableView:
    view = QTableView()
    view.setSelectionMode(QTableView.SelectionMode.NoSelection)
    view.setModel(_Pairs(found, view))
    view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    small = "QTableView { font-size: 11px } QHeaderView::section { font-size: 11px; padding: 0 4px }"
    view.setStyleSheet(
        f"QTableView {{ border: none; background: transparent; gridline-color: {theme.PANEL} }}"
        f"QHeaderView, QHeaderView::section, QTableCornerButton::section"
        f"{{ border: none; background: {theme.PANEL} }}" + small * (len(found.graders) > _MOST_NAMED_COLUMNS)
    )
    for header, least in ((view.horizontalHeader(), 30), (view.verticalHeader(), 18)):
        header.setMinimumSectionSize(least)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    view.verticalHeader().setMaximumWidth(160)
    return view


class _Pairs(QAbstractTableModel):
    def __init__(self, found: Agreement, parent: QObject) -> None:
        super().__init__(parent)
        self._found, self._kappa = found, found.pair_matrix()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._kappa)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._kappa)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name = self._found.graders[section]
        if role != Qt.ItemDataRole.DisplayRole:
            return tooltip(name) if role == Qt.ItemDataRole.ToolTipRole else None
        if len(self._kappa) <= _MOST_NAMED_COLUMNS:
            return name
        return f"{section + 1}" + f"  {name}" * (side == Qt.Orientation.Vertical)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if math.isnan(kappa := self._kappa[index.row(), index.column()]):
            return None
        a, b = self._found.graders[index.row()], self._found.graders[index.column()]
        estimate = self._found.pairs.get((a, b)) or self._found.pairs[b, a]
        shade = QColor(theme.ACCENT if kappa >= 0 else theme.WARNING)
        firm = estimate.n >= _FEWEST_TO_SHADE
        shade.setAlphaF(0.06 + 0.64 * min(abs(kappa), 1) if firm else 0)
        by_role: dict[int, object] = {
            Qt.ItemDataRole.DisplayRole: f"{kappa:.2f}" if firm else f"({kappa:.2f})",
            Qt.ItemDataRole.ForegroundRole: QColor(theme.TEXT if firm else theme.MUTED),
            Qt.ItemDataRole.ToolTipRole: tooltip(f"{a} and {b}\n{estimate}"),
            Qt.ItemDataRole.BackgroundRole: shade,
            Qt.ItemDataRole.TextAlignmentRole: Qt.AlignmentFlag.AlignCenter,
        }
        return by_role.get(role)
