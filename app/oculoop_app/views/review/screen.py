"""Reviewing votes and predictions. What the reviewer still owes a vote on reaches this screen masked."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget

from oculoop.grading.scales import Grade
from oculoop.operations import voting
from oculoop.operations.reviewing import PhotoReview, Review, review_photo, review_photos, unmask
from oculoop_app.menus import Handlers
from oculoop_app.preferences import keep_layout
from oculoop_app.session import Session
from oculoop_app.views.review.histogram import EntropyHistogram
from oculoop_app.views.review.listing import Listing
from oculoop_app.views.review.side import ADJUDICATION, OPINIONS, PANEL, Side
from oculoop_app.views.review.viewer import Viewer
from oculoop_app.views.screen import Screen
from oculoop_app.widgets.basics import EmptyState, button, column, frame, row
from oculoop_app.widgets.dialogs import ask, reporting
from oculoop_app.widgets.grades import grade_handlers, grade_labels
from oculoop_app.widgets.photo import TOO_QUICK
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.retrain import RetrainControl
from oculoop_app.workers.threads import Latest

_PAUSE_BEFORE_RELISTING_MS = 300


class ReviewScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scale = voting.get_scale(session.project)
        self.photo: PhotoReview | None = None
        self._loading = Latest(self)
        self._relisting = QTimer(self, singleShot=True, interval=_PAUSE_BEFORE_RELISTING_MS)
        self._relisting.timeout.connect(lambda: self._load(keep_rows=True))
        self.listing, self.viewer, self.histogram = Listing(), Viewer(session), EntropyHistogram()
        self.side = Side(session.menus, self._scale, self._rule)
        self._retrain = RetrainControl(session, "screener")
        self.listing.picked.connect(self._show_photo)
        self.listing.range_cleared.connect(self.histogram.choose)
        self.histogram.range_chosen.connect(self.listing.limit_entropy)
        self.side.tabs.currentChanged.connect(self._tab_changed)
        self.side.panel.entered.connect(self._enter)
        for box in (self.side.note, self.side.panel.names):
            box.returnPressed.connect(self.listing.setFocus)
        self._assemble()
        self.setFocusProxy(self.listing)
        self.watch(session.images_changed, session.votes_changed, session.predictions_changed)

    def handlers(self) -> Handlers:
        tab, panel = self.side.tabs.currentIndex(), self.side.panel
        by_tab = {
            ADJUDICATION: {**grade_handlers(self._scale, self._rule), "note": self.side.note.setFocus},
            PANEL: {
                **grade_handlers(self._scale, panel.type_grade),
                "digit_0": lambda: panel.type_grade(None),
            },
        }
        return {
            **self.viewer.handlers(),
            **self._retrain.handlers(),
            **by_tab.get(tab, {}),
            "previous": lambda: self.listing.step(-1),
            "next": lambda: self.listing.step(1),
            "search": self.listing.search.setFocus,
            "sort_by_next": self.listing.sort_by_next,
            "reverse_order": self.listing.reverse_order,
            "unmask": self._ask_to_unmask,
            "adjudicate": lambda: self.side.tabs.setCurrentIndex(
                OPINIONS if tab == ADJUDICATION else ADJUDICATION
            ),
            "panel": lambda: self.side.tabs.setCurrentIndex(OPINIONS if tab == PANEL else PANEL),
        }

    def labels(self) -> dict[str, str]:
        return grade_labels(self._scale) | (
            {"digit_0": "No vote"} if self.side.tabs.currentIndex() == PANEL else {}
        )

    def refresh(self) -> None:
        if not self._relisting.isActive():
            self._load(keep_rows=False)

    def _assemble(self) -> None:
        overview = frame(column(self.histogram, 4, self._retrain, margin=12), "panel")
        overview.setFixedWidth(250)
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=3)
        split.addWidget(frame(row(overview, self.viewer, spacing=0)))
        split.addWidget(self.listing)
        split.setSizes([3000, 2000])
        keep_layout(split, "review_layout")
        import_photos = button("Import photographs…", self.session.menus["import_photos"].trigger, "primary")
        advice = "Import fundus photographs. Their votes and the model's predictions will show here."
        self._pages = QStackedWidget()
        self._pages.addWidget(EmptyState("poll", "Gathering the votes", ""))
        self._pages.addWidget(EmptyState("poll", "Nothing to review yet", advice, import_photos))
        self._pages.addWidget(frame(row(split, self.side, spacing=0)))
        self.setLayout(row(self._pages))

    def _load(self, *, keep_rows: bool) -> None:
        def show(review: Review) -> None:
            first = self._pages.currentIndex() < 2
            self._pages.setCurrentIndex(2 if review.image_ids else 1)
            self.histogram.show_review(review)
            self.listing.show_review(review, keep_rows=keep_rows)
            if first and self.isVisible():
                self.setFocus()

        project, person = self.session.project, self.session.person
        self._loading.run(lambda _: review_photos(project, person), show)

    def _show_photo(self, image_id: str | None) -> None:
        if self.photo and [image_id] != self.photo.row.image_ids:
            self.side.note.clear()
        self.photo = None
        if image_id:
            with reporting(self):
                self.photo = review_photo(self.session.project, image_id, self.session.person)
        wanted = [image_id, *self.listing.neighbours()] if image_id else []
        self.viewer.show_photos(wanted, masked=self.photo is None or self.photo.masked)
        self.side.show_photo(self.photo)

    def _tab_changed(self, tab: int) -> None:
        self.actions_changed.emit()
        names = self.side.panel.names
        (names if tab == PANEL and names.isVisible() and not names.text() else self.listing).setFocus()

    def _rule(self, grade: Grade | None) -> None:
        if self.photo is None or self.photo.masked:
            return
        if not self.viewer.canvas.seen:
            self.session.message.emit(TOO_QUICK)
            return
        image_id, note = self.photo.row.image_ids[0], self.side.note.text().strip()
        voting.adjudicate(
            self.session.project, image_id, grade.id if grade else None, self.session.person, note=note
        )
        self.side.note.clear()
        self._recorded(image_id)
        self.session.message.emit(f"Adjudicated as {grade.name}." if grade else "The ruling was taken back.")
        if grade:
            self.listing.step(1)

    def _enter(self, grader: str, grade_id: int | None) -> None:
        # A typist goes by the name, and a dropped key would give each later vote to the wrong grader.
        if self.photo and not self.photo.masked:
            image_id = self.photo.row.image_ids[0]
            with reporting(self):
                voting.enter_panel(self.session.project, image_id, {grader: grade_id}, self.session.person)
                self.side.panel.pass_turn(grader)
                self._recorded(image_id)

    def _recorded(self, image_id: str) -> None:
        # The side is read again at once. The whole list waits for a pause in the typing.
        self._show_photo(image_id)
        self._relisting.start()
        self.session.votes_changed.emit()

    def _ask_to_unmask(self) -> None:
        review, session = self.listing.review, self.session
        if review is None or self.photo is None or not self.photo.masked:
            return
        image_id = self.photo.row.image_ids[0]

        def one() -> None:
            unmask(session.project, [image_id], session.person)
            self._recorded(image_id)

        def every() -> None:
            ProgressDialog(
                self,
                "Showing all opinions",
                lambda _: unmask(session.project, review.image_ids, session.person),
                lambda _: session.votes_changed.emit(),
            )

        text = (
            "If you grade a photograph after seeing the other opinions, your vote is recorded as assisted. "
            "This cannot be undone. If you run the study and do not grade, show all."
        )
        ask(
            self,
            "Show the other opinions?",
            text,
            {f"Show all {review.masked.sum():,}": every, "Show this one": one},
        )
