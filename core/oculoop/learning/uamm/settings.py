"""What a segmenter is made of and how it is trained. This module does not load torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

Flow = Literal["off", "plain", "uncertainty"]
_Side = Annotated[int, Field(ge=32, le=1024)]
_Width = Annotated[int, Field(ge=1, le=512)]


@dataclass(frozen=True)
class Architecture:
    """The bounds are for cards from other projects, which must not exhaust memory or name a download."""

    encoder: Literal["mobilenetv3_large_100.ra_in1k", "resnet50.a1_in1k"] = "mobilenetv3_large_100.ra_in1k"
    depth: int = 4
    """The encoder is cut off after this many halvings."""
    decoder: Literal["unet", "deeplabv3+"] = "unet"
    channels: Annotated[tuple[_Width, ...], Field(min_length=1, max_length=5)] = (48, 32, 16)
    """Of each U-Net block; DeepLabV3+ takes one value."""
    size_hw: tuple[_Side, _Side] = (256, 256)
    keep_aspect: bool = True
    """Scans are scaled to the area of `size_hw` and not to its shape."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    passes: Annotated[int, Field(ge=2, le=32)] = 8


@dataclass(frozen=True)
class SegmenterSettings:
    architecture: Architecture = Architecture()
    seconds: float | None = 60
    steps: int | None = 1500
    """Without a time from the user, training ends at whichever of `seconds` and `steps` comes first."""
    warm_share: float = 0.25
    """Of that budget, for a model that goes on learning from the current one."""
    pretrained: bool = True
    frozen: bool = True
    """A pretrained MobileNet's first layers and depthwise filters stay fixed: their gradients cost most."""
    batch_size: int = 4
    crop_hw: tuple[int, int] = (128, 160)
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 4.5e-3
    encoder_rate: float = 1 / 3
    head_rate: float = 3.0
    """Factors of that rate. A pretrained encoder has much to lose, and the last layer far to go."""
    weight_decay: float = 0.01
    accelerated: bool = True
    """Mixed precision, channels-last, a fused optimiser and CUDA graphs, where the device has them."""

    method: Literal["uamm", "mixing"] = "uamm"
    """`mixing` is the baseline: one network on masks and scribbles together."""
    micro_share: float = 0.05
    macro_share: float = 0.4
    """The shares of the budget for each model's own stage. The joint stage gets the rest."""
    macro_from_micro: bool = True
    """The macro model starts where the micro model's stage ended, and not where it began."""
    keep_masks: bool = True
    """The macro model's batches hold full masks as well as scribbles."""
    macroscopic_flow: Flow = "uncertainty"
    microscopic_flow: Flow = "uncertainty"
    threshold: float = 0.5
    kl_weight: float = 1.0
    dice_weight: float = 1.0
    fill_weight: float = 0.5
    """Of the scribbles' fills as targets of the macro model."""


def architecture_of(card_settings: Mapping[str, Any]) -> Architecture:
    return TypeAdapter(Architecture).validate_python(card_settings.get("architecture"))


PRESETS = {
    "quick": SegmenterSettings(),
    "thorough": SegmenterSettings(
        Architecture(channels=(64, 48, 24), size_hw=(384, 384)),
        seconds=900,
        steps=8000,
        batch_size=8,
        crop_hw=(192, 256),
    ),
    "paper": SegmenterSettings(
        Architecture("resnet50.a1_in1k", 5, "deeplabv3+", (256,), (240, 512), keep_aspect=False),
        seconds=3600,
        steps=20000,
        frozen=False,
        crop_hw=(240, 512),
        optimizer="sgd",
        learning_rate=0.01,
        encoder_rate=1.0,
        head_rate=1.0,
        weight_decay=0.0005,
        micro_share=0.25,
        macro_share=0.25,
        macro_from_micro=False,
        keep_masks=False,
        kl_weight=3.0,
        dice_weight=0.0,
        fill_weight=0.0,
    ),
}
