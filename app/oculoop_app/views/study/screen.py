"""The Study screen's tabs, and the actions that it handles for the whole window."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.screen import Screen
from oculoop_app.views.study.agreement import AgreementPage
from oculoop_app.views.study.erasing import ask_erasure
from oculoop_app.views.study.exports import ask_export, ask_report
from oculoop_app.views.study.graders import GradersPage
from oculoop_app.views.study.issuing import Issuing
from oculoop_app.views.study.masks import MasksPage
from oculoop_app.views.study.overview import OverviewPage
from oculoop_app.views.study.packets import PacketsPage, merge_work
from oculoop_app.views.study.protocol import ask_protocol, ask_scale
from oculoop_app.views.study.spur_import import import_spurs
from oculoop_app.views.study.stopping import StoppingPage
from oculoop_app.views.study.vote_import import import_votes
from oculoop_app.widgets.basics import column


class StudyScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._packets = PacketsPage(session)
        self.pages: dict[str, Screen] = {
            "Overview": OverviewPage(session),
            "Graders": GradersPage(session),
            "Agreement": AgreementPage(session),
            "Mask agreement": MasksPage(session),
            "Packets": self._packets,
            "Can we stop?": StoppingPage(session),
        }
        self.tabs = QTabWidget()
        for title, page in self.pages.items():
            self.tabs.addTab(page, title)
        self._issuing = Issuing(self, session, self._show_packets)
        self.setLayout(column(4, self.tabs, spacing=0))
        self.setFocusProxy(self.tabs)

    def handlers(self) -> Handlers:
        dialogs = {
            "import_votes": import_votes,
            "import_landmarks": import_spurs,
            "export": ask_export,
            "report": ask_report,
            "merge_packets": merge_work,
            "protocol": ask_protocol,
            "grading_scale": ask_scale,
            "erase": ask_erasure,
        }
        handlers: Handlers = {name: partial(start, self, self.session) for name, start in dialogs.items()}
        return {**handlers, "issue_packets": self._issuing.start}

    def _show_packets(self) -> None:
        self.tabs.setCurrentWidget(self._packets)
        self._packets.refresh()
