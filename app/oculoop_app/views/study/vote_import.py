"""Importing a table of votes, after a look at the table and at what it would add."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from oculoop.errors import OculoopError
from oculoop.formats.tables import Table as Sheet
from oculoop.operations.vote_import import Layout, VotePlan, apply_votes, plan_votes, read_vote_table
from oculoop.operations.voting import get_scale
from oculoop_app.failures import explain
from oculoop_app.session import Session
from oculoop_app.views.study.vote_mapping import VoteMapping
from oculoop_app.widgets.dialogs import TABLES, Dialog, choose_file, room_for, tell
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.table import Table
from oculoop_app.widgets.wording import first_lines
from oculoop_app.workers.threads import Latest

_MOST_LINES = 500


def import_votes(parent: QWidget, session: Session) -> None:
    def read(path: Path) -> tuple[Sheet, Layout]:
        sheet = read_vote_table(path)
        with suppress(OculoopError):  # The dialog then asks what the columns are.
            return sheet, plan_votes(session.project, sheet).layout
        return sheet, Layout()

    def chosen(path: Path) -> None:
        ProgressDialog(
            parent,
            "Reading the table",
            lambda _: read(path),
            lambda found: VoteImport(parent, session, *found),
        )

    choose_file(parent, "Choose a table of votes", TABLES, chosen)


class VoteImport(Dialog):
    def __init__(self, parent: QWidget, session: Session, sheet: Sheet, guess: Layout) -> None:
        preview, outcome = Table(), QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        preview.show_rows(sheet.rows, sheet.columns)
        mapping = VoteMapping(sheet.columns, get_scale(session.project), guess)
        for part, share in ((preview, 0.31), (mapping, 0.49), (outcome, 0.2)):
            part.setFixedSize(820, round(share * room_for(parent, 460)))
        super().__init__(parent, f"Import votes from {sheet.name}", preview, mapping, outcome)
        self._parent, self._session, self._sheet = parent, session, sheet
        self.mapping, self.outcome = mapping, outcome
        self._plan: VotePlan | None = None
        self._planning = Latest(self)
        mapping.changed.connect(self._replan)
        self.add_button("Cancel")
        self.add_button("Import", self._import, primary=True)
        self._replan()
        self.open()

    def _replan(self) -> None:
        self._plan = None
        self._problem.hide()
        self._planning.cancel()
        try:
            layout = self.mapping.chosen_layout()
        except OculoopError as error:
            self._failed(error)
        else:
            self.outcome.setPlainText("Checking…")
            project, sheet = self._session.project, self._sheet
            self._planning.run(lambda _: plan_votes(project, sheet, layout), self._planned, self._failed)

    def _planned(self, plan: VotePlan) -> None:
        self._plan = plan
        self.mapping.show_values(plan.values)
        self.outcome.setPlainText(first_lines(plan.summary(), _MOST_LINES))

    def _failed(self, error: Exception) -> None:
        self.outcome.setPlainText(str(explain(self._session.project, error)))

    def _import(self) -> None:
        plan, parent, session = self._plan, self._parent, self._session
        if plan is None or not plan.records:
            raise OculoopError("There is no vote to import yet. The box above says why.")

        def done(applied: VotePlan) -> None:
            session.votes_changed.emit()
            left_out = " Unknown values and unmatched names were left out." * bool(
                plan.unknown_values or plan.unmatched
            )
            tell(parent, "The votes are in", applied.summary()[0] + left_out)

        ProgressDialog(
            parent, "Importing votes", lambda _: apply_votes(session.project, plan, session.person), done
        )
