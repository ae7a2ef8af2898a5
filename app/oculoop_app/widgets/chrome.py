"""The frame around every screen: the navigation rail and the status bar."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QSizePolicy, QStatusBar

from oculoop_app.actions import SCREENS
from oculoop_app.menus import Menus
from oculoop_app.widgets.basics import column, label, tooltip
from oculoop_app.widgets.progress import describe

if TYPE_CHECKING:
    from oculoop_app.session import Session

_MESSAGE_MS = 12_000


class Navigation(QFrame):
    def __init__(self, menus: Menus) -> None:
        super().__init__()
        self.setProperty("role", "navigation")
        self._buttons = [menus.button(action.id) for action in SCREENS] + [menus.button("return_packet")]
        menus["return_packet"].setIconText("Return\nwork")
        for button in self._buttons:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.setIconSize(QSize(24, 24))
            button.setFixedWidth(60)
        self.setLayout(column(*self._buttons, None, margin=4, spacing=4))

    def show_offered(self, *, in_packet: bool) -> None:
        """A grader with a packet sees only what they can use."""
        for button in self._buttons:
            button.setVisible(button.isEnabled() or not (in_packet or button is self._buttons[-1]))


class StatusBar(QStatusBar):
    """Passing remarks on the left. On the right, training in progress and who is working."""

    def __init__(self, menus: Menus) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 4, 0)
        self.remark, self._training = label(role="muted"), label()
        self.remark.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._fade = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._fade.timeout.connect(self.remark.clear)
        self.addWidget(self.remark, 1)
        self.addPermanentWidget(self._training)
        for action_id in ("show_keys", "change_person"):
            button = menus.button(action_id, text=True)
            button.setIconSize(QSize(16, 16))
            self.addPermanentWidget(button)

    def follow(self, session: "Session") -> None:
        def show_training() -> None:
            self._training.setText(describe(session.training.update) if session.training.running else "")

        session.message.connect(self._say)
        session.training.changed.connect(show_training)

    def clear(self) -> None:
        self._say("")
        self._training.clear()

    def _say(self, text: str) -> None:
        self.remark.setText(text)
        self.remark.setToolTip(tooltip(text))
        self._fade.start()
