"""The real window on a small project, on one of the second paper's size, and on ten times its rows.

The votes and predictions are simulated, and the rows share a few real files. Each size gets a fresh
process, so that its memory is its own. It needs a screen, or Xvfb.
"""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise

from tests.benchmarks.harness import timed
from tests.benchmarks.large_project import build_project

SIZES = {"small": (20, 100), "paper": (3_200, 47_000), "tenfold": (32_000, 470_000)}
"""Scans and photographs. There are 3.3 votes to a photograph."""
STEPS = 30
SECONDS_PER_READ = 0.4


def run(bench, sizes=("small", "paper")):
    for name in sizes:
        counts = [max(least, round(n * bench.scale)) for n, least in zip(SIZES[name], SIZES["small"], strict=True)]
        build_project(bench.work / name, *counts)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            fresh.submit(measure, replace(bench, name=f"{bench.name}, {name}"), bench.work / name).result()


def measure(bench, folder):
    for name in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        os.environ[name] = str(bench.work / "preferences")
    measure_window(bench, folder)
    measure_operations(bench, folder)


def measure_window(bench, folder):
    sys.setswitchinterval(0.0005)  # As the launcher does.
    import psutil
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from oculoop_app.theme import apply_theme
    from oculoop_app.window import Window
    from oculoop_app.workers import threads

    application = QApplication([])
    apply_theme(application)
    window = Window()
    window.resize(1366, 740)
    window.show()
    window.set_person("tester")
    turns, memory, process = [], [], psutil.Process()
    heartbeat = QTimer(interval=5)
    heartbeat.timeout.connect(lambda: (turns.append(time.perf_counter()), memory.append(process.memory_info().rss)))
    heartbeat.start()

    def wait(condition):
        application.processEvents()
        while not condition():
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def until(act, condition=lambda: not threads._running):
        return 1000 * timed(lambda: (act(), wait(condition), application.processEvents()))[0]

    def step(action_id, canvas):
        end = time.perf_counter() + SECONDS_PER_READ
        wait(lambda: time.perf_counter() > end)
        before = canvas.photo
        return until(window.menus[action_id].trigger, lambda: canvas.photo is not before and canvas.seconds_shown)

    def opening():
        window.open_project(folder)
        window.go_to("grade")

    bench.report("open until the window answers", until(opening, lambda: True), "ms")
    grade = window.screens["grade"]
    bench.report("then until the first photograph", until(lambda: None, lambda: grade.canvas.seconds_shown), "ms")
    bench.report("vote until the next photograph", [step("digit_1", grade.canvas) for _ in range(STEPS)], "ms")
    bench.report("Scribble with its queue", until(lambda: window.go_to("scribble")), "ms")
    bench.report("Review listed", until(lambda: window.go_to("review")), "ms")
    review = window.screens["review"]
    header = review.listing.table.horizontalHeader()
    sorts = [until(lambda n=n: header.setSortIndicator(n, header.sortIndicatorOrder()), lambda: True) for n in (2, 5, 7, 0)]
    bench.report("Review sorted", sorts, "ms")
    bench.report("Review's next photograph", [step("next", review.viewer.canvas) for _ in range(STEPS // 3)], "ms")
    bench.report("Study's overview", until(lambda: window.go_to("study")), "ms")
    study = window.screens["study"]
    turns.clear()
    for title in ("Graders", "Agreement"):
        bench.report(f"Study's {title}", until(lambda t=title: study.tabs.setCurrentWidget(study.pages[t])), "ms")
    bench.report("longest stall during statistics", 1000 * max(b - a for a, b in pairwise(turns)), "ms")
    bench.report("window's peak memory", max(memory) / 2**20, "MB")
    window.close_project()


def measure_operations(bench, folder):
    from oculoop.operations.agreement import project_agreement
    from oculoop.operations.graders import next_reads
    from oculoop.operations.projects import open_project
    from oculoop.operations.status import project_status

    operations = {
        "open_project": lambda project: None,
        "status": project_status,
        "a grader's queue": lambda project: next_reads(project, "tester"),
        "agreement with 1,000 samples": project_agreement,
    }

    def from_cold(operation):
        with open_project(folder) as project:
            operation(project)

    for name, operation in operations.items():
        bench.report(name, 1000 * timed(lambda operation=operation: from_cold(operation))[0], "ms")
