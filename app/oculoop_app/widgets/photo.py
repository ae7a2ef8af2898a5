"""A fundus photograph on a canvas, with zoom to the disc, a red-free view, and whether it has been seen."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QObject, QRectF, QTimer, Signal
from PySide6.QtGui import QShowEvent

from oculoop.arrays import Pixels
from oculoop.grading.disc import Disc, find_disc
from oculoop.operations.images import load_pixels
from oculoop.operations.projects import Project
from oculoop_app.menus import Handlers, Menus
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.workers.threads import Task

LEAST_SECONDS_SEEN = 0.2
"""Nobody reacts faster. An earlier key was meant for the photograph before, or bounced."""
TOO_QUICK = "That key came before the photograph could be seen, so it was ignored."

_DISC_RADII_SHOWN = 2.5
_PAINT_MS = 30


@dataclass(frozen=True)
class Photo:
    image_id: str
    pixels: Pixels
    disc: Disc


def load_photo(project: Project, image_id: str) -> Photo:
    pixels = load_pixels(project, image_id)
    return Photo(image_id, pixels, find_disc(pixels))


class Preloader(QObject):
    """Holds the photographs that are wanted, and loads the missing ones on a thread, first things first."""

    changed = Signal()

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self._wanted: Sequence[str] = ()
        self._held: dict[str, Photo | Exception] = {}
        self._loading = False

    @property
    def first(self) -> Photo | Exception | None:
        """The photograph, or why it could not be opened, or None until either is known."""
        return self._held.get(self._wanted[0]) if self._wanted else None

    def want(self, image_ids: Sequence[str]) -> None:
        self._wanted = image_ids
        self._held = {image_id: photo for image_id, photo in self._held.items() if image_id in image_ids}
        self.changed.emit()
        if self.first:  # Painting it comes before loading another.
            QTimer.singleShot(_PAINT_MS, self, self._load)
        else:
            self._load()

    def _load(self) -> None:
        def keep(result: Photo | Exception) -> None:
            self._loading = False
            self._held[missing[0]] = result
            self.want(self._wanted)

        missing = [image_id for image_id in self._wanted if image_id not in self._held]
        if missing and not self._loading:
            self._loading = True
            Task(self, lambda _: load_photo(self._project, missing[0]), keep, keep)


class PhotoCanvas(Canvas):
    """The disc zoom and the red-free view stay on from one photograph to the next."""

    def __init__(self, menus: Menus) -> None:
        super().__init__()
        self._menus = menus
        self.photo: Photo | None = None
        self._grey = False
        self._painted_at: float | None = None
        self.viewport().installEventFilter(self)

    @property
    def seconds_shown(self) -> float:
        """Since the photograph was first painted."""
        return 0.0 if self._painted_at is None else time.monotonic() - self._painted_at

    @property
    def seen(self) -> bool:
        return self._painted_at is not None and self.seconds_shown >= LEAST_SECONDS_SEEN

    def handlers(self) -> Handlers:
        return {**super().handlers(), "fit": self._show_whole, "disc": self._frame, "red_free": self._colour}

    def show_photo(self, photo: Photo | None) -> None:
        self.photo, self._painted_at = photo, None
        self._colour()
        self._frame()

    def set_grey(self, grey: bool) -> None:
        """Red-free whatever the setting, so that warm colours can be read on top."""
        if grey != self._grey:
            self._grey = grey
            self._colour()

    def showEvent(self, event: QShowEvent) -> None:
        # Another screen may have changed the two settings, and time spent there is not reading time.
        super().showEvent(event)
        self.show_photo(self.photo)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self.photo and self._painted_at is None:
            self._painted_at = time.monotonic()
        return super().eventFilter(watched, event)

    def _colour(self) -> None:
        pixels = self.photo.pixels if self.photo else None
        if pixels is not None and pixels.ndim == 3 and (self._grey or self._menus["red_free"].isChecked()):
            green = cv2.extractChannel(pixels, 1)
            # A fundus has little green, so the channel is scaled until its brightest pixel is white.
            pixels = np.asarray(cv2.convertScaleAbs(green, alpha=255 / max(green.max(), 1)), np.uint8)
        self.set_image(pixels, keep_view=True)

    def _frame(self) -> None:
        if self.photo and self._menus["disc"].isChecked():
            disc = self.photo.disc
            reach = _DISC_RADII_SHOWN * disc.radius_px
            around = QRectF(disc.x - reach, disc.y - reach, 2 * reach, 2 * reach)
            self.zoom_to(around & self.picture.boundingRect())
        else:
            self.fit()

    def _show_whole(self) -> None:
        self._menus["disc"].setChecked(False)
        self.fit()
