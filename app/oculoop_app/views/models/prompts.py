"""Telling the user how a training ended, whichever screen they are on."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from oculoop.errors import WeightsUnavailable
from oculoop.operations.weights import install_weights
from oculoop_app.session import Session
from oculoop_app.widgets.dialogs import ask, choose_folder, tell
from oculoop_app.widgets.progress import ProgressDialog


def follow_training(window: QWidget, session: Session) -> None:
    training = session.training

    def use_weights(folder: Path) -> None:
        ProgressDialog(
            window,
            "Copying the weights",
            lambda _: install_weights(folder),
            lambda _: training.start(training.kind),
        )

    def failed(error: Exception) -> None:
        if not isinstance(error, WeightsUnavailable):
            tell(window, "No model was trained", str(error))
            return
        answers = {
            "Train without them": lambda: training.start(training.kind, pretrained=False),
            "Choose their folder…": lambda: choose_folder(
                window, "The folder of pretrained weights", use_weights
            ),
        }
        text = f"{error}\n\nA model trained without them is less accurate, and its card says so."
        ask(window, "The pretrained weights are not on this computer", text, answers)

    training.failed.connect(failed)
    training.finished.connect(lambda outcome: session.message.emit(outcome.message))
