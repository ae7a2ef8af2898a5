"""Commands that bring images, manifests, scribbles and masks into a project."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculoop.errors import OculoopError
from oculoop_app.cli.common import (
    AsPerson,
    Paths,
    ProjectFolder,
    import_app,
    opened,
    person,
    progress_bar,
    warn,
)

if TYPE_CHECKING:
    from oculoop.operations.images import Kind
    from oculoop.operations.importing import ImportResult
    from oculoop.operations.label_import import LabelImport, LabelKind

Manifest = Annotated[
    Path | None,
    typer.Option(
        metavar="TABLE", help="Columns: image and any of patient, eye, split, spacing_x_um, spacing_y_um."
    ),
]
Pattern = Annotated[
    str | None, typer.Option(help="Where paths give the patient, such as '{patient}_{eye}_*'.")
]
ByFolder = Annotated[bool, typer.Option("--by-folder", help="Each folder holds one patient.")]
Link = Annotated[bool, typer.Option("--link", help="Leave the files where they are instead of copying them.")]


def _register_images(kind: "Kind", plural: str) -> None:
    @import_app.command(f"{kind}s", help=f"Add {plural}: PNG, JPEG, TIFF, BMP or DICOM.")
    def command(
        folder: ProjectFolder,
        paths: Paths,
        manifest: Manifest = None,
        pattern: Pattern = None,
        by_folder: ByFolder = False,
        link: Link = False,
        name: AsPerson = None,
    ) -> None:
        from oculoop.formats.patterns import BY_FOLDER
        from oculoop.operations.importing import import_images

        if by_folder and pattern:
            raise OculoopError("Give --by-folder or --pattern, not both.")
        with opened(folder) as project, progress_bar() as progress:
            result = import_images(
                project,
                kind,
                paths,
                manifest=manifest,
                pattern=BY_FOLDER if by_folder else pattern,
                link=link,
                person=person(name),
                progress=progress,
            )
        for note in (*result.notes, *result.changes):
            warn(note)
        _report(result, plural)


def _register_labels(kind: "LabelKind") -> None:
    @import_app.command(kind, help=f"Add {kind}: index PNGs or labelme JSON, named like their scans.")
    def command(folder: ProjectFolder, paths: Paths, name: AsPerson = None) -> None:
        from oculoop.operations.label_import import import_labels

        with opened(folder) as project, progress_bar() as progress:
            result = import_labels(project, kind, paths, person(name), progress)
        _report(result, kind)


_register_images("scan", "scans")
_register_images("photo", "photographs")
_register_labels("scribbles")
_register_labels("masks")


@import_app.command()
def manifest(folder: ProjectFolder, table: Annotated[Path, typer.Argument(metavar="TABLE")]) -> None:
    """Set the patient, eye, split or spacing of images that are already in the project."""
    from oculoop.operations.importing import apply_manifest

    with opened(folder) as project:
        print("\n".join(apply_manifest(project, table)))


def _report(result: "ImportResult | LabelImport", plural: str) -> None:
    for heading, files in (("Duplicate", result.duplicates), ("Skipped", result.skipped)):
        for file in files:
            warn(f"{heading} {file.path}: {file.reason}")
    if not result.added and not result.duplicates:
        cause = "Put right what is listed above" if result.skipped else "The folder is empty. Check the path"
        raise OculoopError(f"No {plural} were imported. {cause}.")
    counts = f"{len(result.added)} new, {len(result.duplicates)} duplicate, {len(result.skipped)} skipped"
    print(f"Imported {plural}: {counts}.")
