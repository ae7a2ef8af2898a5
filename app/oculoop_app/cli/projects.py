"""Commands that make, open and describe a project."""

from pathlib import Path
from typing import Annotated

import typer

from oculoop_app.cli.common import ProjectFolder, app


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
