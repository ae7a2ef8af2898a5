"""Commands that train the screener, apply it, and list the photographs to grade next."""

from typing import Annotated

import typer

from oculoop_app.cli import common
from oculoop_app.cli.common import AsJson, Out, Paths, ProjectFolder
from oculoop_app.cli.training import Device, Preset, Pretrained, Seconds, Seed


@common.train_app.command("screener")
def train(
    folder: ProjectFolder,
    preset: Preset = "quick",
    seconds: Seconds = None,
    seed: Seed = 0,
    device: Device = "auto",
    pretrained: Pretrained = True,
) -> None:
    """Train the glaucoma screener on the graders' votes."""
    from oculoop.operations.screener import train_screener

    with common.opened(folder) as project, common.progress_bar() as progress:
        outcome = train_screener(
            project,
            preset=preset,
            seconds=seconds,
            seed=seed,
            device=device,
            pretrained=pretrained,
            progress=progress,
        )
    print(f"Trained screener {outcome.card.id} in {outcome.card.seconds:.0f} s. {outcome.message}")
    print(*(note for note in outcome.card.notes if note not in outcome.message), sep="\n")
    for part, groups in outcome.card.scores.items():
        for group, scores in groups.items():
            shown = {name: scores["metrics"].get(name) for name in ("AUC", "Sensitivity", "Specificity")}
            figures = (
                f"{name} {score['value']:.2f}"
                + (" ({:.2f} to {:.2f})".format(*score["ci"]) if score["ci"] else "")
                for name, score in shown.items()
                if score
            )
            print(f"{part.capitalize()}, {group} cases ({scores['photos']}): {', '.join(figures)}")


@common.predict_app.command("grades")
def predict(folder: ProjectFolder, paths: Paths, out: Out) -> None:
    """Screen photographs with the current model, and write a table of grades and referrals."""
    from oculoop.operations.screening import predict_grades

    with common.opened(folder) as project, common.progress_bar() as progress:
        screened = predict_grades(project, paths, out, progress)
    for skipped in screened.skipped:
        common.warn(f"Skipped {skipped.path}: {skipped.reason}")
    referred = sum(prediction.referable for prediction in screened.predictions.values())
    print(f"Wrote {out}: {referred} of {len(screened.predictions)} photographs are referable.")


@common.queue_app.command("photos")
def queue(
    folder: ProjectFolder,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 20,
    grader: Annotated[
        str | None, typer.Option(metavar="NAME", help="List only what this grader owes.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the photographs that most need a vote."""
    from oculoop.operations.photo_queue import photo_queue
    from oculoop.operations.screening import refresh_photo_predictions

    with common.opened(folder) as project, common.progress_bar() as progress:
        refresh_photo_predictions(project, progress=progress)
        queued = photo_queue(project, grader, top)
    if as_json:
        common.print_json(
            [{"image": entry.name, "score": entry.score, "reason": entry.reason} for entry in queued]
        )
    else:
        print("\n".join(f"{entry.name}  {entry.reason}" for entry in queued) or "No photograph needs a vote.")
