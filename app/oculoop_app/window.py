"""The main window. It only assembles: navigation, the current screen, menus and the status bar."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QMainWindow, QStackedWidget

from oculoop_app import commands
from oculoop_app.actions import SCREEN_NAMES
from oculoop_app.failures import explain
from oculoop_app.menus import Menus
from oculoop_app.preferences import preferences, recent, remember, stored_layout
from oculoop_app.views.welcome.screen import WelcomeScreen
from oculoop_app.widgets.basics import frame, row
from oculoop_app.widgets.chrome import Navigation, StatusBar
from oculoop_app.widgets.dialogs import Reporter, ask, dropped_paths, reporting, tell

# The store, numpy and OpenCV are loaded only once a project opens, which keeps the launch short.
if TYPE_CHECKING:
    from oculoop_app.session import Session
    from oculoop_app.views.screen import Screen


class Window(QMainWindow, Reporter):
    def __init__(self) -> None:
        super().__init__()
        self.session: Session | None = None
        self.screens: dict[str, Screen] = {}
        self.current = "welcome"
        self.person = next(iter(recent("people")), "")
        self.menus = Menus(self, self.report)
        self.welcome = WelcomeScreen(self.menus, self.open_project)
        self._navigation, self._status = Navigation(self.menus), StatusBar(self.menus)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        self._errors_showing: set[str] = set()
        self.setStatusBar(self._status)
        self.setCentralWidget(frame(row(self._navigation, self._stack, spacing=0)))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(stored_layout("geometry")):
            self.resize(self.screen().availableSize() * 0.9)
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.go_to("welcome")

    def open_project(self, path: Path) -> None:
        """Open a project's folder or a work packet, in place of the current project."""
        from oculoop_app.views.opening import open_path

        if self._may_close(lambda: self.open_project(path)):
            with reporting(self):
                open_path(self, path)

    def set_session(self, session: "Session") -> None:
        self.close_project()
        self.session = session
        session.training.running_changed.connect(self._route)
        session.scale_changed.connect(self._rebuild, Qt.ConnectionType.QueuedConnection)
        self._status.follow(session)
        remember("projects", session.project.folder)
        self.go_to(session.first_screen())

    def close_project(self) -> None:
        self._drop_screens()
        session, self.session = self.session, None
        self.go_to("welcome")
        if session:
            self._status.clear()
            session.deleteLater()
            with reporting(self):
                session.close()

    def set_person(self, name: str) -> None:
        """Screens are built anew, so that nothing one person saw is left for the next."""
        self.person = name
        remember("people", name)
        if self.session and not self.session.assignment:
            self.session.person = name
        self._rebuild()

    def go_to(self, name: str) -> None:
        try:
            if name != "welcome" and name not in self.screens:
                module = import_module(f"oculoop_app.views.{name}.screen")
                self.screens[name] = getattr(module, f"{name.title()}Screen")(self.session)
                self.screens[name].actions_changed.connect(self._route)
                self._stack.addWidget(self.screens[name])
            self.current = name
            if name in ("scribble", "grade"):
                remember("loops", name)
            self._stack.setCurrentWidget(shown := self.screens.get(name, self.welcome))
            shown.setFocus()
        finally:
            self._route()

    def report(self, error: BaseException) -> None:
        text = str(explain(self.session.project if self.session else None, error))
        # A failure that repeats, say on every repaint, gets one dialog.
        if text not in self._errors_showing:
            self._errors_showing.add(text)
            tell(self, "That did not work", text).finished.connect(lambda: self._errors_showing.discard(text))

    def event(self, event: QEvent) -> bool:
        # Enter in a text box belongs to the box, not to a shortcut such as Done.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            typing = isinstance(self.focusWidget(), QLineEdit | QAbstractSpinBox)
            event.setAccepted(typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))
            return True
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        with reporting(self):
            commands.take_drop(self, dropped_paths(event))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_close(self.close))
        if event.isAccepted():
            preferences().setValue("geometry", self.saveGeometry())
            self.close_project()

    def _may_close(self, then: Callable[[], object]) -> bool:
        if self.session is None or not self.session.training.running:
            return True
        cancel = self.session.training.cancel
        answers = {"Cancel the training": lambda: (cancel(), then()), "Keep training": None}
        ask(
            self,
            "A model is still training",
            "Your labels are saved, but this training would be lost.",
            answers,
            "",
        )
        return False

    def _rebuild(self) -> None:
        self._drop_screens()
        self.go_to(self.current)

    def _drop_screens(self) -> None:
        self._stack.setCurrentWidget(self.welcome)
        while self.screens:
            _, screen = self.screens.popitem()
            self._stack.removeWidget(screen)
            screen.deleteLater()

    def _route(self) -> None:
        handlers = dict(commands.handlers(self))
        person = self.session.person if self.session else self.person
        if screen := self.screens.get(self.current):
            handlers |= screen.handlers()
        self.menus.route(handlers, screen.labels() if screen else {})
        self.menus["change_person"].setIconText(person.replace("&", "&&") or "Who is working?")
        for name in SCREEN_NAMES:
            self.menus[f"go_{name}"].setChecked(name == self.current)
        self._navigation.show_offered(in_packet="return_packet" in handlers)
        self.setWindowTitle(f"{self.session.project.folder.name} – Oculoop" if self.session else "Oculoop")
        self.welcome.show_person(person)
