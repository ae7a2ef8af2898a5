"""Masked grading. This screen is never given a name, another vote or a prediction, so it cannot show one."""

from PySide6.QtWidgets import QStackedWidget

from oculoop.grading.scales import Grade
from oculoop.operations import voting
from oculoop.operations.images import count_images
from oculoop_app.failures import explain
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.grade.deck import Deck
from oculoop_app.views.grade.panel import GradePanel
from oculoop_app.views.screen import Screen
from oculoop_app.widgets.basics import EmptyState, button, column, frame, label, row
from oculoop_app.widgets.caliper import Caliper
from oculoop_app.widgets.grades import grade_handlers, grade_labels
from oculoop_app.widgets.photo import TOO_QUICK, Photo, PhotoCanvas


class GradeScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        menus = session.menus
        self._scale = voting.get_scale(session.project)
        self._recording = False
        self._last_note = ("", "")
        self.canvas = PhotoCanvas(menus)
        self.caliper = Caliper(self.canvas, self._show_caliper)
        self.panel = GradePanel(menus, session.person, self._scale, self._vote)
        self.panel.note.returnPressed.connect(self.canvas.setFocus)
        self._reading, self._clear = label(role="heading"), button("Clear", self.caliper.clear)
        self._import = button("Import photographs…", menus["import_photos"].trigger, "primary")
        self._unskip = button("Grade the skipped ones", self._restore_skipped)
        self._retry = button("Try again", self.refresh)
        self._return = button("Return my work…", menus["return_packet"].trigger, "primary")
        self._notice = EmptyState(
            "eye-check-outline", "", "", self._import, self._unskip, self._retry, self._return
        )
        self._middle = QStackedWidget()
        self._middle.addWidget(self.canvas)
        self._middle.addWidget(self._notice)
        tools = [menus.button(name, text=True) for name in ("disc", "red_free", "caliper", "rubric")]
        self._tools = frame(row(menus.button("fit"), *tools, None, self._reading, self._clear, margin=4))
        self.setLayout(row(column(self._tools, self._middle, spacing=0), self.panel, spacing=0))
        self.setFocusProxy(self.canvas)
        self.deck = Deck(session.project, session.person, self)
        self.deck.changed.connect(self._show)
        session.predictions_changed.connect(self.deck.refill)
        self.watch(session.images_changed, session.votes_changed)
        self._use_caliper()
        self._show_rubric()

    def handlers(self) -> Handlers:
        return {
            **self.canvas.handlers(),
            **grade_handlers(self._scale, self._vote),
            "skip": self._skip,
            "undo": self._undo,
            "note": self.panel.note.setFocus,
            "caliper": self._use_caliper,
            "rubric": self._show_rubric,
        }

    def labels(self) -> dict[str, str]:
        return grade_labels(self._scale)

    def refresh(self) -> None:
        if not self._recording:
            self.deck.restart()

    def _vote(self, grade: Grade) -> None:
        if (photo := self.canvas.photo) is None:
            return
        if not self.canvas.seen:
            self.session.message.emit(TOO_QUICK)
            return
        voting.cast_vote(
            self.session.project,
            photo.image_id,
            grade.id,
            self.session.person,
            seconds=self.canvas.seconds_shown,
            note=self.panel.note.text().strip(),
            vcdr=self.caliper.vcdr,
        )
        self._move_on(photo.image_id, f"Last grade: {grade.name}", skipped=False)

    def _skip(self) -> None:
        image_id = self.deck.image_id
        if image_id and (self.canvas.seen or isinstance(self.deck.photos.first, Exception)):
            note, seconds = self.panel.note.text().strip(), self.canvas.seconds_shown
            voting.skip(self.session.project, image_id, self.session.person, seconds=seconds, note=note)
            self._move_on(image_id, "Last photograph skipped", skipped=True)

    def _move_on(self, image_id: str, said: str, *, skipped: bool) -> None:
        self._last_note = image_id, self.panel.note.text()
        self.panel.note.clear()
        self._recorded(said)
        self.deck.advance(skipped=skipped)

    def _undo(self) -> None:
        image_id = voting.undo_vote(self.session.project, self.session.person)
        if image_id is None:
            self.panel.last.setText("Nothing to undo")
            return
        self._recorded("Undone: grade this one again")
        self.deck.put_back(image_id)
        self.panel.note.setText(self._last_note[1] if self._last_note[0] == image_id else "")

    def _restore_skipped(self) -> None:
        voting.restore_skipped(self.session.project, self.session.person)
        self.session.votes_changed.emit()

    def _recorded(self, said: str) -> None:
        self.panel.last.setText(said)
        self.canvas.setFocus()
        self.session.message.emit("")
        # The other screens must hear of it, but this one's queue is already right.
        self._recording = True
        self.session.votes_changed.emit()
        self._recording = False

    def _show(self) -> None:
        top, progress = self.deck.photos.first, self.deck.progress
        photo = top if isinstance(top, Photo) else None
        if photo is not self.canvas.photo:
            self.canvas.show_photo(photo)
            self.caliper.clear()
        failed, finished = isinstance(top, Exception), self.deck.finished
        begun = bool(progress and progress.done + progress.skipped)
        self._retry.setVisible(failed)
        in_packet = self.session.assignment is not None
        empty = finished and not count_images(self.session.project, "photo")
        self._import.setVisible(empty and not in_packet)
        self._return.setVisible(finished and in_packet)
        self._unskip.setVisible(finished and bool(progress and progress.skipped))
        if isinstance(top, Exception):
            cause = explain(self.session.project, top)
            self._say("This photograph could not be opened", f"{cause}\nPress S to skip it for now.")
        elif finished and in_packet:
            self._say(
                "This packet is done", "Save your work as one small file, and send it to the study's lead."
            )
        elif empty:
            self._say("Nothing to grade", "Import fundus photographs, or drop a folder of them here.")
        elif finished:
            self._say("You are up to date", "No photograph is waiting for your grade. Everything is saved.")
        elif self.deck.image_id is None:
            self._say("Preparing your queue", "")
        elif self._middle.currentWidget() is not self.canvas:
            self._middle.setCurrentWidget(self.canvas)
            if self.isVisible():
                self.canvas.setFocus()
        self._tools.setVisible(not finished)
        self.panel.setVisible(begun or not finished)
        self.panel.grades.setEnabled(not failed and not finished)
        self.panel.note.setEnabled(not finished)
        self.panel.show_progress(progress)

    def _say(self, title: str, advice: str) -> None:
        self._notice.title.setText(title)
        self._notice.advice.setText(advice)
        self._middle.setCurrentWidget(self._notice)

    def _use_caliper(self) -> None:
        self.caliper.set_active(self.session.menus["caliper"].isChecked())

    def _show_caliper(self) -> None:
        wanted = self.session.menus["caliper"].isChecked() or self.caliper.vcdr is not None
        self._reading.setText(self.caliper.advice if wanted else "")
        self._clear.setVisible(wanted and self.caliper.started)

    def _show_rubric(self) -> None:
        self.panel.grades.show_rubric(self.session.menus["rubric"].isChecked())
