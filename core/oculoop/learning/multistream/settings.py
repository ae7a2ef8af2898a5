"""What a screener is made of and how it is trained. This module does not load torch."""

from dataclasses import dataclass, replace
from typing import Literal

from oculoop.errors import OculoopError

FOLDS = 5

Backbone = Literal[
    "vit_small_patch14_dinov2.lvd142m", "legacy_xception", "inception_v3", "resnet50", "resnet10t", "test_vit"
]


@dataclass(frozen=True)
class ScreenerSettings:
    name: str = "quick"
    backbone: Backbone = "vit_small_patch14_dinov2.lvd142m"
    pretrained: bool = True
    side_px: int = 224
    frozen_blocks: tuple[int, ...] = (5, 7, 9)
    """The frozen backbone's blocks whose features the streams share. With none, each is a whole network."""
    epochs: int = 30
    """Of each stream, over its own cases."""
    least_steps: int = 120
    seconds: float | None = None
    batch_size: int = 256
    learning_rate: float = 0.02
    prior: float = 1.0
    """The weight penalty of streams on frozen features. It is divided by the number of cases."""
    as_published: bool = False
    """The paper's centre crop, cases per stream, routing cut and beta, with no augmentation."""

    routing: bool = True
    """Without it, SC-Net alone learns every case from its majority vote."""
    vote_targets: bool = True
    focal: bool = True
    decoupling: bool = True
    adaptive_threshold: bool = True
    gamma: float = 4.0
    alpha: float = 1.4

    def ablated(self, model: Literal["M1", "M2", "M3", "M4"]) -> "ScreenerSettings":
        """The paper's ablation: the base model, then adding vote targets, the focal loss and decoupling."""
        level = int(model[1])
        return replace(self, routing=level > 1, vote_targets=level > 1, focal=level > 2, decoupling=level > 3)


_QUICK = ScreenerSettings()
_THOROUGH = replace(
    _QUICK, name="thorough", frozen_blocks=(), seconds=1200, batch_size=16, learning_rate=2e-5
)
_PAPER = ScreenerSettings(
    name="paper",
    backbone="legacy_xception",
    pretrained=False,
    side_px=299,
    frozen_blocks=(),
    epochs=100,
    least_steps=1,
    batch_size=220,
    learning_rate=0.01,
    as_published=True,
)
PRESETS = {
    "quick": _QUICK,
    "thorough": _THOROUGH,
    "paper": _PAPER,
    "paper-inception": replace(_PAPER, name="paper-inception", backbone="inception_v3"),
    "paper-resnet": replace(_PAPER, name="paper-resnet", backbone="resnet50"),
    "tiny": replace(
        _QUICK,
        name="tiny",
        backbone="test_vit",
        pretrained=False,
        side_px=96,
        frozen_blocks=(0,),
        least_steps=60,
    ),
}


def choose_settings(preset: str | ScreenerSettings, pretrained: bool = True) -> ScreenerSettings:
    if isinstance(preset, str) and preset not in PRESETS:
        raise OculoopError(
            f"There is no preset '{preset}'. Choose quick, thorough, paper, paper-inception or paper-resnet."
        )
    settings = PRESETS[preset] if isinstance(preset, str) else preset
    if pretrained or not settings.pretrained:
        return settings
    # Untrained features describe nothing, and a transformer needs far more photographs than a small CNN.
    return replace(
        settings,
        backbone="resnet10t",
        pretrained=False,
        side_px=128,
        frozen_blocks=(),
        seconds=settings.seconds or 300,
        batch_size=32,
        learning_rate=1e-3,
    )
