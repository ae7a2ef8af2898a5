"""Worker processes and threads: newest wins, failures are explained, and nothing outlives the window."""

import subprocess
import sys
import threading
from pathlib import Path

import psutil

from oculoop.progress import Stopped
from oculoop_app.workers.threads import Latest
from tests.journeys import worker_jobs as jobs


def test_a_worker_answers_the_newest_gives_way_and_restarts(user, project):
    user.opens(project.folder)
    worker, owner, answers, updates = user.session.inference, user.window, [], []

    def ask(operation, *arguments, **keywords):
        worker.request(
            owner, operation, *arguments, on_done=answers.append, on_error=answers.append, **keywords
        )

    def answer():
        user.waits_until(lambda: answers, seconds=60)
        return answers.pop(0)

    for value in ("stale", "skipped", "newest"):
        ask(jobs.echo, value)
    assert answer() == ("newest", False)
    assert psutil.Process(worker.pid).nice() != psutil.Process().nice()

    ask(jobs.until_stopped, background=True, on_progress=updates.append)
    user.waits_until(lambda: updates)
    ask(jobs.echo, "on screen")
    assert answer()[0] == "on screen"
    updates.clear()
    user.waits_until(lambda: updates)
    worker.interrupt(Stopped())
    assert answer() == "best so far"

    ask(jobs.refuse)
    assert str(answer()) == "Draw an iris first."
    ask(jobs.fail_unexpectedly)
    assert "failures.log" in str(answer())
    log = (project.logs / "failures.log").read_text(encoding="utf-8")
    assert "fail_unexpectedly" in log and "Smith" not in log

    ask(jobs.die)
    ask(jobs.echo, "again")
    assert "ended unexpectedly" in str(answer())
    assert answer()[0] == "again"


def test_an_older_task_is_never_delivered(user):
    user.starts()
    latest, delivered, go = Latest(user.window), [], threading.Event()
    latest.run(lambda _: go.wait() and "old", delivered.append)
    latest.run(lambda _: "skipped", delivered.append)
    latest.run(lambda _: "new", delivered.append)
    go.set()
    user.rests()
    assert delivered == ["new"]


_KILLED_WINDOW = """
import os, sys
from pathlib import Path
from oculoop_app.actions import SCREEN_NAMES
from oculoop_app.launch import start_application
from oculoop_app.window import Window
from tests.journeys.worker_jobs import until_stopped

application, window = start_application(), Window()
light = not {"numpy", "sqlalchemy"} & set(sys.modules)
window.set_person("tester")
window.open_project(Path(sys.argv[1]))
window.show()
for name in SCREEN_NAMES:
    window.go_to(name)
    application.processEvents()
session = window.session
idle = session.inference.pid is None and session.training.worker.pid is None

def killed(update):
    print(light, idle, "torch" in sys.modules, session.inference.pid, flush=True)
    os._exit(0)

session.inference.request(window, until_stopped, on_done=id, on_progress=killed)
application.exec()
"""


def test_the_window_loads_no_torch_and_its_workers_die_with_it(project, qtbot):
    command = [sys.executable, "-c", _KILLED_WINDOW, project.folder]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=Path(__file__).parents[2])
    *facts, pid = ran.stdout.split()
    assert facts == ["True", "True", "False"], ran.stderr

    def ended():
        return not any(
            p.pid == int(pid) and p.status() != psutil.STATUS_ZOMBIE for p in psutil.process_iter()
        )

    qtbot.waitUntil(ended)


_BUSY_THREAD = """
import threading
from PySide6.QtCore import QCoreApplication, Qt
from oculoop_app.launch import start_application

QCoreApplication.setAttribute(compress := Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents)
application = start_application()

class Cycle:
    def __del__(self):
        print(threading.current_thread().name, application.testAttribute(compress))
        application.quit()

def work():
    cycle = Cycle()
    cycle.itself = cycle
    del cycle
    held.extend([] for _ in range(200_000))

held = []
threading.Thread(target=work).start()
application.exec()
"""


def test_garbage_dies_on_the_windows_thread_and_no_pointer_move_is_dropped():
    ran = subprocess.run([sys.executable, "-c", _BUSY_THREAD], capture_output=True, text=True, timeout=60)
    assert ran.stdout.split() == ["MainThread", "False"], ran.stderr
