"""Commands that say how well graders agree, and how each of them does."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from oculoop.errors import OculoopError
from oculoop_app.cli.common import (
    AsJson,
    AsPerson,
    ProjectFolder,
    app,
    opened,
    person,
    print_json,
    progress_bar,
)
from oculoop_app.cli.votes import Adjudicator, FirstReads, Graders, ImageColumn, ValueMap, layout, listed


@app.command()
def agreement(
    source: Annotated[Path, typer.Argument(metavar="PROJECT|TABLE")],
    graders: Graders = "",
    adjudicator: Adjudicator = None,
    values: ValueMap = "",
    order: Annotated[str, typer.Option(metavar="A,B,C", help="A table's grades, lowest first.")] = "",
    image: ImageColumn = None,
    first_reads: FirstReads = None,
    samples: Annotated[int, typer.Option(min=0, max=10_000, help="Bootstrap samples.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """Measure agreement between graders, with 95% intervals by patient."""
    from oculoop.grading.agreement import TITLES
    from oculoop.operations.agreement import project_agreement, table_agreement

    masks = []
    with progress_bar() as progress:
        if not source.is_dir():
            given = layout(image, graders, adjudicator, values, first_reads)
            found = table_agreement(source, given, listed(order), samples, progress)
        elif adjudicator or values or order or image or first_reads:
            raise OculoopError("A project has its own scale and protocol. Leave out the options for tables.")
        else:
            from oculoop.operations.mask_agreement import mask_agreement

            with opened(source) as project:
                found = project_agreement(project, samples, listed(graders), progress)
                masks = mask_agreement(project, progress)
    if as_json:
        pairs = [{"image": m.name, "people": [m.first, m.second], "dice": m.dice} for m in masks]
        print_json({**found.to_json(), "masks": pairs})
        return
    print(f"{found.votes} votes on {found.items} images by {', '.join(found.graders) or 'nobody'}")
    for key, estimate in found.coefficients.items():
        print(f"{TITLES[key]}: {estimate}")
    for (first, second), estimate in found.pairs.items():
        print(f"Cohen's kappa, {first} and {second}: {estimate}")
    for grade, prior in found.priors.items():
        print(f"Dawid-Skene prior, {grade}: {prior:.3f}")
    for pair in masks:
        print(f"Dice on {pair.name}, {pair.first} and {pair.second}: {pair.dice:.3f}")
    for note in found.notes:
        print(note)


@app.command()
def graders(
    folder: ProjectFolder,
    withdraw: Annotated[str | None, typer.Option(metavar="NAME", help="Stop counting their votes.")] = None,
    reinstate: Annotated[str | None, typer.Option(metavar="NAME", help="Count their votes again.")] = None,
    name: AsPerson = None,
    as_json: AsJson = False,
) -> None:
    """Compare each grader with the others' consensus, or withdraw one."""
    from oculoop.operations.agreement import grader_quality
    from oculoop.operations.graders import reinstate_grader, withdraw_grader

    with opened(folder) as project:
        if withdraw:
            withdraw_grader(project, withdraw, person(name))
        if reinstate:
            reinstate_grader(project, reinstate, person(name))
        rows = grader_quality(project)
    if as_json:
        print_json([{**asdict(row), "confusion": row.confusion.tolist()} for row in rows])
        return
    for row in rows:
        pace = f", {row.median_seconds:.1f} s each" if row.median_seconds is not None else ""
        print(f"{row.name}{' (withdrawn)' if row.withdrawn else ''}: {row.votes} votes{pace}")
        print(f"  Sensitivity: {row.sensitivity}\n  Specificity: {row.specificity}")
        print(f"  Agreement with own repeats: {row.self_agreement}")
