"""Scans that two people masked: their Dice, and a map of where they differ."""

from statistics import fmean

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from oculoop.arrays import Pixels
from oculoop.grading.entropy import Bools
from oculoop.operations.images import load_pixels
from oculoop.operations.mask_agreement import MaskPair, mask_agreement, mask_difference
from oculoop.operations.projects import list_classes
from oculoop.progress import Progress
from oculoop_app import theme
from oculoop_app.session import Session
from oculoop_app.views.study.page import MARGIN, Page
from oculoop_app.widgets.basics import EmptyState, column, frame, label, row
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.widgets.picture import Overlay
from oculoop_app.widgets.table import Table
from oculoop_app.widgets.wording import capital, counted
from oculoop_app.workers.threads import Latest


class MasksPage(Page[list[MaskPair]]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.watch(session.annotations_changed, session.images_changed)

    def work(self, progress: Progress) -> list[MaskPair]:
        return mask_agreement(self.session.project, progress)

    def build(self, found: list[MaskPair]) -> QWidget:
        if not found:
            advice = (
                "When two people each give a scan a full mask, their Dice and their differences show here."
            )
            return EmptyState("compare", "No scan is masked twice", advice)
        project = self.session.project
        tissues = [t for t in list_classes(project) if any(t.id in pair.class_dice for pair in found)]
        table, canvas = Table(), Canvas()
        rows = [
            [
                pair.name,
                f"{pair.first} and {pair.second}" + " (model-assisted)" * pair.assisted,
                f"{pair.dice:.3f}",
                *(f"{pair.class_dice[t.id]:.3f}" if t.id in pair.class_dice else "–" for t in tissues),
            ]
            for pair in found
        ]
        table.show_rows(rows, ["Scan", "Masked by", "Dice", *(capital(t.name) for t in tissues)])
        overlay, loading = Overlay(canvas.picture, [0, QColor(theme.WARNING).rgba()]), Latest(canvas)

        def load(pair: MaskPair) -> None:
            canvas.set_image(None)
            overlay.set_values(None)
            loading.run(lambda _: (load_pixels(project, pair.image_id), mask_difference(project, pair)), show)

        def show(loaded: tuple[Pixels, Bools]) -> None:
            canvas.set_image(loaded[0])
            overlay.set_values(loaded[1].astype(np.uint8))

        table.picked.connect(lambda place: load(found[place]))
        summary = f"Mean Dice {fmean(pair.dice for pair in found):.3f} over {counted(len(found), 'pair')}"
        legend = label("Yellow marks where the two masks differ. The wheel zooms.", "muted")
        layout = row(margin=MARGIN, spacing=12)
        layout.addLayout(column(label(summary, "heading"), table), 1)
        layout.addLayout(column(legend, canvas), 1)
        content = frame(layout)
        content.setParent(self)  # A scan that fails to load is reported through it.
        table.pick(0)
        return content
