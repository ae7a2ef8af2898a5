"""The photograph under review, and the heat map of what the model looked at."""

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from oculoop.arrays import Floats
from oculoop.operations.models import current_model
from oculoop.operations.photo_predictions import cached_heat_map
from oculoop_app.failures import explain
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.widgets.basics import EmptyState, column, label, row
from oculoop_app.widgets.overlays import ColourBar
from oculoop_app.widgets.photo import Photo, PhotoCanvas, Preloader
from oculoop_app.widgets.picture import Overlay, heat_colours

_HEAT_OPACITY = 0.65


class Viewer(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, menus = session, session.menus
        self._listed, self._masked = False, True
        self._photos = Preloader(session.project, self)
        self._photos.changed.connect(self._show)
        self.canvas = PhotoCanvas(menus)
        self.heat = Overlay(self.canvas.picture, heat_colours(), smooth=True)
        self.heat.setOpacity(_HEAT_OPACITY)
        self._notice, self._legend = EmptyState("image-off-outline", "", ""), label(role="muted")
        self._key = ColourBar("Mattered little", "most")
        self._key.setFixedWidth(170)
        self._key.hide()
        self._middle = QStackedWidget()
        self._middle.addWidget(self.canvas)
        self._middle.addWidget(self._notice)
        tools = [menus.button(name) for name in ("previous", "next", "fit", "disc", "red_free")]
        bar = row(
            *tools, menus.button("heat_map", text=True), None, self._legend, self._key, 8, margin=4, spacing=4
        )
        self.setLayout(column(bar, self._middle, spacing=0))
        session.models_changed.connect(self._show_heat)

    def handlers(self) -> Handlers:
        return {**self.canvas.handlers(), "heat_map": self._show_heat}

    def show_photos(self, image_ids: list[str], *, masked: bool) -> None:
        """Show the first, and have the others ready. With none, say that nothing is listed."""
        self._listed, self._masked = bool(image_ids), masked
        self._photos.want(image_ids)
        self._show_heat()

    def _show(self) -> None:
        first = self._photos.first
        # Blank while it loads: the last photograph must not stand beside the next one's votes.
        photo = first if isinstance(first, Photo) else None
        if photo is not self.canvas.photo:
            self.canvas.show_photo(photo)
            self._show_heat()
        if isinstance(first, Exception):
            self._say("This photograph could not be opened", str(explain(self._session.project, first)))
        elif not self._listed:
            self._say("No photograph matches", "Loosen the filters below.")
        else:
            self._middle.setCurrentWidget(self.canvas)

    def _say(self, title: str, advice: str) -> None:
        self._notice.title.setText(title)
        self._notice.advice.setText(advice)
        self._middle.setCurrentWidget(self._notice)

    def _show_heat(self) -> None:
        self.heat.set_values(None)
        self.canvas.set_grey(False)
        self._legend.clear()
        self._key.hide()
        project, photo = self._session.project, self.canvas.photo
        if photo is None or not self._session.menus["heat_map"].isChecked():
            return
        if self._masked or current_model(project, "screener") is None:
            self._legend.setText("No heat map while masked" if self._masked else "Retrain to get a heat map")
        elif (heat := cached_heat_map(project, photo.image_id)) is not None:
            self._paint_heat(photo, heat)
        elif self.isVisible():
            from oculoop.operations.screener import heat_map

            self._legend.setText("Working out the heat map…")
            self._session.inference.request(
                self, heat_map, photo.image_id, on_done=lambda made: self._paint_heat(photo, made)
            )

    def _paint_heat(self, photo: Photo, heat: Floats) -> None:
        if photo is self.canvas.photo and not self._masked and self._session.menus["heat_map"].isChecked():
            self.heat.set_values(np.round(255 * heat).astype(np.uint8))
            self.canvas.set_grey(True)
            self._legend.clear()
            self._key.show()
