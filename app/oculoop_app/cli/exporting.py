"""Commands that write masks, scribbles, overlays, DICOM Segmentations and the key to pseudonyms."""

from typing import Annotated

import typer

from oculoop.errors import OculoopError
from oculoop_app.cli.common import Out, ProjectFolder, export_app, opened, progress_bar, warn

Pseudonymise = Annotated[bool, typer.Option("--pseudonymise", help="Replace file names with pseudonyms.")]


def _register(what: str, purpose: str) -> None:
    @export_app.command(what, help=purpose)
    def command(folder: ProjectFolder, out: Out, pseudonymise: Pseudonymise = False) -> None:
        from oculoop.operations import exporting
        from oculoop.operations.segmenter import refresh_scan_predictions

        export = getattr(exporting, f"export_{what}")
        with opened(folder) as project, progress_bar() as progress:
            if what != "scribbles":
                refresh_scan_predictions(project, progress=progress)
            result: exporting.Export = export(project, out, pseudonymise=pseudonymise, progress=progress)
        for line in (*(f"Not written: {file.path}: {file.reason}" for file in result.skipped), *result.notes):
            warn(line)
        if result.written:
            print(f"Files written to {out}: {len(result.written)}. {result.table.name} lists them.")
        if result.skipped:
            raise OculoopError("The export is incomplete. Put right what is listed above.")


_register("masks", "Write each scan's mask, preview or prediction into a folder, as index PNGs.")
_register("scribbles", "Write each scan's scribbles into a folder, as index PNGs with 255 for unlabelled.")
_register("overlays", "Write a picture of each scan under its mask into a folder.")
_register("seg", "Write each scan's mask into a folder as a DICOM Segmentation, with its source's identity.")


@export_app.command()
def key(folder: ProjectFolder, out: Out) -> None:
    """Write the table that links pseudonyms to patients' ids and file names."""
    from oculoop.operations.exporting import export_key

    with opened(folder) as project:
        export_key(project, out)
    print(f"Wrote {out}. It identifies patients: keep it apart from anything that you pass on.")
