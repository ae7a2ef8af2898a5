"""The real window on a small project, on one of the second paper's size, and on ten times its rows.

The votes and predictions are simulated, and the rows share a few real files. Each size gets a fresh
process, so that its memory is its own. It needs a screen, or Xvfb.
"""

import time
from dataclasses import replace
from functools import partial
from itertools import pairwise

from tests.benchmarks.harness import timed
from tests.benchmarks.large_project import build_project
from tests.benchmarks.real_window import RealWindow, in_fresh_process

SIZES = {"small": (20, 100), "paper": (3_200, 47_000), "tenfold": (32_000, 470_000)}
"""Scans and photographs. There are 3.3 votes to a photograph."""
STEPS = 16
SECONDS_PER_READ = 0.4


def run(bench, sizes=("small", "paper")):
    for name in sizes:
        build_project(bench.work / name, *counts_of(bench, name))
        named = replace(bench, name=f"{bench.name}, {name}", work=bench.work / f"{name}-preferences")
        in_fresh_process(measure_window, named, bench.work / name)
        measure_operations(named, bench.work / name)


def counts_of(bench, size):
    return [max(least, round(n * bench.scale)) for n, least in zip(SIZES[size], SIZES["small"], strict=True)]


def measure_window(bench, folder):
    import psutil

    from oculoop_app.preferences import remember
    from oculoop_app.workers.threads import tasks_running

    real, process = RealWindow(bench), psutil.Process()
    window, turns, memory = real.window, [], []
    real.heartbeat.timeout.connect(lambda: turns.append(time.perf_counter()))
    real.heartbeat.timeout.connect(lambda: memory.append(process.memory_info().rss))

    def report(figure, act, condition=lambda: not tasks_running()):
        bench.report(figure, real.ms_until(act, condition), "ms")

    def steps(figure, action_id, count, shown):
        """`shown` gives the image on screen, or something false while there is none."""

        def step():
            real.pause(SECONDS_PER_READ)
            before = shown()
            return real.ms_until(window.menus[action_id].trigger, lambda: shown() and shown() != before)

        bench.report(figure, [step() for _ in range(count)], "ms")

    def photo_on(canvas):
        return lambda: canvas.seconds_shown and canvas.photo.image_id

    remember("loops", "grade")
    report("open until the window answers", lambda: window.open_project(folder), lambda: True)
    graded = photo_on(window.screens["grade"].canvas)
    report("then until the first photograph", lambda: None, graded)
    steps("vote until the next photograph", "digit_1", STEPS, graded)
    report("Scribble with its queue", lambda: window.go_to("scribble"))
    editor = window.screens["scribble"].desk.editor
    steps("next scan", "next", STEPS // 2, lambda: editor.scan and editor.scan.image.id)
    report("Review listed", lambda: window.go_to("review"))
    review = window.screens["review"]
    header = review.listing.table.horizontalHeader()
    sorts = [partial(header.setSortIndicator, n, header.sortIndicatorOrder()) for n in (2, 5, 7, 0)]
    bench.report("Review sorted", map(real.ms_until, sorts), "ms")
    steps("Review's next photograph", "next", STEPS // 2, photo_on(review.viewer.canvas))
    report("Study's overview", lambda: window.go_to("study"))
    study = window.screens["study"]
    turns.clear()
    for title in ("Graders", "Agreement"):
        report(f"Study's {title}", partial(study.tabs.setCurrentWidget, study.pages[title]))
    bench.report("longest stall during statistics", 1000 * max(b - a for a, b in pairwise(turns)), "ms")
    bench.report("window's peak memory", max(memory) / 2**20, "MB")
    window.close_project()


def measure_operations(bench, folder):
    from oculoop.operations.graders import next_reads
    from oculoop.operations.projects import open_project
    from oculoop.operations.status import project_status

    operations = {
        "open_project": lambda project: None,
        "status": project_status,
        "a grader's queue": lambda project: next_reads(project, "tester"),
    }

    def from_cold(operation):
        with open_project(folder) as project:
            operation(project)

    for name, operation in operations.items():
        bench.report(name, 1000 * timed(lambda operation=operation: from_cold(operation))[0], "ms")
