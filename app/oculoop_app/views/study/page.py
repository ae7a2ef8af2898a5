"""What the tabs of the Study screen share: they work their figures out on a thread, then lay them out."""

from typing import Generic, TypeVar

from PySide6.QtWidgets import QFrame, QWidget

from oculoop.operations.graders import grading_status
from oculoop.operations.reviewing import hidden_opinions
from oculoop.progress import Progress
from oculoop_app.failures import explain
from oculoop_app.session import Session
from oculoop_app.views.screen import Screen
from oculoop_app.widgets.basics import EmptyState, Part, button, column, frame, label
from oculoop_app.widgets.progress import ProgressBar
from oculoop_app.workers.threads import Latest

T = TypeVar("T")

MARGIN = 16
_FEWEST_PHOTOS_TO_HIDE_AMONG = 20


class Page(Screen, Generic[T]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._working = Latest(self)
        self._content: QWidget = EmptyState(
            "timer-sand", "Working it out", "You can go on with other screens."
        )
        self._bar = ProgressBar()
        self._bar.setFixedHeight(2)
        policy = self._bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._bar.setSizePolicy(policy)
        self._layout = column(self._bar, self._content, spacing=0)
        self.setLayout(self._layout)

    def work(self, progress: Progress) -> T:
        """Runs on a thread, so it touches no widget."""
        raise NotImplementedError

    def build(self, found: T) -> QWidget:
        raise NotImplementedError

    def refresh(self) -> None:
        self._bar.show()
        self._working.run(self.work, lambda found: self._show(self.build(found)), self._failed)

    def _failed(self, error: Exception) -> None:
        cause = str(explain(self.session.project, error))
        self._show(EmptyState("alert-outline", "That did not work", cause, button("Try again", self.refresh)))

    def _show(self, content: QWidget) -> None:
        self._bar.hide()
        self._layout.replaceWidget(self._content, content)
        self._content.hide()
        self._content.deleteLater()
        self._content = content


def card(title: str, *parts: Part) -> QFrame:
    return frame(column(label(title, "heading"), *parts, margin=14), "card")


def totals_would_unmask(session: Session) -> bool:
    """Statistics on a handful of photographs would show a grader the votes that are masked from them."""
    status = grading_status(session.project)
    few = status.photos - status.by_status["ungraded"] < _FEWEST_PHOTOS_TO_HIDE_AMONG
    return few and bool(hidden_opinions(session.project, session.person))


def withheld(session: Session) -> EmptyState:
    advice = (
        f"Fewer than {_FEWEST_PHOTOS_TO_HIDE_AMONG} photographs have votes, so these figures would give away "
        "votes on some that you have not graded. Grade them, or show their opinions in Review."
    )
    return EmptyState(
        "eye-off-outline", "Masked for now", advice, button("Grade", session.menus["go_grade"].trigger)
    )
