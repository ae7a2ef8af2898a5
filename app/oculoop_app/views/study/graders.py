"""Each grader against the others' consensus, and withdrawing one."""

from PySide6.QtWidgets import QScrollArea, QWidget

from oculoop.operations.agreement import GraderQuality, grader_quality
from oculoop.operations.graders import reinstate_grader, withdraw_grader
from oculoop.operations.voting import get_scale
from oculoop.progress import Progress
from oculoop_app.session import Session
from oculoop_app.views.study.page import MARGIN, Page, card, totals_would_unmask, withheld
from oculoop_app.widgets.basics import EmptyState, button, column, frame, label, row, scrolling
from oculoop_app.widgets.dialogs import ask
from oculoop_app.widgets.plots import ConfusionMatrix
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.table import Table
from oculoop_app.widgets.wording import counted, with_interval

_COLUMNS = {
    "Grader": "",
    "Votes": "",
    "Sensitivity": "Of the photographs that the others would refer, the share that this one refers.",
    "Specificity": "Of the photographs that the others would not refer, the share that this one does not.",
    "Agreement with self": "On hidden repeats, which the protocol can switch on.",
    "Time per read": "The median, of the reads made in Oculoop.",
    "Assisted": "Votes cast after seeing other opinions.",
    "Skipped": "",
}


class GradersPage(Page[list[GraderQuality] | None]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._picked = 0
        self.watch(session.votes_changed)

    def work(self, progress: Progress) -> list[GraderQuality] | None:
        return None if totals_would_unmask(self.session) else grader_quality(self.session.project)

    def build(self, found: list[GraderQuality] | None) -> QWidget:
        if found is None:
            return withheld(self.session)
        if not found:
            advice = "Once photographs have votes, each grader is compared with the others here."
            return EmptyState("account-group-outline", "No graders yet", advice)
        table, detail = Table(list(_COLUMNS), list(_COLUMNS.values())), scrolling(column())
        table.show_rows([_cells(grader) for grader in found])
        table.picked.connect(lambda place: self._show_grader(detail, found[place], place))
        table.pick(self._picked)
        advice = "Each grader is judged against the consensus of the others. In brackets: 95% intervals."
        layout = column(label(advice, "muted", wrap=True), table, detail, margin=MARGIN, spacing=12)
        layout.setStretchFactor(table, 4)
        layout.setStretchFactor(detail, 5)
        return frame(layout)

    def _show_grader(self, area: QScrollArea, grader: GraderQuality, place: int) -> None:
        self._picked = place
        names = [grade.name for grade in get_scale(self.session.project).grades]
        matrix = ConfusionMatrix(grader.confusion.tolist(), names, "The others said", "This grader said")
        matrix.setMinimumWidth(130 + 100 * min(len(names), 6))
        if grader.withdrawn:
            advice, act = "Withdrawn: their votes are kept, and count for nothing.", "Reinstate"
        else:
            advice, act = "Withdrawing a grader reopens their cases. The record is kept.", "Withdraw…"
        action = button(act, lambda: self._change(grader) if grader.withdrawn else self._ask(grader))
        side = column(label(advice, "muted", wrap=True), row(action, None), None)
        area.setWidget(card(grader.name, row(matrix, 24, side, None)))

    def _ask(self, grader: GraderQuality) -> None:
        text = (
            f"Their {counted(grader.votes, 'vote')} and any rulings will stop counting, "
            "and those photographs go back to the other graders. You can reinstate them later."
        )
        ask(self, f"Withdraw {grader.name}?", text, {"Withdraw": lambda: self._change(grader)})

    def _change(self, grader: GraderQuality) -> None:
        session, change = self.session, reinstate_grader if grader.withdrawn else withdraw_grader
        ProgressDialog(
            self,
            "Updating the study",
            lambda _: change(session.project, grader.name, session.person),
            lambda _: session.votes_changed.emit(),
        )


def _cells(grader: GraderQuality) -> list[str]:
    estimates = grader.sensitivity, grader.specificity, grader.self_agreement
    return [
        grader.name + " (withdrawn)" * grader.withdrawn,
        f"{grader.votes:,}",
        *(
            with_interval(each.value, each.ci) + f", n = {each.n:,}" * (each.value is not None)
            for each in estimates
        ),
        "–" if grader.median_seconds is None else f"{grader.median_seconds:.1f} s",
        f"{grader.assisted:,}",
        f"{grader.skipped:,}",
    ]
