"""Commands that make, open and describe a project."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from oculoop_app.cli.common import AsJson, Out, ProjectFolder, app, opened, print_json, progress_bar


@app.callback(invoke_without_command=True)
def oculoop(context: typer.Context) -> None:
    """Annotate eye images, retrain with one click. With no command, open the window."""
    if context.invoked_subcommand is None:
        open_window()


@app.command("open")
def open_window(folder: Annotated[Path | None, typer.Argument(metavar="[PROJECT]")] = None) -> None:
    """Open the window."""
    from oculoop_app.launch import launch

    raise typer.Exit(launch(folder))


@app.command()
def new(
    folder: ProjectFolder,
    classes: Annotated[str, typer.Option(help="The tissues to segment, in order.")] = "cornea,iris",
    scale: Annotated[str, typer.Option(help="The grading scale: gon, referable or a file.")] = "gon",
) -> None:
    """Make an empty project."""
    from oculoop.operations.projects import create_project

    with create_project(folder, classes.split(","), scale) as project:
        print(f"Created {project.folder}")


@app.command()
def status(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """Count a project's images, labels and models."""
    from oculoop.operations.status import project_status

    with opened(folder) as project:
        counts = asdict(project_status(project))
    if as_json:
        print_json(counts)
        return
    for name, value in counts.items():
        shown = ", ".join(f"{n} {key}" for key, n in value.items()) if isinstance(value, dict) else value
        print(f"{name.replace('_', ' ').capitalize():20}{'none' if shown in (None, '') else shown}")


@app.command()
def report(folder: ProjectFolder, out: Out = Path("report.html")) -> None:
    """Write the study's report as one HTML file."""
    from oculoop.operations.report import write_report

    with opened(folder) as project, progress_bar() as progress:
        write_report(project, out, progress)
    print(f"Wrote {out}")


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("oculoop-demo")) -> None:
    """Make a synthetic study and open it. With no screen, run both loops and write pictures."""
    from oculoop.operations.demo import create_demo, run_demo

    with progress_bar() as progress, create_demo(folder, progress) as project:
        if not _has_screen():
            print("\n".join(run_demo(project, progress)))
            return
    open_window(folder)


def _has_screen() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal"):
        return False
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
