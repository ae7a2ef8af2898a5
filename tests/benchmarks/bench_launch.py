"""From starting Python to a painted window, beside a bare PySide6 and pyqtgraph window. It needs a screen."""

import os
import subprocess
import sys

from oculoop.operations.importing import import_images
from oculoop.operations.projects import create_project
from tests.benchmarks.harness import timed
from tests.benchmarks.real_window import private_preferences

BARE = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph

class View(pyqtgraph.GraphicsLayoutWidget):
    def paintEvent(self, event):
        os._exit(0)

application, window = QApplication([]), QMainWindow()
window.setCentralWidget(View())
window.resize(1366, 740)
window.show()
application.exec()
"""

WELCOME = """
import os
from oculoop_app.views.welcome.screen import WelcomeScreen
from oculoop_app.{entry} import main

WelcomeScreen.paintEvent = lambda *_: os._exit(0)
main()
"""

FIRST_SCAN = """
import os
from oculoop_app.launch import main
from oculoop_app.preferences import remember
from oculoop_app.widgets.picture import Picture

remember("people", "tester")
Picture.paint = lambda *_: os._exit(0)
main()
"""


def run(bench):
    with create_project(bench.work / "project") as project:
        import_images(project, "scan", [bench.data / "asoct/train/images"])
    environment = os.environ | private_preferences(bench)
    programs = {
        "bare window": [BARE],
        "Welcome, from the launcher": [WELCOME.format(entry="launch")],
        "Welcome, from the command line": [WELCOME.format(entry="cli.main")],
        "a project's first scan": [FIRST_SCAN, project.folder],
    }

    def start(program):
        subprocess.run([sys.executable, "-c", *program], env=environment, check=True, timeout=30)

    seconds = {}
    for name, program in programs.items():
        # The first start fills the disk cache.
        seconds[name] = timed(lambda program=program: start(program), 1 + 2 * len(bench.seeds))[1:]
        bench.report(name, seconds[name], "s")
    bare = seconds.pop("bare window")
    for name, taken in seconds.items():
        bench.report(f"{name}, over the bare window", sum(taken) / sum(bare), "x")
