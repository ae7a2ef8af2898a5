"""Commands around scribbling: the preview, and the queue of scans."""

from pathlib import Path
from typing import Annotated

import typer

from oculoop_app.cli.common import (
    AsJson,
    Out,
    ProjectFolder,
    app,
    opened,
    print_json,
    progress_bar,
    queue_app,
    warn,
)


@app.command()
def preview(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A scan.")],
    scribbles: Annotated[Path, typer.Argument(metavar="SCRIBBLES", help="An index PNG; 255 is unlabelled.")],
    out: Out,
) -> None:
    """Fill one scan's scribbles into a mask, with no trained model."""
    from oculoop.operations.previewing import preview_file

    preview_file(image, scribbles, out)
    print(f"Wrote {out}")


@queue_app.command("scans")
def queue_scans(
    folder: ProjectFolder,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="List only the first N.")] = None,
    grader: Annotated[
        str | None, typer.Option(metavar="NAME", help="Everyone has the same scan queue.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the scans that nobody has annotated, the most useful first."""
    from oculoop.operations.images import export_names
    from oculoop.operations.scan_queue import scan_queue
    from oculoop.operations.segmenter import refresh_scan_predictions

    with opened(folder) as project, progress_bar() as progress:
        refresh_scan_predictions(project, progress=progress)
        queue, names = scan_queue(project, top, progress), export_names(project, "scan")
    if not queue:
        warn("Every scan is annotated." if names else "There are no scans. Add some: `oculoop import scans`.")
    if as_json:
        print_json([{"image": names[s.image.id], "score": s.score, "reason": s.reason} for s in queue])
    else:
        for scan in queue:
            print(f"{names[scan.image.id]}\t{scan.score:.3f}\t{scan.reason}")
