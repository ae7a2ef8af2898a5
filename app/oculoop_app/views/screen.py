"""What every screen of an open project has in common."""

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from oculoop_app.menus import Handlers
from oculoop_app.session import Session


class Screen(QWidget):
    actions_changed = Signal()
    """Emit this when `handlers` or `labels` would answer differently."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = True

    def handlers(self) -> Handlers:
        """The actions on offer while this screen shows. An error raised by one is shown to the user."""
        return {}

    def labels(self) -> dict[str, str]:
        """Other names for actions, by id."""
        return {}

    def refresh(self) -> None:
        """Read the project again. Called on first showing, and after a watched signal."""

    def watch(self, *signals: SignalInstance) -> None:
        """Refresh after any of these: at once if the screen is showing, or else when it next shows."""
        for signal in signals:
            signal.connect(self._changed)

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._changed()

    def _changed(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()
