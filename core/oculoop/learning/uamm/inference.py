"""A trained network's answer for a scan, and its way to and from bytes."""

from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional as F

from oculoop.arrays import Floats
from oculoop.errors import OculoopError
from oculoop.learning.device import choose_device, within_memory
from oculoop.learning.uamm.examples import network_image
from oculoop.learning.uamm.network import Network
from oculoop.learning.uamm.settings import architecture_of
from oculoop.progress import silent
from oculoop.segmentation.prediction import Prediction

_MARGIN_PX = 8
"""Black, as around a scan in training. A network is unsure of the very edge of its input."""


def to_bytes(network: Network) -> bytes:
    return safetensors.torch.save({name: t.cpu().contiguous() for name, t in network.state_dict().items()})


def from_bytes(weights: bytes, card_settings: Mapping[str, Any], classes: int) -> Network:
    try:
        network = Network(architecture_of(card_settings), classes)
        network.load_state_dict(safetensors.torch.load(weights))
    except (ValueError, RuntimeError, IndexError, safetensors.SafetensorError) as error:
        raise OculoopError(
            "This model's weights and its card do not fit together. Retrain, or roll back."
        ) from error
    return network.eval().to(memory_format=torch.channels_last)


class Predictor:
    """Applies a network on the fastest device, and on the CPU from the moment that one is full."""

    def __init__(self, network: Network) -> None:
        self._network, self._device = network, choose_device()
        self._moved_to: torch.device | None = None  # Only once the whole network is there.

    def __call__(self, grey: Floats) -> Prediction:
        def attempt(device: torch.device, batch_size: int) -> Prediction:
            if self._moved_to != device:
                self._network.to(device)
                self._device = self._moved_to = device
            return predict(self._network, grey)

        return within_memory(attempt, self._device, 1, silent)


@torch.no_grad()
def predict(network: Network, grey: Floats) -> Prediction:
    """For a network in evaluation mode, which is shown the scan and its mirror image.

    Every scan gets the same dropout passes, so that scans compare. They take the two views by turns.
    """
    image = torch.from_numpy(network_image(grey, network.architecture)).to(network.head.weight.device)
    views = F.pad(torch.stack([image, image.flip(-1)])[:, None] / 255, [_MARGIN_PX] * 4)
    features = network.features(views)
    margin = _MARGIN_PX * features.shape[-1] // views.shape[-1]
    features = torch.stack([features[0], features[1].flip(-1)])[..., margin:-margin, margin:-margin]
    probabilities = network.logits(features, image.shape).softmax(1).mean(0)
    logits = network.sampled_logits(features, network.draw_dropout(torch.Generator().manual_seed(0)))
    logits = torch.cat([logits[0, ::2], logits[1, 1::2]])
    samples = F.interpolate(logits, image.shape, mode="bilinear").softmax(1)
    return Prediction(
        probabilities.cpu().numpy(),
        total_uncertainty(samples).cpu().numpy(),
        samples.max(1).indices.to(torch.uint8).cpu().numpy(),
    )


def total_uncertainty(samples: Tensor) -> Tensor:
    """(T, K, h, w) probabilities to (h, w): the label's variance, where an even split of two classes is 1.

    It is the variance between passes, which is UAMM's U, plus the mean variance within a pass. U alone
    misses the errors on which all passes are equally unsure.
    """
    mean = samples.mean(0)
    return (2 * (mean * (1 - mean)).sum(0)).clamp(0, 1)
