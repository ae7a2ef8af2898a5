"""An open project as the screens share it: who is working, the workers, and news of what changed."""

from PySide6.QtCore import QObject, QTimer, Signal

from oculoop.operations.backups import back_up_changes
from oculoop.operations.images import count_images
from oculoop.operations.models import ModelKind, TrainingOutcome, current_model
from oculoop.operations.packet_work import assignment
from oculoop.operations.projects import Project
from oculoop.progress import Update
from oculoop_app.menus import Menus
from oculoop_app.preferences import recent
from oculoop_app.workers.process import Worker
from oculoop_app.workers.threads import Task, end_tasks
from oculoop_app.workers.training import Training, warm

_MS_BETWEEN_BACKUPS = 600_000


class Session(QObject):
    """Whoever changes the project emits the matching signal.

    Screens are built anew for each project and person, so to a screen both are constants.
    """

    images_changed = Signal()
    annotations_changed = Signal()
    votes_changed = Signal()
    classes_changed = Signal()
    scale_changed = Signal()
    models_changed = Signal()
    predictions_changed = Signal()
    message = Signal(str)
    """A passing remark for the status bar."""

    def __init__(self, project: Project, person: str, menus: Menus, parent: QObject) -> None:
        super().__init__(parent)
        self.project, self.menus = project, menus
        self.assignment = assignment(project)
        """Set if the project is a grader's work packet, where nothing is trained."""
        self.person = self.assignment.grader if self.assignment else person
        self.inference = Worker(project.folder, self)
        self.training = Training(project.folder, self)
        self.training.finished.connect(self._trained)
        self.training.running_changed.connect(self._prepare_to_predict)
        self.images_changed.connect(self._predict_new_images)
        self._backups = QTimer(self, interval=_MS_BETWEEN_BACKUPS)
        self._backups.timeout.connect(lambda: Task(self, lambda _: back_up_changes(project), id))
        self._backups.start()

    def first_screen(self) -> str:
        """The loop that the project has images for. With both, the one last used on this computer."""
        scans, photos = count_images(self.project, "scan"), count_images(self.project, "photo")
        return "grade" if photos and (not scans or recent("loops")[:1] == ["grade"]) else "scribble"

    def model_replaced(self, kind: ModelKind) -> None:
        """After a roll back or an import, when the last training's verdict no longer holds."""
        self.training.verdict = ""
        self._adopt_model(kind)

    def refresh_predictions(self, kind: ModelKind) -> None:
        """Apply the current model, if there is one, to the images that it has not seen."""
        if current_model(self.project, kind):
            from oculoop.operations.screener import refresh_photo_predictions
            from oculoop.operations.segmenter import refresh_scan_predictions

            self.inference.request(
                self,
                refresh_scan_predictions if kind == "segmenter" else refresh_photo_predictions,
                background=True,
                on_done=self._predicted,
                on_progress=self._predicting,
            )

    def close(self) -> None:
        self.training.worker.end()
        self.inference.end()
        self._backups.stop()
        end_tasks()
        with self.project:
            back_up_changes(self.project)

    def _predict_new_images(self) -> None:
        self.refresh_predictions("segmenter")
        self.refresh_predictions("screener")

    def _prepare_to_predict(self) -> None:
        if self.training.running:
            warm(self.inference, self.training.kind)

    def _trained(self, outcome: TrainingOutcome) -> None:
        self._adopt_model(outcome.card.kind)

    def _adopt_model(self, kind: ModelKind) -> None:
        # A screen's request for the image on show goes ahead of the refresh.
        self.models_changed.emit()
        self.refresh_predictions(kind)

    def _predicting(self, update: Update) -> None:
        if update.total:
            self.message.emit(f"Applying the model: {update.done:,.0f} of {update.total:,.0f}")

    def _predicted(self, _: object) -> None:
        self.message.emit("Predictions and the queue are up to date.")
        self.predictions_changed.emit()
