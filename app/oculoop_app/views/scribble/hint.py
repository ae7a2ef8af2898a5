"""The card that shows a newcomer what to draw. It floats, so that the scan never moves under the pen."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from oculoop_app.preferences import preferences
from oculoop_app.theme import artwork
from oculoop_app.widgets.basics import button, column, label, row

_ADVICE = (
    "Pick a tissue with its number key and draw a line along its middle: the mask fills in. "
    "Add a stroke wherever it is wrong, with 0 for background. After a few scans, press Retrain."
)


class Hint(QFrame):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setProperty("role", "card")
        picture = QLabel(pixmap=artwork("what-to-draw").pixmap(QSize(160, 90)))
        title = row(label("A few strokes are enough", "heading"), None, button("Got it", self.dismiss))
        self.setLayout(
            row(picture, column(title, label(_ADVICE, wrap=True), spacing=2), margin=10, spacing=14)
        )
        self.setFixedWidth(600)
        canvas.setLayout(column(None, row(None, self, None), margin=12))
        self.setVisible(not preferences().contains("hint_seen"))

    def dismiss(self) -> None:
        if not self.isHidden():
            preferences().setValue("hint_seen", True)
            self.hide()
