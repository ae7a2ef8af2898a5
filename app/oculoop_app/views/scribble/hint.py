"""The card that shows a newcomer what to draw. It sits beside the scan, so that it hides none of it."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from oculoop_app.preferences import preferences
from oculoop_app.theme import artwork
from oculoop_app.widgets.basics import button, column, label, row

_ADVICE = (
    "Draw a line along each tissue, and the mask fills in. Add strokes where it is wrong. "
    "After a few scans, press Retrain."
)


class Hint(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "hint")
        picture = QLabel(pixmap=artwork("what-to-draw").pixmap(QSize(128, 72)))
        example = row(picture, None, column(None, button("Got it", self.dismiss)), spacing=0)
        title = label("A few strokes are enough", "heading")
        self.setLayout(column(title, label(_ADVICE, wrap=True), example, margin=10, spacing=5))
        self.setVisible(not preferences().contains("hint_seen"))

    def dismiss(self) -> None:
        if not self.isHidden():
            preferences().setValue("hint_seen", True)
            self.hide()
