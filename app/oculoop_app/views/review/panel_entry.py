"""Typing in several graders' votes on one photograph, one key each."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QToolButton, QWidget

from oculoop.grading.scales import Grade, Scale
from oculoop.operations.reviewing import PhotoReview
from oculoop_app import theme
from oculoop_app.widgets.basics import column, frame, label, row, tooltip
from oculoop_app.widgets.grades import grade_colours, key_cap
from oculoop_app.widgets.wording import capital, split_names


class PanelEntry(QWidget):
    entered = Signal(str, object)
    """With the grader, and the grade's id or None for no vote."""

    def __init__(self, scale: Scale) -> None:
        super().__init__()
        self._scale = scale
        self._photo: PhotoReview | None = None
        self._open: list[str] = []
        self._turn = 0
        self.names = QLineEdit(placeholderText="Names, separated by commas")
        self.names.textChanged.connect(self._start)
        keys = ", ".join(f"{key} {grade.name}" for key, grade in enumerate(scale.offered[:9], start=1))
        self._rows = QWidget()
        self._layout = column(
            label("Who is on the panel", "section"),
            self.names,
            self._rows,
            label(f"Type a key for each grader in turn: {keys}, 0 no vote. D moves on.", "muted", wrap=True),
            spacing=6,
        )
        self.setLayout(self._layout)

    def show_photo(self, photo: PhotoReview) -> None:
        if self._photo is None or photo.row.image_ids != self._photo.row.image_ids:
            self._turn = 0
        self._photo = photo
        self._fill()

    def type_grade(self, grade: Grade | None) -> None:
        """Give it to the grader whose turn it is. After the last one, a stray key changes nothing."""
        if self._turn < len(self._open):
            self.entered.emit(self._open[self._turn], grade and grade.id)

    def pass_turn(self, grader: str) -> None:
        self._turn = self._open.index(grader) + 1

    def _start(self) -> None:
        self._turn = 0
        self._fill()

    def _fill(self) -> None:
        votes = {
            v.person.casefold(): v for v in (self._photo.records if self._photo else ()) if v.kind == "vote"
        }
        panel = {name.casefold(): name for name in split_names(self.names.text())}
        in_person = {key for key, vote in votes.items() if vote.origin == "graded"}
        self._open = [name for key, name in panel.items() if key not in in_person]
        lines = []
        for key, name in panel.items():
            line = frame(
                row(spacing=0, margin=2), "hint" * (self._open[self._turn : self._turn + 1] == [name])
            )
            self._fill_line(line, name, votes[key].grade_id if key in votes else None)
            line.setEnabled(key not in in_person)
            line.setToolTip(
                tooltip(name + " graded this in person. Only they can change it." * (key in in_person))
            )
            lines.append(line)
        old, self._rows = self._rows, frame(column(*lines, spacing=1))
        self._layout.replaceWidget(old, self._rows)
        old.hide()
        old.deleteLater()

    def _fill_line(self, line: QWidget, name: str, grade_id: int | None) -> None:
        layout, who = line.layout(), label(f" {name}")
        assert layout is not None
        who.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout.addWidget(who)
        colours = dict(zip(self._scale.grades, grade_colours(self._scale), strict=True))
        for key, grade in enumerate(self._scale.offered, start=1):
            chosen, choice = grade.id == grade_id, QToolButton()
            choice.setIcon(key_cap(str(key), colours[grade] if chosen else theme.DISABLED))
            choice.setIconSize(QSize(20, 20))
            choice.setFixedSize(26, 24)
            choice.setStyleSheet("padding: 0")
            choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            choice.setAccessibleName(f"{name}: {grade.name}")
            choice.setToolTip(tooltip(capital(grade.name)))
            choice.clicked.connect(partial(self._click, name, None if chosen else grade.id))
            layout.addWidget(choice)

    def _click(self, name: str, grade_id: int | None, _: bool = False) -> None:
        self.entered.emit(name, grade_id)
