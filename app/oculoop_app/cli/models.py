"""Commands that list, choose and exchange trained models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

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
)

Kind = Literal["segmenter", "screener"]


@app.command("models")
def list_models(
    folder: ProjectFolder,
    use: Annotated[str | None, typer.Option(metavar="ID", help="Put this model in use.")] = None,
    roll_back: Annotated[
        Kind | None, typer.Option(help="Go back to the model that was in use before.")
    ] = None,
    as_json: AsJson = False,
    name: AsPerson = None,
) -> None:
    """List the models with their scores, or choose the one in use."""
    from oculoop.operations import models

    with opened(folder) as project:
        if use:
            models.use_model(project, use, person(name))
        if roll_back:
            models.roll_back(project, roll_back, person(name))
        cards = [
            (card, card == models.current_model(project, card.kind)) for card in models.list_models(project)
        ]
    if as_json:
        print_json([asdict(card) | {"in_use": in_use} for card, in_use in cards])
        return
    if not cards:
        print("There is no model yet. Train one with `oculoop train`.")
    for card, in_use in cards:
        score = (
            "not validated" if card.validation_score is None else f"{card.metric} {card.validation_score:.3f}"
        )
        print(
            card.id, f"{card.created_at[:16]} UTC", card.kind, card.preset, score, "in use" * in_use, sep="  "
        )


@export_app.command("model")
def export_model(
    folder: ProjectFolder,
    out: Out,
    model: Annotated[
        str, typer.Option(help="A model's id, or segmenter or screener for the one in use.")
    ] = "",
) -> None:
    """One model as one file, for another project."""
    from oculoop.operations import model_exchange, models

    with opened(folder) as project:
        cards = models.list_models(project)
        in_use = [card for card in cards if card == models.current_model(project, card.kind)]
        chosen = [card.id for card in in_use if model in ("", card.kind)]
        if not cards or (not model and len(chosen) != 1):
            raise OculoopError(
                "Train a model first." if not cards else "Add --model segmenter or --model screener."
            )
        card = model_exchange.export_model(project, chosen[0] if chosen else model, out)
    print(f"Wrote {card.kind} {card.id} to {out}")


@import_app.command("model")
def import_model(
    folder: ProjectFolder, path: Annotated[Path, typer.Argument(metavar="FILE")], name: AsPerson = None
) -> None:
    """A model that another project exported. It is put in use."""
    from oculoop.operations import model_exchange

    with opened(folder) as project:
        card = model_exchange.import_model(project, path, person(name))
    print(f"The {card.kind} {card.id} is now in use.")
