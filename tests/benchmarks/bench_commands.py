"""Everyday work through the command line and through Python, on a small project and a large one."""

import subprocess
import sys

import oculoop
from tests.benchmarks.bench_scale import counts_of
from tests.benchmarks.harness import timed
from tests.benchmarks.large_project import build_project

OCULOOP = [sys.executable, "-c", "from oculoop_app.cli.main import main; main()"]
WORK = {
    "status": lambda project, out: oculoop.project_status(project),
    "queue scans": lambda project, out: oculoop.scan_queue(project),
    "queue photos": lambda project, out: oculoop.photo_queue(project),
    "agreement": lambda project, out: oculoop.project_agreement(project),
    "graders": lambda project, out: oculoop.grader_quality(project),
    "check": lambda project, out: oculoop.check_project(project),
    "backup": lambda project, out: oculoop.back_up(project),
    "export labels": oculoop.export_labels,
    "export votes": oculoop.export_votes,
    "export audit": oculoop.export_audit,
    "report": oculoop.write_report,
}


def run(bench):
    bench.report("--help", timed(lambda: command("--help"), 3), "s")
    for size in "small", "paper":
        build_project(folder := bench.work / size, *counts_of(bench, size))
        for name, call in WORK.items():
            measure(bench, f"{size}: {name}", name, call, folder)


def command(*words):
    subprocess.run([*OCULOOP, *words], check=True, stdout=subprocess.DEVNULL)


def measure(bench, figure, name, call, folder):
    """The command goes first, and so pays for any cache. Python's time includes opening the project."""
    out = bench.work / ("report.html" if name == "report" else "table.csv")
    options = ["--out", out] if name.startswith(("export", "report")) else []
    bench.report(f"{figure}, command line", timed(lambda: command(*name.split(), folder, *options)), "s")

    def in_python():
        with oculoop.open_project(folder) as project:
            call(project, out)

    bench.report(f"{figure}, Python", timed(in_python), "s")
