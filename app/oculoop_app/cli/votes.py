"""Commands that bring votes in, write them out, and set how a study is graded."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculoop_app.cli.common import AsPerson, Out, ProjectFolder, app, export_app, import_app, opened, person
from oculoop_app.cli.exporting import Pseudonymise

if TYPE_CHECKING:
    from oculoop.formats.votes import Layout

Graders = Annotated[
    str, typer.Option(metavar="COL,COL", help="The graders' columns, or the graders to take.")
]
Adjudicator = Annotated[str | None, typer.Option(metavar="COL", help="The adjudicator's column or name.")]
ValueMap = Annotated[str, typer.Option("--map", help="What values mean, as in '1=referable,0='.")]
ImageColumn = Annotated[str | None, typer.Option("--image", metavar="COL", help="The images' column.")]
FirstReads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Reading stopped once N agreed; votes are in order.")
]


def listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def layout(
    image: str | None, graders: str, adjudicator: str | None, values: str, first_reads: int | None
) -> "Layout":
    from oculoop.formats.votes import Layout, parse_value_map

    return Layout(image, None, None, listed(graders), adjudicator, parse_value_map(values), first_reads)


@import_app.command("votes")
def import_votes(
    folder: ProjectFolder,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file or a workbook, long or wide.")],
    graders: Graders = "",
    adjudicator: Adjudicator = None,
    values: ValueMap = "",
    image: ImageColumn = None,
    first_reads: FirstReads = None,
    name: AsPerson = None,
) -> None:
    """Import graders' votes. What cannot be matched is listed and left out."""
    from oculoop.operations import vote_import

    given = layout(image, graders, adjudicator, values, first_reads)
    with opened(folder) as project:
        print(*vote_import.import_votes(project, table, person(name), given).summary(), sep="\n")


@export_app.command("votes")
def export_votes(folder: ProjectFolder, out: Out, pseudonymise: Pseudonymise = False) -> None:
    """Write a table of the votes, repeats and adjudications."""
    from oculoop.operations import vote_export

    with opened(folder) as project:
        print(f"Wrote {vote_export.export_votes(project, out, pseudonymise=pseudonymise)} rows to {out}.")


@export_app.command("labels")
def export_labels(folder: ProjectFolder, out: Out, pseudonymise: Pseudonymise = False) -> None:
    """Write a table of each photograph's votes, label entropy and label."""
    from oculoop.operations import vote_export

    with opened(folder) as project:
        print(f"Wrote {vote_export.export_labels(project, out, pseudonymise=pseudonymise)} rows to {out}.")


@app.command()
def protocol(
    folder: ProjectFolder,
    kind: Annotated[str | None, typer.Argument(help="until-agree, fixed or adjudicated.")] = None,
    graders: Annotated[int | None, typer.Option(help="How many must agree, or read each photograph.")] = None,
    repeats: Annotated[float | None, typer.Option(help="The share of hidden repeats, such as 0.05.")] = None,
    consensus: Annotated[str | None, typer.Option(help="majority or dawid-skene.")] = None,
) -> None:
    """Show or change how photographs are graded."""
    from oculoop.operations.voting import get_protocol, set_protocol

    if kind and graders is None:
        graders = 2 if kind == "adjudicated" else 3
    given = {"kind": kind, "graders": graders, "repeat_share": repeats, "consensus": consensus}
    with opened(folder) as project:
        current = get_protocol(project)
        if changes := {name: value for name, value in given.items() if value is not None}:
            set_protocol(project, current := replace(current, **changes))  # type: ignore[arg-type]
    print(f"Photographs are {current}. Consensus: {current.consensus}. Repeats: {current.repeat_share:.0%}.")


@app.command()
def scale(
    folder: ProjectFolder,
    revision: Annotated[str | None, typer.Argument(metavar="[FILE]", help="A revised scale.")] = None,
) -> None:
    """Show the grading scale, or revise its grades and rubric from a table."""
    from oculoop.operations.voting import get_scale, revise_scale

    with opened(folder) as project:
        grades = (revise_scale(project, revision) if revision else get_scale(project)).grades
    for grade in grades:
        print(f"{grade.id}. {grade.name}{' (retired)' if grade.retired else ''}: {grade.rubric}")


@app.command()
def adjudicate(folder: ProjectFolder, image: str, grade: str, name: AsPerson = None) -> None:
    """Give a photograph its final label. Its votes stay as they are."""
    from oculoop.errors import OculoopError
    from oculoop.formats.names import match_names
    from oculoop.operations import voting
    from oculoop.operations.images import list_images

    with opened(folder) as project:
        matches, grades = match_names([image], list_images(project, "photo")), voting.get_scale(project)
        if image not in matches.found:
            raise OculoopError(matches.ambiguous.get(image, f"No photograph is called '{image}'."))
        if (chosen := grades.find(grade)) is None:
            raise OculoopError(f"'{grade}' is not one of {', '.join(g.name for g in grades.offered)}.")
        voting.adjudicate(project, matches.found[image].id, chosen.id, person(name))
    print(f"{image} is adjudicated as {chosen.name}.")
