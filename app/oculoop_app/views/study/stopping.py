"""Can we stop? Each model's validation score against the effort spent, and the trend in corrections."""

from collections.abc import Sequence
from statistics import fmean

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from oculoop.operations.learning_curve import Correction, LearningCurve, correction_trend, learning_curve
from oculoop.progress import Progress
from oculoop_app import theme
from oculoop_app.session import Session
from oculoop_app.views.study.page import MARGIN, Page, card
from oculoop_app.widgets.basics import EmptyState, column, label, row, scrolling
from oculoop_app.widgets.plots import plot

Found = tuple[LearningCurve, LearningCurve, list[Correction]]

_SCANS_AVERAGED = 5


class StoppingPage(Page[Found]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.watch(session.models_changed, session.annotations_changed)

    def work(self, progress: Progress) -> Found:
        project = self.session.project
        return (
            learning_curve(project, "segmenter"),
            learning_curve(project, "screener"),
            correction_trend(project),
        )

    def build(self, found: Found) -> QWidget:
        scans, photos, corrections = found
        cards = []
        if scans.points or corrections:
            plots = [*_curves(scans), *_corrections(corrections)]
            cards.append(card("Scans", label(scans.verdict, wrap=True), row(*plots, spacing=20)))
        if photos.points:
            cards.append(
                card("Photographs", label(photos.verdict, wrap=True), row(*_curves(photos), spacing=20))
            )
        if not cards:
            advice = (
                "Each retrain is scored on validation patients. When that score levels off, you can stop."
            )
            return EmptyState("chart-bell-curve-cumulative", "No model has been scored yet", advice)
        return scrolling(column(*cards, None, margin=MARGIN, spacing=12))


def _curves(curve: LearningCurve) -> list[QWidget]:
    scores, y_label = [point.score for point in curve.points], f"Validation {curve.metric}"
    efforts = {
        "Annotations": [float(point.annotations) for point in curve.points],
        "Minutes spent annotating": [point.minutes for point in curve.points],
    }
    return [_line(x_label, y_label, x, scores) for x_label, x in efforts.items() if max(x, default=0) >= 1]


def _corrections(corrections: list[Correction]) -> list[QWidget]:
    series = {
        "Strokes to correct a scan": [float(each.gestures) for each in corrections],
        "Mask changed (%)": [
            100 * each.changed_share for each in corrections if each.changed_share is not None
        ],
    }
    return [_trend(y_label, values) for y_label, values in series.items() if any(values)]


def _trend(y_label: str, values: list[float]) -> pg.PlotWidget:
    order = list(range(1, len(values) + 1))
    made = _plot(f"Scans in order of work (line: mean of {_SCANS_AVERAGED})", y_label)
    made.plot(order, values, pen=None, symbol="o", symbolSize=5, symbolPen=None, symbolBrush=theme.MUTED)
    means = [fmean(values[max(0, end - _SCANS_AVERAGED) : end]) for end in order]
    made.plot(order, means, pen=pg.mkPen(theme.WARNING, width=2))
    made.setYRange(0, max(values))
    return made


def _line(x_label: str, y_label: str, x: Sequence[float], scores: Sequence[float]) -> pg.PlotWidget:
    made = _plot(x_label, y_label)
    made.plot(x, scores, pen=pg.mkPen(theme.ACCENT, width=2), symbolPen=None, symbolBrush=theme.ACCENT)
    # A fixed top and some depth keep noise from looking like a climb.
    made.setRange(xRange=(0, max(x)), yRange=(min(*scores, 0.8), 1))
    return made


def _plot(x_label: str, y_label: str) -> pg.PlotWidget:
    made = plot(x_label, y_label)
    made.setFixedHeight(220)
    return made
