"""Importing scleral spurs from a table."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from oculoop.operations.landmarks import LandmarkImport, import_landmarks
from oculoop_app.session import Session
from oculoop_app.widgets.dialogs import TABLES, choose_file, tell
from oculoop_app.widgets.progress import ProgressDialog
from oculoop_app.widgets.wording import first_lines


def import_spurs(parent: QWidget, session: Session) -> None:
    def read(path: Path) -> None:
        ProgressDialog(
            parent, "Importing spurs", lambda _: import_landmarks(session.project, path, session.person), done
        )

    def done(found: LandmarkImport) -> None:
        session.annotations_changed.emit()
        counts = f"{found.added:,} added, {found.unchanged:,} already in the project."
        tell(parent, "Scleral spurs", first_lines([counts, *found.problems]))

    choose_file(parent, "Choose a table with the columns image, X1, Y1, X2, Y2", TABLES, read)
