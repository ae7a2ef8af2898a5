"""Starting the window.

Worker processes import the program's entry module again, so Qt is imported only inside the functions:
loading torch after Qt crashes on some Windows PCs.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def start_application() -> "QApplication":
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    from oculoop_app.theme import apply_theme
    from oculoop_app.workers.garbage import collect_on_this_thread

    # A thread that works in Python would otherwise hold the window up for 5 ms after every call into Qt.
    sys.setswitchinterval(0.0005)
    application = QApplication(sys.argv[:1])
    # Qt would drop the pointer's moves while the window is busy, and a curved stroke would become its chord.
    application.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, False)
    apply_theme(application)
    collect_on_this_thread(application)
    return application


def launch(project_folder: Path | None) -> int:
    """Show the window until it is closed, and return the exit status. A work packet opens too."""
    from PySide6.QtCore import QTimer

    from oculoop_app.window import Window

    application, window = start_application(), Window()
    sys.excepthook = lambda kind, error, traceback: window.report(error)
    window.show()
    if project_folder is not None:
        QTimer.singleShot(0, lambda: window.open_project(project_folder))
    return application.exec()


def main() -> None:
    """The launcher without a console. A project's folder or a work packet may be dropped on it."""
    sys.exit(launch(Path(sys.argv[1]) if len(sys.argv) > 1 else None))
