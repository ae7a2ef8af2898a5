"""A real window, and a user who works it with mouse and keyboard."""

import multiprocessing
import threading
import time

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLabel

from oculoop_app.theme import apply_theme
from oculoop_app.window import Window
from oculoop_app.workers import threads


class User:
    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, None

    @property
    def session(self):
        return self.window.session

    @property
    def screen(self):
        return self.window.screens[self.window.current]

    @property
    def dialog(self):
        """The topmost open dialog, or None."""
        return next((d for d in reversed(self.window.findChildren(QDialog)) if d.isVisible()), None)

    def starts(self):
        self.window = Window()
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(1366, 740)
        self.window.show()
        self.qtbot.waitExposed(self.window)

    def opens(self, folder, person="tester", screen=None):
        if self.window is None:
            self.starts()
        self.window.set_person(person)
        self.window.open_project(folder)
        if screen:
            self.goes_to(screen)
        self.rests()

    def becomes(self, person):
        self.window.set_person(person)
        self.rests()

    def goes_to(self, screen):
        self.chooses(f"go_{screen}")
        assert self.window.current == screen, self.reads()

    def chooses(self, action_id):
        """Pick an action from its menu."""
        assert self.window.menus[action_id].isVisible(), f"{action_id} is not on offer"
        self.window.menus[action_id].trigger()
        self.rests()

    def presses(self, *keys):
        """Keys such as "2", "Return" or "Ctrl+Z", with no pause between them."""
        for key in keys:
            top = self.dialog or self.window
            if not top.isActiveWindow():
                top.activateWindow()
                self.waits_until(top.isActiveWindow)
            combination = QKeySequence(key)[0]
            QTest.keyClick(top.windowHandle(), combination.key(), combination.keyboardModifiers())

    def types(self, text):
        QTest.keyClicks((self.dialog or self.window).focusWidget(), text)

    def clicks(self, text):
        """Click the visible button with this text, in the open dialog if there is one."""
        buttons = [b for b in (self.dialog or self.window).findChildren(QAbstractButton) if b.isVisible()]
        found = [b for b in buttons if text in (b.text(), b.accessibleName()) and b.isEnabled()]
        assert found, f"No button {text!r} among {[b.text() for b in buttons]}"
        QTest.mouseClick(found[0], Qt.MouseButton.LeftButton)

    def picks(self, path):
        """Answer the open file dialog."""
        dialog = self.dialog
        assert isinstance(dialog, QFileDialog)
        dialog.setDirectory(str(path.parent))
        dialog.focusWidget().setText(path.name)
        dialog.accept()

    def drags(self, canvas, *points_xy, button=Qt.MouseButton.LeftButton):
        """Press, move and release at these image pixels. One point is a click."""
        kinds = [QEvent.Type.MouseButtonPress, *[QEvent.Type.MouseMove] * (len(points_xy) - 1)]
        for kind, point in (
            *zip(kinds, points_xy, strict=True),
            (QEvent.Type.MouseButtonRelease, points_xy[-1]),
        ):
            position = canvas.viewportTransform().map(QPointF(*point))
            changed = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else button
            held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else button
            on_screen = canvas.viewport().mapToGlobal(position)
            event = QMouseEvent(kind, position, on_screen, changed, held, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(canvas.viewport(), event)

    def sees(self, canvas, point_xy):
        """The (red, green, blue) on screen at an image pixel."""
        picture = canvas.viewport().grab().toImage()
        position = canvas.viewportTransform().map(QPointF(*point_xy)) * picture.devicePixelRatio()
        return picture.pixelColor(int(position.x()), int(position.y())).getRgb()[:3]

    def reads(self):
        """All visible label text, of the open dialog if there is one."""
        labels = (self.dialog or self.window).findChildren(QLabel)
        return "\n".join(each.text() for each in labels if each.isVisible())

    def waits_until(self, condition, seconds=20):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * seconds)

    def rests(self):
        """Let every task on a thread finish, and whatever those start. Worker processes go on."""
        for _ in range(2):  # Painting may start more.
            QApplication.processEvents()
            while threads.tasks_running():
                time.sleep(0.001)
                QApplication.processEvents()

    def quits(self):
        self.window.close_project()
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.window = None


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


@pytest.fixture
def user(themed, qtbot, caplog, tmp_path, monkeypatch):
    """Fails the test if a thread or worker outlives the window, or an unexpected error was shown."""
    for name in ("HOME", "USERPROFILE", "HF_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    before = set(threading.enumerate())
    user = User(qtbot)
    yield user
    if user.window:
        user.quits()
    for thread in set(threading.enumerate()) - before:
        thread.join(1)
        assert not thread.is_alive(), f"{thread.name} outlived the window"
    assert not multiprocessing.active_children()
    assert not [record for record in caplog.get_records("call") if record.name == "oculoop_app.failures"]
