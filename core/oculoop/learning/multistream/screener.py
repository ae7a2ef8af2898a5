"""A screener: up to three streams and a referral rule. Applying it, saving it and loading it."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import cv2
import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import TypeAdapter
from torch import Tensor, nn

from oculoop.arrays import Floats
from oculoop.errors import OculoopError
from oculoop.learning.device import autocast, layout
from oculoop.learning.multistream.networks import (
    Describer,
    Heads,
    Projection,
    WholeNetwork,
    as_images,
    shared_describer,
)
from oculoop.learning.multistream.referral import Outputs, Rule
from oculoop.learning.multistream.settings import ScreenerSettings
from oculoop.learning.multistream.views import View

Encoded = NDArray[np.float16] | NDArray[np.uint8]
"""What is worth caching of a photograph: its frozen description or, for whole networks, its view."""

_EMBEDDING = 32
_ENCODING_VERSION = 1  # Raise it with any change to the view or the description, to retire cached ones.


class Screener(nn.Module):
    def __init__(self, settings: ScreenerSettings, classes: int, rule: Rule, device: torch.device) -> None:
        super().__init__()
        self.settings, self.classes, self.rule, self.device = settings, classes, rule, device
        self.frozen = bool(settings.frozen_blocks)
        self.batch_size = 1024 if self.frozen else 2 if device.type == "cpu" else 16
        self.streams = nn.ModuleDict()
        self.projection: Projection | None = None

    @property
    def encoding(self) -> str:
        """A name that screeners share only if they encode a photograph alike."""
        settings = self.settings
        view = f"{'centre' if settings.as_published else 'disc'}{settings.side_px}-v{_ENCODING_VERSION}"
        if not self.frozen:
            return view
        blocks = "-".join(map(str, settings.frozen_blocks))
        return f"{view}-{settings.backbone}-{blocks}{'' if settings.pretrained else '-untrained'}"

    def new_stream(self, name: str, pretrained: bool) -> nn.Module:
        outputs = 1 if name == "US-Net" else self.classes
        stream = Heads(outputs) if self.frozen else WholeNetwork(self.settings, outputs, pretrained)
        return stream.to(self.device, memory_format=layout(self.device))  # type: ignore[call-overload, no-any-return]

    @torch.no_grad()
    def encode(self, views: Sequence[View]) -> Encoded:
        stacked = np.stack([view.rgb for view in views])
        if not self.frozen:
            return stacked
        with autocast(self.device):
            described: Tensor = self._describer()(as_images(torch.from_numpy(stacked).to(self.device)))
        return described.half().cpu().numpy()

    def prepare(self, encoded: Tensor) -> Tensor:
        """The streams' input."""
        encoded = encoded.to(self.device, non_blocking=True)
        return as_images(encoded) if self.projection is None else self.projection(encoded)

    @torch.no_grad()
    def apply_to(self, encoded: Encoded, members: Tensor | None = None) -> tuple[Outputs, Floats]:
        """The outputs and an embedding of each case, from the mean of the members or from one per case."""
        inputs = self.prepare(torch.from_numpy(encoded))
        said: dict[str, Floats] = {}
        with autocast(self.device, not self.frozen):
            for name, stream in self.streams.items():
                output, features = stream(inputs)
                output = output.float().cpu()
                said[name] = (
                    output.mean(0) if members is None else output[members, range(len(inputs))]
                ).numpy()
        points = inputs if self.frozen else nn.functional.adaptive_avg_pool1d(features[0].float(), _EMBEDDING)
        entropy = said["US-Net"][:, 0].clip(0, 1) if "US-Net" in said else None
        return Outputs(said["SC-Net"], said.get("HC-Net"), entropy), points[:, :_EMBEDDING].cpu().numpy()

    def heat_map(self, view: View) -> Floats:
        """Where the deciding stream found its evidence, by gradient times activation."""
        decision = self.rule.decide(self.apply_to(self.encode([view]))[0])
        stream = self.streams["HC-Net" if decision.routed_hard[0] else "SC-Net"]
        backbone: Any = (self._describer() if self.frozen else stream).backbone
        # A transformer's last patches no longer reach its output, so it is read half-way.
        tap = min(self.settings.frozen_blocks, default=-4) if "vit" in self.settings.backbone else -1
        seen: list[Tensor] = []
        module = backbone.get_submodule(backbone.feature_info[tap]["module"])
        images = as_images(torch.from_numpy(view.rgb[None]).to(self.device)).requires_grad_()
        with module.register_forward_hook(lambda _module, _input, output: seen.append(output)):
            logits = stream(self.prepare(self._describer()(images)) if self.frozen else images)[0].mean(0)[0]
        split = self.rule.first_referable
        log_odds = logits[split:].logsumexp(0) - logits[:split].logsumexp(0)
        pair = (
            seen[0].detach(),
            torch.autograd.grad(log_odds if decision.referable[0] else -log_odds, seen[0])[0],
        )
        if seen[0].ndim == 3:
            grid = backbone.patch_embed.grid_size
            activation, gradient = (t[:, backbone.num_prefix_tokens :].mT.unflatten(2, grid) for t in pair)
        else:
            activation, gradient = pair
        evidence = (gradient * (activation - activation.mean((2, 3), keepdim=True))).sum(1)
        merged = (evidence[0] + evidence[1:].flip(-1).sum(0)).abs().cpu().numpy()
        return view.onto_photo(np.asarray(cv2.GaussianBlur(merged, (0, 0), len(merged) / 16), np.float32))

    def _describer(self) -> Describer:
        own = self.settings
        shared = replace(ScreenerSettings(), backbone=own.backbone, pretrained=own.pretrained)
        return shared_describer(replace(shared, side_px=own.side_px, frozen_blocks=own.frozen_blocks)).to(
            self.device
        )

    def saved(self) -> tuple[dict[str, Any], bytes]:
        """The settings for its card, and its weights."""
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        described = asdict(self.settings) | {"streams": list(self.streams), "rule": asdict(self.rule)}
        return described, safetensors.torch.save(tensors)


def load_screener(described: dict[str, Any], classes: int, weights: bytes, device: torch.device) -> Screener:
    """The reverse of `Screener.saved`. A card may come from another PC, so its settings are validated."""
    try:
        settings = TypeAdapter(ScreenerSettings).validate_python(described)
        screener = Screener(settings, classes, TypeAdapter(Rule).validate_python(described["rule"]), device)
        tensors = safetensors.torch.load(weights)
        if screener.frozen:
            screener.projection = Projection(len(tensors["projection.mean"])).to(device)
        for name in described["streams"]:
            screener.streams[name] = screener.new_stream(name, pretrained=False)
        screener.load_state_dict(tensors)
    except (KeyError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise OculoopError(
            "This version of Oculoop cannot load that screener. Retrain, or roll back."
        ) from error
    return screener.eval()
