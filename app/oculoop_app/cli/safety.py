"""Commands that keep a project safe: check, backup, restore, move, erase and the audit trail."""

from pathlib import Path
from typing import Annotated

import typer

from oculoop_app.cli.common import AsPerson, Out, ProjectFolder, app, export_app, opened, person, progress_bar


@app.command()
def check(folder: ProjectFolder) -> None:
    """Check the database and every image, mask and model. Exits with 0 if all is sound."""
    from oculoop.operations.checking import check_project

    with opened(folder) as project, progress_bar() as progress:
        problems = check_project(project, progress)
    print("\n".join(problems) or "The project is sound.")
    raise typer.Exit(1 if problems else 0)


@app.command()
def backup(
    folder: ProjectFolder,
    out: Annotated[
        Path | None, typer.Option(help="Copy the whole project to this new folder instead.")
    ] = None,
) -> None:
    """Back up the annotations now."""
    from oculoop.operations.backups import back_up, copy_project

    with opened(folder) as project, progress_bar() as progress:
        if out:
            copy_project(project, out, progress)
        print(f"Backed up to {out or back_up(project).path}")


@app.command()
def restore(
    folder: ProjectFolder,
    name: Annotated[Path | None, typer.Argument(metavar="[BACKUP]", help="Default: the newest.")] = None,
    show: Annotated[bool, typer.Option("--list", help="Only list the backups.")] = False,
) -> None:
    """Go back to a backup. The state that it replaces is kept as a backup too."""
    from oculoop.operations import backups

    if show:
        print("\n".join(found.path.name for found in backups.list_backups(folder)) or "There are no backups.")
    else:
        print(f"Restored the backup of {backups.restore(folder, name).time.astimezone():%Y-%m-%d %H:%M:%S}.")


@app.command()
def move(folder: ProjectFolder, destination: Annotated[Path, typer.Argument(metavar="FOLDER")]) -> None:
    """Move a project off a network drive or out of a synced folder."""
    from oculoop.operations.backups import move_project
    from oculoop.operations.projects import open_project

    with open_project(folder) as project, progress_bar() as progress:
        move_project(project, destination, progress)
    print(f"The project is now in {destination}. Delete {folder} when you no longer want it as a backup.")


@app.command()
def erase(
    folder: ProjectFolder,
    patient: Annotated[
        str, typer.Argument(help="A pseudonym, a clinic id, or the name of one of their images.")
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    name: AsPerson = None,
) -> None:
    """Erase a patient from the project, its caches and its backups, for good."""
    from oculoop.operations.erasing import erase_patient, plan_erasure

    with opened(folder) as project:
        plan = plan_erasure(project, patient)
        what = f"{plan.patient.id}, with {len(plan.image_ids)} images and all their labels"
        if not yes:
            typer.confirm(f"Erase {what}? This cannot be undone.", abort=True, err=True)
        with progress_bar() as progress:
            erased = erase_patient(project, patient, person(name), progress)
    print(f"Erased {what}.\nModels that saw this patient: {', '.join(erased.models) or 'none'}.")


@export_app.command()
def audit(folder: ProjectFolder, out: Out) -> None:
    """Who did what and when, as a table."""
    from oculoop.operations.audit import export_audit

    with opened(folder) as project:
        print(f"Wrote {export_audit(project, out)} actions to {out}")
