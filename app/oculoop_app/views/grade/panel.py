"""The side of the Grade screen: progress, the grades with their rubric, and a note."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit

from oculoop.grading.scales import Grade, Scale
from oculoop.operations.graders import GraderProgress
from oculoop.progress import Update
from oculoop_app.menus import Menus
from oculoop_app.widgets.basics import column, label, row, scrolling
from oculoop_app.widgets.grades import GradeButtons
from oculoop_app.widgets.progress import ProgressBar


class GradePanel(QFrame):
    def __init__(self, menus: Menus, grader: str, scale: Scale, vote: Callable[[Grade], object]) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(300)
        self.grades = GradeButtons(scale, vote)
        self.note = QLineEdit(placeholderText="Note, saved with your grade (N)")
        # If the keyboard ever fell to it unasked, grades would be typed into it.
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.last = label(role="muted", wrap=True)
        """What the last key did."""
        self._count, self._left, self._bar = label(role="heading"), label(role="muted"), ProgressBar()
        self.setLayout(
            column(
                label(f"Grading as {grader}", "muted", wrap=True),
                row(self._count, None, self._left),
                self._bar,
                4,
                scrolling(column(self.grades, None)),
                self.last,
                self.note,
                row(menus.button("undo", text=True), None, menus.button("skip", text=True)),
                margin=12,
            )
        )

    def show_progress(self, progress: GraderProgress | None) -> None:
        done, left, skipped = (progress.done, progress.left, progress.skipped) if progress else (0, 0, 0)
        self._count.setText(f"{done:,} graded" if progress else "")
        self._left.setText((f"{left:,} to go" + f", {skipped:,} skipped" * bool(skipped)) if progress else "")
        self._bar.show_update(Update("", done, max(done + left + skipped, 1)))
