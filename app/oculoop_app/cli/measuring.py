"""Commands that measure the angle, and that bring in what measuring needs: spurs and a scale."""

import math
from pathlib import Path
from typing import Annotated

import typer

from oculoop.errors import OculoopError
from oculoop_app.cli.common import (
    AsJson,
    AsPerson,
    Out,
    ProjectFolder,
    app,
    export_app,
    import_app,
    opened,
    person,
    print_json,
    progress_bar,
    warn,
)
from oculoop_app.cli.exporting import Pseudonymise

_SPACING = typer.Option(metavar="X,Y", help="A pixel's width and depth, in micrometres.")


@app.command()
def measure(
    mask: Annotated[Path, typer.Argument(help="An index PNG: 1 is cornea with sclera, 2 is iris.")],
    spur: Annotated[
        list[str], typer.Option(metavar="X,Y", help="A scleral spur in pixels. Give one or two.")
    ],
    lens: Annotated[str | None, typer.Option(metavar="X,Y", help="The front of the lens, in pixels.")] = None,
    spacing_um: Annotated[str | None, _SPACING] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the angles and the chamber in a mask."""
    from oculoop.formats.masks import read_labels
    from oculoop.segmentation.biometry.bare_mask import measure_mask

    result = measure_mask(
        read_labels(mask),
        [_pair(text, "--spur") for text in spur],
        None if lens is None else _pair(lens, "--lens"),
        None if spacing_um is None else _pair(spacing_um, "--spacing-um"),
    )
    if spacing_um is None:
        warn("With no scale there are no millimetres and no angle measures. Add --spacing-um X,Y.")
    for flag in result.flags:
        warn(flag)
    if as_json:
        parts: dict[str, object] = {
            part: {key: each.value for key, each in measures.items()}
            | {"reasons": {key: each.reason for key, each in measures.items() if each.reason}}
            for part, measures in result.parts.items()
        }
        print_json({**parts, "flags": result.flags})
        return
    for part, measures in result.parts.items():
        for key, each in measures.items():
            print(f"{part:6}{key:19}{each.reason if each.value is None else f'{each.value:.3f}'}")


@app.command()
def spacing(
    folder: ProjectFolder,
    spacing_um: Annotated[str, _SPACING],
    size: Annotated[str | None, typer.Option(metavar="WIDTH,HEIGHT", help="The device's image size.")] = None,
    refraction: Annotated[str, typer.Option(help="corrected, uncorrected or unknown.")] = "unknown",
) -> None:
    """Set a device's profile: the scale of its scans that have none of their own."""
    from oculoop.operations.device_profiles import set_device_profile

    pixel_um, pixels = _pair(spacing_um, "--spacing-um"), None if size is None else _pair(size, "--size")
    with opened(folder) as project:
        shape = (round(pixels[0]), round(pixels[1])) if pixels else None
        count = set_device_profile(project, pixel_um, size=shape, refraction=refraction)
    print(f"Scans that use this scale: {count}. Later scans of the same size will too.")


@import_app.command()
def landmarks(
    folder: ProjectFolder,
    table: Annotated[Path, typer.Argument(help="Columns ASOCT_Name, X1, Y1, X2, Y2; -1 for not visible.")],
    name: AsPerson = None,
) -> None:
    """Import scleral spurs from a sheet in the AGE challenge's layout."""
    from oculoop.operations.landmarks import import_landmarks

    with opened(folder) as project:
        result = import_landmarks(project, table, person(name))
    for problem in result.problems:
        warn(problem)
    if not result.added + result.unchanged:
        raise OculoopError(
            f"No row of {table.name} could be used. Import the scans first, then check the rows."
        )
    print(f"Scans given spurs: {result.added}. Already had them: {result.unchanged}.")


@export_app.command()
def measurements(folder: ProjectFolder, out: Out, pseudonymise: Pseudonymise = False) -> None:
    """Write a table with a row per angle, and beside it one with a row per eye."""
    from oculoop.operations.measurement_export import export_measurements
    from oculoop.operations.segmenter import refresh_scan_predictions

    with opened(folder) as project, progress_bar() as progress:
        refresh_scan_predictions(project, progress=progress)
        result = export_measurements(project, out, pseudonymise=pseudonymise, progress=progress)
    print(result.summary)


def _pair(text: str, option: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise OculoopError(f"{option} takes two numbers with a comma between, such as 12.5,8, not '{text}'.")
    return x, y
