"""Erasing a patient, after showing exactly what would go."""

from PySide6.QtWidgets import QLineEdit, QWidget

from oculoop.errors import OculoopError
from oculoop.operations.erasing import Erasure, erase_patient, plan_erasure
from oculoop_app.session import Session
from oculoop_app.widgets.basics import label
from oculoop_app.widgets.dialogs import Dialog, ask, tell
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.wording import counted


def ask_erasure(parent: QWidget, session: Session) -> None:
    patient = QLineEdit(
        placeholderText="The clinic's id, a pseudonym, or the file name of one of their images"
    )
    advice = "Their images and every label on them are deleted from the project and from its backups."
    dialog = Dialog(parent, "Erase a patient", label(advice, wrap=True), patient)
    dialog.add_button("Cancel")
    dialog.add_button(
        "Find", lambda: _confirm(parent, session, plan_erasure(session.project, patient.text())), primary=True
    )
    dialog.open()


def _confirm(parent: QWidget, session: Session, erasure: Erasure) -> None:
    def erase() -> None:
        if session.training.running:
            raise OculoopError("A model is training on these images. Stop it, then erase the patient.")
        ProgressDialog(
            parent,
            f"Erasing {erasure.patient.id}",
            lambda progress: erase_patient(session.project, erasure.patient.id, session.person, progress),
            done,
        )

    def done(_: Erasure) -> None:
        session.images_changed.emit()
        session.votes_changed.emit()
        models = f"\nModels that saw them ({', '.join(erasure.models)}) are kept. Retrain to replace those."
        text = "Exports, packets and files outside the project are not touched." + models * bool(
            erasure.models
        )
        tell(parent, f"{erasure.patient.id} is erased", text)

    text = (
        f"This deletes {counted(len(erasure.image_ids), 'image')} with all their labels. It cannot be undone."
    )
    ask(parent, f"Erase {erasure.patient.id}?", text, {"Erase for good": erase, "Keep": None}, cancel="")
