"""Measuring the scan on screen: its landmarks, its measures, and the prompt for a scale."""

from PySide6.QtCore import QRectF, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from oculoop.arrays import Labels
from oculoop.operations.device_profiles import pixel_scale
from oculoop.operations.images import Image, get_image
from oculoop.operations.landmarks import Points, load_landmarks, place_landmarks
from oculoop.operations.measuring import NO_MASK, TracedScan, trace_scan
from oculoop.segmentation.biometry.landmarks import TITLES, Landmark, Name
from oculoop.segmentation.biometry.measures import NO_SCALE, measure, unmeasured
from oculoop.segmentation.biometry.outlines import Point
from oculoop.segmentation.prediction import Prediction
from oculoop_app.failures import explain
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.views.scribble.scale_dialog import ask_scale
from oculoop_app.widgets.angles_landmarks import LandmarkList
from oculoop_app.widgets.angles_overlay import AngleOverlay
from oculoop_app.widgets.angles_table import MeasureTable
from oculoop_app.widgets.basics import button, column, frame, label
from oculoop_app.widgets.canvas import Canvas
from oculoop_app.widgets.dialogs import reporting
from oculoop_app.workers.threads import Latest

_ZOOMED_SHARE = 0.22


class AnglePanel(QWidget):
    edited = Signal()

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__()
        self._session, self._canvas, self._tracing = session, canvas, Latest(self)
        self._image: Image | None = None
        self._mask: tuple[Labels | None, Prediction | None] = None, None
        self._traced: TracedScan | None = None
        self._placed: dict[Name, Landmark] = {}
        self._dragged: dict[Name, Landmark] = {}
        self.measurements = unmeasured(NO_MASK)

        self.overlay, self.table, self._list = AngleOverlay(canvas, self), MeasureTable(), LandmarkList()
        self._confirm = button("Confirm landmarks (L)", self._confirm_proposals, "primary")
        prompt = label("Millimetres and angles need the scan's scale.", wrap=True)
        self._prompt = frame(column(prompt, button("Set the scale…", self._ask_scale), margin=8), "alert")
        self._flags, self._reasons = label(role="warning", wrap=True), label(role="muted", wrap=True)
        self._scale = label(role="muted", wrap=True)
        parts = self._prompt, self._list, self._confirm, self.table, self._flags, self._reasons, self._scale
        self.setLayout(column(*parts, None, spacing=6))

        # On a slow computer, moves that pile up during one measurement share the next.
        self._catching_up = QTimer(self, singleShot=True, interval=0)
        self._catching_up.timeout.connect(self._show)
        self.overlay.dragged.connect(self._drag)
        self.overlay.dropped.connect(lambda name, xy: self._place({name: xy}))
        self._list.zoom_asked.connect(self._zoom_to)
        self._list.place_asked.connect(self._place_by_click)
        self._list.hide_asked.connect(lambda name: self._place({name: None}))
        self.table.itemSelectionChanged.connect(self._draw_lines)
        canvas.zoomed.connect(self._draw_lines)
        session.images_changed.connect(self._rescale)
        self.show_scan(None)

    def handlers(self) -> Handlers:
        return {"confirm_landmarks": self._confirm_proposals, "scan_scale": self._ask_scale}

    def show_scan(self, image: Image | None) -> None:
        if self.isVisible():
            self._canvas.set_tool(None)
        # Hiding the landmarks ends a drag, which would otherwise carry on into this scan.
        self.overlay.show_landmarks({}, {})
        self._image, self._placed = image, {}
        self.setEnabled(image is not None)
        self.set_mask(None, None)
        self._rescale()
        self.reload()

    def set_mask(self, labels: Labels | None, prediction: Prediction | None) -> None:
        self._mask, project, image = (labels, prediction), self._session.project, self._image
        if image is None or labels is None:
            self._tracing.cancel()
            self._show_traced(None)
        else:
            self._tracing.run(
                lambda _: trace_scan(project, image.id, labels, prediction),
                self._show_traced,
                lambda error: self._show_traced(None, str(explain(None, error))),
            )

    def reload(self) -> None:
        """Read the landmarks again, as after an undo."""
        self._dragged = {}
        self._placed = load_landmarks(self._session.project, self._image.id) if self._image else {}
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self.overlay.set_visible(True)
        self._show()

    def hideEvent(self, event: QHideEvent) -> None:
        self.overlay.set_visible(False)

    @property
    def _proposals(self) -> dict[Name, Landmark]:
        return self._traced.proposals if self._traced else {}

    @property
    def landmarks(self) -> dict[Name, Landmark]:
        return self._proposals | self._placed | self._dragged

    def _show_traced(self, traced: TracedScan | None, problem: str = NO_MASK) -> None:
        self._traced = traced
        if traced is None:
            self.measurements = unmeasured(problem)
        self._show()

    def _show(self) -> None:
        if not self.isVisible():
            return
        landmarks = self.landmarks
        if self._traced:
            # Intervals cost one measurement per dropout pass, so they wait for the end of a drag.
            samples = [] if self._dragged else self._traced.samples
            self.measurements = measure(self._traced.outlines, landmarks, samples)
        self.overlay.show_landmarks(landmarks, self._proposals)
        self.table.show_measures(self.measurements)
        self._draw_lines()
        if not self._dragged:
            self._list.show_landmarks(landmarks)
            self._confirm.setEnabled(any(mark.state == "proposed" for mark in landmarks.values()))
            reasons = (each.reason for part in self.measurements.parts.values() for each in part.values())
            blanks = [reason for reason in dict.fromkeys(reasons) if reason and reason != NO_SCALE]
            for shown, lines in ((self._flags, self.measurements.flags), (self._reasons, blanks)):
                shown.setText("\n".join(lines))
                shown.setVisible(bool(lines))

    def _draw_lines(self) -> None:
        self.overlay.show_lines(self.measurements, self.table.chosen)

    def _drag(self, name: Name, xy: Point) -> None:
        self._dragged = {name: Landmark(xy)}
        self._catching_up.start()

    def _confirm_proposals(self) -> None:
        self._place({name: mark.xy for name, mark in self.landmarks.items() if mark.state == "proposed"})

    def _place(self, points: Points) -> None:
        if self._image and points:
            with reporting(self):
                assisted = any(name in self._proposals for name in points)
                session = self._session
                place_landmarks(session.project, self._image.id, points, session.person, assisted=assisted)
                self.edited.emit()
            self.reload()

    def _place_by_click(self, name: Name) -> None:
        self.overlay.place_by_click(name)
        self._session.message.emit(f"Click the {TITLES[name].lower()} on the scan.")

    def _zoom_to(self, name: Name) -> None:
        if self._image and (handle := self.overlay.handles[name]).isVisible():
            area = QRectF(0, 0, _ZOOMED_SHARE * self._image.width, _ZOOMED_SHARE * self._image.height)
            area.moveCenter(handle.pos())
            self._canvas.zoom_to(area)

    def _ask_scale(self) -> None:
        if self._image:
            ask_scale(self, self._session, self._image)

    def _rescale(self) -> None:
        project = self._session.project
        self._image = self._image and get_image(project, self._image.id)
        scale = pixel_scale(project, self._image) if self._image else None
        self._prompt.setVisible(scale is not None and scale.spacing_um is None)
        self._scale.clear()
        if scale and scale.spacing_um:
            x_um, y_um = scale.spacing_um
            self._scale.setText(
                f"Pixels {x_um:.4g} × {y_um:.4g} µm ({scale.source}). Refraction {scale.refraction}."
            )
        self.set_mask(*self._mask)
