"""The streams' losses, one value per case. All are worked in float32, whatever the network's precision."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity


def squared_error(predicted_entropy: Tensor, entropy: Tensor) -> Tensor:
    """US-Net's loss, equation 2."""
    return (entropy - predicted_entropy.float()) ** 2


def focal_loss(logits: Tensor, targets: Tensor, entropy: Tensor, gamma: float) -> Tensor:
    """-sum_k (1 - q_k)^(gamma u) p_k log q_k, equation 4. With gamma 0 it is equation 3, cross-entropy.

    `logits` and `targets` are (..., K); `entropy` is (...).
    """
    log_q = logits.float().log_softmax(-1)
    # Below an exponent of 1 the power's slope is infinite at q = 1, where the term itself is nothing.
    doubt = (-torch.expm1(log_q)).clamp_min(1e-6)
    return -(doubt ** (gamma * entropy[..., None]) * targets * log_q).sum(-1)


def pearson_distance(a: Tensor, b: Tensor) -> Tensor:
    """1 minus the correlation along the last axis."""
    a, b = a.float(), b.float()
    return 1 - cosine_similarity(a - a.mean(-1, keepdim=True), b - b.mean(-1, keepdim=True), dim=-1, eps=1e-6)


def decoupling_loss(
    disease_features: Tensor, entropy_features: Tensor, entropy: Tensor, alpha: float
) -> Tensor:
    """max(0, min(alpha u, 1) - D), equation 5 without its minus sign, which would reward likeness."""
    margin = (alpha * entropy).clamp_max(1)
    return (margin - pearson_distance(disease_features, entropy_features)).clamp_min(0)
