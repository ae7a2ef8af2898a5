"""The side of the Review screen: one photograph's opinions, its adjudication, or a panel's votes."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QSizePolicy, QStackedWidget, QTabBar

from oculoop.grading.scales import Grade, Scale
from oculoop.operations.reviewing import PhotoReview
from oculoop_app.menus import Menus
from oculoop_app.views.review.opinions import ModelOpinion, VoteList, VoteSummary
from oculoop_app.views.review.panel_entry import PanelEntry
from oculoop_app.widgets.basics import EmptyState, button, column, frame, label, scrolling, tooltip
from oculoop_app.widgets.grades import GradeButtons

OPINIONS, ADJUDICATION, PANEL = range(3)


class Side(QFrame):
    def __init__(self, menus: Menus, scale: Scale, rule: Callable[[Grade | None], object]) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(300)
        self.tabs = QTabBar(expanding=True, usesScrollButtons=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for text, key in (("Opinions", ""), ("Adjudicate", "J"), ("Panel entry", "P")):
            self.tabs.setTabToolTip(self.tabs.addTab(text), key and f"{text} ({key})")
        self.tabs.setStyleSheet("QTabBar::tab { padding: 7px 6px }")
        self.tabs.currentChanged.connect(self._show_tab)
        self._name = label(role="heading")
        self._name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._summary, self._votes, self._model = VoteSummary(), VoteList(), ModelOpinion()
        self.panel = PanelEntry(scale)
        self.note = QLineEdit(placeholderText="Reason, saved with your ruling (N)")
        self._take_back = button("Take the ruling back", lambda: rule(None))
        grades = GradeButtons(scale, rule)
        grades.show_rubric(False)
        advice = label("Your ruling is the final label. The votes are kept.", "muted", wrap=True)
        self._ruling = frame(column(advice, grades, self.note, self._take_back, spacing=6))
        parts = self._name, self._summary, self._votes, 4, self._model, self._ruling, self.panel
        masked = EmptyState(
            "eye-off-outline",
            "Masked",
            "You could still grade this photograph, so its name and all opinions on it are hidden.",
            button("Show the opinions…", menus["unmask"].trigger),
        )
        self._pages = QStackedWidget()
        for page in (QFrame(), masked, scrolling(column(*parts, None, margin=12))):
            self._pages.addWidget(page)
        self.setLayout(column(self.tabs, self._pages, spacing=0))
        self._show_tab()

    def show_photo(self, photo: PhotoReview | None) -> None:
        self._pages.setCurrentIndex(0 if photo is None else 1 if photo.masked else 2)
        if photo:
            self._name.setText(photo.row.names[0])
            self._name.setToolTip(tooltip(photo.row.names[0]))
            self._summary.show_row(photo.row)
            self._votes.show_photo(photo)
            self._model.show_row(photo.row)
            self.panel.show_photo(photo)
            self._take_back.setVisible(photo.row.status[0] == "adjudicated")

    def _show_tab(self) -> None:
        tab = self.tabs.currentIndex()
        self._votes.setVisible(tab != PANEL)
        for number, part in enumerate((self._model, self._ruling, self.panel)):
            part.setVisible(number == tab)
