"""The commands `train segmenter`, `predict masks` and `weights`."""

from pathlib import Path
from typing import Annotated

import typer

from oculoop_app.cli import common, training


@common.train_app.command("segmenter")
def train_segmenter(
    folder: common.ProjectFolder,
    preset: training.Preset = "quick",
    seconds: training.Seconds = None,
    seed: training.Seed = 0,
    device: training.Device = "auto",
    pretrained: training.Pretrained = True,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start anew, not from the current model.")] = False,
) -> None:
    """Train the segmenter on the project's scribbles and masks."""
    from oculoop.operations import segmenter

    with common.opened(folder) as project, common.progress_bar() as progress:
        outcome = segmenter.train_segmenter(
            project,
            preset=preset,
            seconds=seconds,
            seed=seed,
            device=device,
            pretrained=pretrained,
            warm_start=not fresh,
            progress=progress,
        )
    print(f"Trained model {outcome.card.id} in {outcome.card.seconds:.0f} s. {outcome.message}")


@common.predict_app.command("masks")
def predict_masks(folder: common.ProjectFolder, paths: common.Paths, out: common.Out) -> None:
    """Write a mask and an uncertainty map for each scan."""
    from oculoop.operations import segmenter

    with common.opened(folder) as project, common.progress_bar() as progress:
        result = segmenter.predict_masks(project, paths, out, progress)
    for skipped in result.skipped:
        common.warn(f"Skipped {skipped.path}: {skipped.reason}")
    print(f"Wrote {len(result.written)} {'mask' if len(result.written) == 1 else 'masks'} to {out}.")


@common.app.command("weights")
def weights(
    folder: Annotated[Path | None, typer.Argument(help="Install the weights in this folder.")] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Download all weights into a folder, for another PC."),
    ] = None,
) -> None:
    """List the pretrained weights on this PC, or carry them to one without internet."""
    from oculoop.operations.weights import install_weights, list_weights, save_weights

    if folder:
        install_weights(folder)
    if save:
        with common.progress_bar() as progress:
            save_weights(save, progress)
        print(f"Saved to {save}. On the other PC, run: oculoop weights FOLDER")
    for found in list_weights():
        print(f"{found.name} ({found.used_by}): {found.path or 'not on this PC; downloaded on first use'}")
