"""The bar under the canvas: which scan this is, what its mask is, and how to move on."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from oculoop_app.menus import Menus
from oculoop_app.views.scribble.loading import Scan
from oculoop_app.widgets.basics import button, column, label, row, tooltip
from oculoop_app.widgets.wording import SPLITS, frame_of


class Footer(QFrame):
    def __init__(self, menus: Menus, *, in_packet: bool) -> None:
        super().__init__()
        self._in_packet = in_packet
        self._name, self._state = label(), label(role="muted")
        for each in (self._name, self._state):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._accept = button("Accept mask", menus["accept_mask"].trigger)
        self._accept.setToolTip("Keep the mask on show as this scan's full mask, and correct it (Ctrl+Enter)")
        self._done = button("Done, next", menus["done_and_next"].trigger)
        self._done.setToolTip("Mark this scan as done and open the next one (Enter)")
        for each_button in (self._accept, self._done):
            each_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        words = column(self._name, self._state, spacing=0)
        moves = row(menus.button("previous"), menus.button("next"), spacing=0)
        layout = row(4, words, moves, self._accept, self._done, margin=6)
        layout.setStretchFactor(words, 1)
        self.setLayout(layout)

    def show_scan(self, scan: Scan | None, reason: str, *, awaiting_model: bool) -> None:
        self._done.setEnabled(scan is not None)
        self._accept.setEnabled(scan is not None and scan.mask is not None and scan.annotation.mask is None)
        name = ""
        if scan:
            image = scan.image
            # A packet knows neither the patient nor the split.
            study = () if self._in_packet else (image.patient_id, SPLITS[image.split])
            facts = image.name + frame_of(image), image.eye, *study, scan.annotation.done and "done"
            name = "  ·  ".join(fact for fact in facts if fact)
        self._name.setText(name)
        self._state.setText(_state_of(scan, awaiting_model) if scan else "")
        self.setToolTip(tooltip(f"{name}\n{reason}".strip()))


def _state_of(scan: Scan, awaiting_model: bool) -> str:
    if origin := scan.annotation.mask_origin:
        return f"Full mask ({origin}). Brush, polygon and fill correct it."
    if awaiting_model:
        return "The model's mask is on its way. You can draw meanwhile."
    if scan.prediction:
        return (
            "The model's mask with your strokes."
            if scan.scribbled
            else "The model's mask. Draw where it is wrong."
        )
    return "Preview from your strokes." if scan.scribbled else "Draw a line along each tissue."
