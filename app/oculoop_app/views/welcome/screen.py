"""The Welcome screen: new, open, recent, demo, and who is working."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QPushButton, QSizePolicy, QWidget

from oculoop_app.menus import Menus
from oculoop_app.preferences import recent
from oculoop_app.theme import artwork
from oculoop_app.widgets.basics import button, column, frame, label, row

_CHOICES = {
    "new_project": ("New project", "Start a study with your own scans or photographs."),
    "open_project": ("Open project", "Carry on with a project's folder."),
    "open_packet": ("Open a work packet", "Grade or scribble what a study's lead sent you."),
    "open_demo": ("Try the demo", "A synthetic study, ready to draw on and retrain."),
}


class WelcomeScreen(QWidget):
    def __init__(self, menus: Menus, open_project: Callable[[Path], object]) -> None:
        super().__init__()
        self._open_project = open_project
        logo = QLabel()
        logo.setPixmap(artwork("oculoop").pixmap(64, 64))
        purpose = label("Scribble on scans, grade photographs, and retrain with one click.", "muted")
        self.recent = QListWidget()
        self.recent.setProperty("role", "recent")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        self._none_yet = label("Projects that you open will be listed here.", "muted")
        self._none_yet.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._person = label()
        self._change = button("", menus["change_person"].trigger)
        choices = [_choice(menus, action_id, *words) for action_id, words in _CHOICES.items()]
        lists = frame(column(self.recent, self._none_yet, margin=6), "card")
        lists.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        body = row(
            column(label("Start", "section"), *choices),
            column(label("Recent projects", "section"), lists),
            spacing=28,
        )
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        heading = row(
            logo, column(None, label("Oculoop", "title"), purpose, None, spacing=0), None, spacing=16
        )
        caution = label("For research only. It gives no diagnosis.", "muted")
        page = frame(column(heading, 20, body, 20, row(self._person, self._change, None, caution)))
        page.setFixedSize(820, 500)
        self.setLayout(column(None, row(None, page, None), None, 40))

    def show_person(self, name: str) -> None:
        self._person.setText(f"Working as {name}" if name else "Every label is saved with a name.")
        self._change.setText("Change…" if name else "Enter your name…")

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for folder in map(Path, recent("projects")):
            item = QListWidgetItem(f"{folder.name}\n{folder.parent}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(folder))
        self.recent.setVisible(self.recent.count() > 0)
        self._none_yet.setVisible(self.recent.count() == 0)

    def _open_recent(self, item: QListWidgetItem) -> None:
        if self.isVisible():
            self._open_project(Path(item.data(Qt.ItemDataRole.UserRole)))


def _choice(menus: Menus, action_id: str, title: str, detail: str) -> QPushButton:
    made = button("", menus[action_id].trigger, "choice")
    made.setAccessibleName(title)
    made.setFixedHeight(76)
    picture = QLabel()
    picture.setPixmap(menus[action_id].icon().pixmap(QSize(30, 30)))
    words = column(None, label(title, "heading"), label(detail, "muted"), None, spacing=2)
    made.setLayout(row(picture, words, None, margin=16, spacing=14))
    return made
