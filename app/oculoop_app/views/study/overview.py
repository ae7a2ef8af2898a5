"""How far the study has come, in counts that reveal no grade, and the ways in and out."""

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from oculoop.grading.protocols import Protocol
from oculoop.grading.scales import Scale
from oculoop.operations import voting
from oculoop.operations.graders import GradingStatus, grading_status
from oculoop.operations.status import Status, project_status
from oculoop.progress import Progress
from oculoop_app import theme
from oculoop_app.session import Session
from oculoop_app.views.study.page import MARGIN, Page, card
from oculoop_app.widgets.bars import Bar, Bars
from oculoop_app.widgets.basics import button, column, label, row, scrolling
from oculoop_app.widgets.wording import capital, counted

Found = tuple[Status, GradingStatus, Protocol, Scale]

_STAGES = {
    "ungraded": ("No vote yet", theme.DISABLED),
    "open": ("Need more votes", theme.ACCENT),
    "needs adjudication": ("Need adjudication", theme.WARNING),
    "agreed": ("Agreed", theme.GOOD),
    "adjudicated": ("Adjudicated", theme.GOOD),
}


class OverviewPage(Page[Found]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.watch(session.images_changed, session.annotations_changed, session.votes_changed)

    def work(self, progress: Progress) -> Found:
        project = self.session.project
        return (
            project_status(project),
            grading_status(project),
            voting.get_protocol(project),
            voting.get_scale(project),
        )

    def build(self, found: Found) -> QWidget:
        status, grading, protocol, scale = found
        cards = (
            self._photos(grading),
            self._scans(status),
            self._protocol(protocol, scale),
            self._patients(status),
        )
        grid = QGridLayout()
        grid.setSpacing(12)
        for number, each in enumerate(cards):
            grid.addWidget(each, *divmod(number, 2))
            grid.setColumnStretch(number % 2, 1)
        advice = (
            "Export labels, masks and measurements, or write one page with the flow, agreement and scores."
        )
        buttons = self._action("export", "primary"), self._action("report")
        results = card("Results", row(label(advice, "muted"), None, *buttons))
        return scrolling(column(grid, results, None, margin=MARGIN, spacing=12))

    def _action(self, action_id: str, role: str = "") -> QPushButton:
        action = self.session.menus[action_id]
        return button(action.text(), action.trigger, role)

    def _photos(self, grading: GradingStatus) -> QWidget:
        bars = [
            _bar(_STAGES[stage][0], count, grading.photos, _STAGES[stage][1])
            for stage, count in grading.by_status.items()
        ]
        summary = f"{counted(grading.votes, 'vote')} by {counted(grading.graders, 'grader')}."
        if grading.reads_needed:
            summary += f" At least {grading.reads_needed:,} more to go."
        return card(
            counted(grading.photos, "photograph"),
            label(
                summary if grading.photos else "Import fundus photographs to grade them.", "muted", wrap=True
            ),
            Bars(bars if grading.photos else ()),
            None,
            row(self._action("import_photos"), self._action("import_votes"), None),
        )

    def _scans(self, status: Status) -> QWidget:
        bars = [
            _bar("Scribbled", status.scribbled, status.scans),
            _bar("Full mask", status.masked, status.scans),
        ]
        advice = (
            "Scribbles and full masks both train the model."
            if status.scans
            else "Import AS-OCT scans to scribble on them."
        )
        return card(
            counted(status.scans, "scan"),
            label(advice, "muted", wrap=True),
            Bars(bars if status.scans else ()),
            None,
            row(*map(self._action, ("import_scans", "import_scribbles", "import_masks")), None),
        )

    def _protocol(self, protocol: Protocol, scale: Scale) -> QWidget:
        repeats = f"{protocol.repeat_share:.0%}" if protocol.repeat_share else "none"
        consensus = "the majority" if protocol.consensus == "majority" else "Dawid-Skene's estimate"
        return card(
            "Grading protocol",
            label(f"Each photograph is {protocol}.", wrap=True),
            label(
                f"Its label is {consensus}, unless adjudicated. Hidden repeats: {repeats}.",
                "muted",
                wrap=True,
            ),
            label(f"Grades: {', '.join(grade.name for grade in scale.offered)}.", "muted", wrap=True),
            None,
            row(self._action("protocol"), self._action("grading_scale"), None),
        )

    def _patients(self, status: Status) -> QWidget:
        splits = [
            _bar(capital(split), status.splits.get(split, 0), status.patients)
            for split in ("train", "validation", "test")
        ]
        advice = "Models are scored on patients that they have not learnt from."
        if status.ungrouped_images:
            advice = (
                f"No patient is known for {counted(status.ungrouped_images, 'image')}: scores may flatter."
            )
        return card(
            counted(status.patients, "patient"),
            label(advice, "warning" if status.ungrouped_images else "muted", wrap=True),
            Bars(splits if status.patients else ()),
            None,
            row(self._action("erase"), None),
        )


def _bar(name: str, count: int, total: int, colour: str = theme.ACCENT) -> Bar:
    return Bar(name, count / max(total, 1), f"{count:,}", colour)
