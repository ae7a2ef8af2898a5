"""The Retrain button of both loops. While a model trains it shows time left, Stop and Cancel."""

from PySide6.QtGui import QEnterEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from oculoop.operations.models import ModelKind, current_model
from oculoop_app.menus import Handlers
from oculoop_app.session import Session
from oculoop_app.widgets.basics import button, column, frame, label, row
from oculoop_app.widgets.progress import ProgressBar, describe


class RetrainControl(QWidget):
    """A column about 220 px wide or more. Its screen adds `handlers()` to its own."""

    def __init__(self, session: Session, kind: ModelKind) -> None:
        super().__init__()
        self._session, self._training, self._kind = session, session.training, kind
        self._start = button("Retrain", self._retrain, "primary")
        self._start.setToolTip("Train a new model on all the labels so far (Ctrl+R)")
        stop, cancel = button("Stop", self._training.stop), button("Cancel", self._training.cancel)
        stop.setToolTip("Finish now and keep the best model so far")
        cancel.setToolTip("Throw this training away")
        self._bar, self._status = ProgressBar(), label(role="muted", wrap=True)
        self._busy = frame(column(self._bar, row(stop, cancel)))
        self.setLayout(column(self._status, self._start, self._busy))
        self._training.changed.connect(self._show_state)
        session.models_changed.connect(self._show_state)
        self._show_state()

    def handlers(self) -> Handlers:
        return {"retrain": self._retrain}

    def enterEvent(self, event: QEnterEvent) -> None:
        self._training.warm(self._kind)

    def showEvent(self, event: QShowEvent) -> None:
        if self._training.trained_here(self._kind):
            self._training.warm(self._kind)

    def _retrain(self) -> None:
        self._training.start(self._kind)

    def _show_state(self) -> None:
        training = self._training
        ours = training.running and training.kind == self._kind
        self._busy.setVisible(ours)
        self._start.setVisible(not ours)
        self._start.setEnabled(not training.running)
        if ours:
            self._bar.show_update(training.update)
            self._status.setText(describe(training.update))
        elif training.running:
            self._status.setText("The other model is training.")
        elif training.verdict and training.kind == self._kind:
            self._status.setText(training.verdict)
        elif (card := current_model(self._session.project, self._kind)) is None:
            self._status.setText("No model yet")
        elif card.validation_score is None:
            self._status.setText("Model in use: not yet validated")
        else:
            self._status.setText(f"Model in use: {card.metric} {card.validation_score:.3f}")
