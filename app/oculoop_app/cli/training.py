"""The options that both `train` commands take."""

from typing import Annotated

import typer

Preset = Annotated[
    str,
    typer.Option(
        metavar="quick|thorough|paper", help="The screener also has paper-inception and paper-resnet."
    ),
]
Seconds = Annotated[
    float | None,
    typer.Option(metavar="N", help="Time from reading the data to the saved model. Default: the preset's."),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seeds all random choices.")]
Device = Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.")]
Pretrained = Annotated[bool, typer.Option(help="Start from pretrained weights, downloaded on first use.")]
