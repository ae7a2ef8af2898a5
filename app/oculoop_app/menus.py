"""The table of actions made live: menus, shortcuts and tool buttons, routed to whoever handles them now."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QToolButton

from oculoop_app.actions import MENUS, Action
from oculoop_app.theme import icon

Handlers = Mapping[str, Callable[[], object]]
"""What to call, by action id."""


class Menus:
    def __init__(self, window: QMainWindow, report: Callable[[BaseException], None]) -> None:
        self._report = report
        self._handlers: Handlers = {}
        self._rows = {row.id: row for groups in MENUS.values() for group in groups for row in group}
        self._actions = {row.id: self._make(row, window) for row in self._rows.values()}
        self._menus = {title: window.menuBar().addMenu(title) for title in MENUS}
        for title, groups in MENUS.items():
            for group in groups:
                self._menus[title].addSeparator()
                self._menus[title].addActions([self._actions[row.id] for row in group])

    def __getitem__(self, action_id: str) -> QAction:
        return self._actions[action_id]

    def route(self, handlers: Handlers, labels: Mapping[str, str]) -> None:
        """Offer just the handled actions. `labels` renames some of them for now."""
        self._handlers = handlers
        for action_id, action in self._actions.items():
            action.setVisible(action_id in handlers)
            action.setText(labels.get(action_id, self._rows[action_id].text).replace("&", "&&"))
        for title, groups in MENUS.items():
            offered = any(row.id in handlers for group in groups for row in group)
            self._menus[title].menuAction().setVisible(offered)

    def button(self, action_id: str, *, text: bool = False) -> QToolButton:
        """A tool button that follows the action. It never takes the keyboard from the image."""
        button = QToolButton()
        button.setDefaultAction(self[action_id])
        button.setIconSize(QSize(20, 20))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if text:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return button

    def _make(self, row: Action, window: QMainWindow) -> QAction:
        action = QAction(row.text, window)
        action.setShortcuts([QKeySequence(key) for key in row.keys.split()])
        action.setAutoRepeat(row.repeats)
        action.setCheckable(row.checked is not None)
        action.setChecked(bool(row.checked))
        action.setToolTip(f"{row.text} ({keys_of(action)})" if row.keys else row.text)
        action.setIconVisibleInMenu(False)
        if row.icon:
            action.setIcon(icon(row.icon))
        action.triggered.connect(lambda: self._run(row.id))
        return action

    def _run(self, action_id: str) -> None:
        try:
            if action_id in self._handlers:
                self._handlers[action_id]()
        except Exception as error:
            self._report(error)


def keys_of(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
