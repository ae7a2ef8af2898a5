"""Work packets as the study's lead sees them: what is out, and merging what comes back."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from oculoop.operations.merging import MergeResult, merge_returns
from oculoop.operations.packets import Packet, give_up_packet, list_packets
from oculoop.progress import Progress
from oculoop_app.session import Session
from oculoop_app.views.study.page import MARGIN, Page
from oculoop_app.widgets.basics import EmptyState, button, column, frame, label, row, when
from oculoop_app.widgets.dialogs import ask, choose_files, tell
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.table import Table
from oculoop_app.widgets.wording import counted, first_lines

NOUNS = {"photo": "photograph", "scan": "scan"}


class PacketsPage(Page[list[Packet]]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.watch(session.votes_changed, session.images_changed)

    def work(self, progress: Progress) -> list[Packet]:
        return list_packets(self.session.project)[::-1]

    def build(self, found: list[Packet]) -> QWidget:
        menus = self.session.menus
        issue = button("Issue work packets…", menus["issue_packets"].trigger, "primary")
        if not found:
            advice = (
                "A packet is one file with a grader's images, under pseudonyms. They open it in Oculoop "
                "on their own PC, work offline, and send a small file back for you to merge."
            )
            return EmptyState("package-variant-closed", "Graders on other PCs", advice, issue)
        table = Table(["Grader", "Holds", "Issued", "State"])
        table.show_rows([_cells(packet) for packet in found])
        give_up = button("Stop waiting for it…", lambda: self._give_up(found[table.row or 0]))
        table.picked.connect(lambda place: give_up.setEnabled(not found[place].closed))
        table.pick(0)
        out = sum(not packet.closed for packet in found)
        summary = (
            f"{counted(out, 'packet')} still out"
            if out
            else "No packet is out. Issue the next round, if any."
        )
        merge = button("Merge returned work…", menus["merge_packets"].trigger)
        top = row(label(summary, "heading"), None, give_up, merge, issue)
        return frame(column(top, table, margin=MARGIN, spacing=12))

    def _give_up(self, packet: Packet) -> None:
        def give_up() -> None:
            give_up_packet(self.session.project, packet.id)
            self.refresh()

        text = "Its images can then go out in the next round. If the work comes back late, it still merges."
        ask(self, f"Stop waiting for {packet.grader}?", text, {"Stop waiting": give_up})


def merge_work(parent: QWidget, session: Session) -> None:
    def merge(paths: list[Path]) -> None:
        ProgressDialog(
            parent,
            "Merging returned work",
            lambda progress: merge_returns(session.project, paths, progress),
            done,
        )

    def done(result: MergeResult) -> None:
        session.votes_changed.emit()
        session.annotations_changed.emit()
        title = f"{counted(len(result.added), 'file')} merged" + f", {len(result.refused)} refused" * bool(
            result.refused
        )
        added = [f"{name}: {counted(count, 'new record')}." for name, count in result.added.items()]
        tell(parent, title, first_lines([*result.refused, *result.notes, *added], most=25))

    choose_files(parent, "Choose the files that graders returned", merge)


def _cells(packet: Packet) -> list[str]:
    holds = counted(packet.images, NOUNS[packet.kind])
    return [packet.grader, holds, when(packet.created_at), "Closed" if packet.closed else "Waiting"]
