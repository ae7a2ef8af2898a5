"""UAMM's equations, numbered as in the paper. None of them reads a value back from the device.

Logits are (B, K, H, W) and labels (B, H, W). The paper also divides each loss by K, which only scales the
learning rate.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from oculoop.arrays import UNLABELLED


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Equations 1 and 2: the mean over the labelled pixels, which in a full mask are all of them."""
    total = F.cross_entropy(logits, labels, ignore_index=UNLABELLED, reduction="sum")
    return total / (labels != UNLABELLED).sum().clamp(min=1)


def dice_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """One minus the soft Dice over the batch's labelled pixels, averaged over the tissue classes."""
    tissues = torch.arange(1, logits.shape[1], device=logits.device)[:, None, None]
    truth = labels[:, None] == tissues
    found = logits.softmax(1)[:, 1:] * (labels != UNLABELLED)[:, None]
    pixels = (0, 2, 3)
    return 1 - ((2 * (found * truth).sum(pixels) + 1) / (found.sum(pixels) + truth.sum(pixels) + 1)).mean()


def uncertainty(samples: Tensor) -> Tensor:
    """Equation 3: (B, T, K, h, w) probabilities to (B, h, w), their variance averaged over classes."""
    return (samples - samples.mean(1, keepdim=True)).square().mean((1, 2))


def reliable_pixels(variance: Tensor, threshold: float) -> Tensor:
    """The gate, relative to each image's largest variance: no variance could reach the paper's 0.5."""
    return variance / variance.amax((1, 2), keepdim=True).clamp(min=1e-12) < threshold


def gated_kl(macro_logits: Tensor, micro_logits: Tensor, reliable: Tensor) -> Tensor:
    """Equation 4: KL(macro || micro), averaged over the reliable pixels."""
    log_macro, log_micro = macro_logits.log_softmax(1), micro_logits.log_softmax(1)
    divergence = (log_macro.exp() * (log_macro - log_micro)).sum(1)
    return (divergence * reliable).sum() / reliable.sum().clamp(min=1)


class WeightAverage:
    """Equation 5: micro <- a * micro + (1 - a) * macro, batch-norm statistics included."""

    def __init__(self, micro: nn.Module, macro: nn.Module) -> None:
        self._micro, self._macro = (
            [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
            for model in (micro, macro)
        )

    def update(self, a: Tensor) -> None:
        torch._foreach_mul_(self._micro, a)
        torch._foreach_add_(self._micro, torch._foreach_mul(self._macro, 1 - a))
