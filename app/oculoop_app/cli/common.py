"""What the commands share: their groups, common arguments, and how they talk to the terminal."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculoop.progress import Progress, Update

if TYPE_CHECKING:
    from oculoop.operations.projects import Project

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def group(name: str, purpose: str) -> typer.Typer:
    commands = typer.Typer(help=purpose, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(commands, name=name)
    return commands


import_app = group("import", "Bring images, labels, votes or a model into a project.")
export_app = group("export", "Write labels, measurements or records out of a project.")
train_app = group("train", "Train a model on a project's labels.")
predict_app = group("predict", "Apply a project's current model to image files.")
queue_app = group("queue", "List the images most worth annotating next.")

ProjectFolder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")]
Out = Annotated[Path, typer.Option("--out", help="Where to write the result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsPerson = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="Who is working. Default: the system's user name.")
]


@contextmanager
def opened(folder: Path) -> Iterator["Project"]:
    """The project. A command that changes it leaves a backup."""
    from oculoop.operations.backups import back_up_changes, location_risk
    from oculoop.operations.projects import open_project

    with open_project(folder) as project:
        if risk := location_risk(project):
            warn(f"{risk} Move it to this computer with `oculoop move PROJECT FOLDER`.")
        yield project
        back_up_changes(project)


def person(name: str | None) -> str:
    from oculoop.operations.projects import default_person

    return default_person() if name is None else name


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def warn(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws on standard error."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def show(update: Update) -> None:
            if update.notice:
                console.print(update.notice, markup=False, highlight=False, soft_wrap=True)
            left = "" if update.seconds_left is None else f", {update.seconds_left:.0f} s left"
            bar.update(task, description=update.stage + left, completed=update.done, total=update.total)

        yield show
