"""Training the streams one after another: SC-Net, US-Net, then HC-Net from SC-Net's weights."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from oculoop.grading.entropy import Bools
from oculoop.learning.device import autocast
from oculoop.learning.loop import Run
from oculoop.learning.multistream.augmentation import augment
from oculoop.learning.multistream.cases import Cases
from oculoop.learning.multistream.losses import decoupling_loss, focal_loss, squared_error
from oculoop.learning.multistream.networks import Heads, Projection, WholeNetwork
from oculoop.learning.multistream.screener import Encoded, Screener
from oculoop.learning.multistream.settings import FOLDS, ScreenerSettings

Load = Callable[[Sequence[str]], Encoded]

_PROJECTION_SAMPLE = 1024
_RESIDENT_BYTES = 400_000_000
_HEAD_LEARNING_RATE = 1e-3
_ENTROPY_VARIANCE = 0.1  # Puts the squared error on the scale of the other streams' log likelihoods.
_STAGES = {
    "SC-Net": "Learning the simple cases",
    "US-Net": "Learning where graders disagree",
    "HC-Net": "Learning the hard cases",
}


def planned_steps(
    settings: ScreenerSettings, members: Mapping[str, Bools], batch_size: int
) -> dict[str, int]:
    return {
        name: max(settings.least_steps, settings.epochs * math.ceil(chosen.sum() / batch_size))
        for name, chosen in members.items()
    }


def train_streams(
    screener: Screener, cases: Cases, members: Mapping[str, Bools], load: Load, run: Run, batch_size: int
) -> None:
    """Give the screener the streams named in `members`. If the run is stopped, it keeps those it has."""
    inputs = _inputs(screener, cases.image_ids.tolist(), load)
    steps = planned_steps(screener.settings, members, batch_size)
    started = run.elapsed
    for name, chosen in members.items():
        step_seconds = (run.elapsed - started) / max(run.steps_done, 1)
        if run.stopped or (screener.streams and run.seconds_left <= step_seconds):
            break
        if name == "HC-Net":
            stream = copy.deepcopy(screener.streams["SC-Net"]).requires_grad_()
        else:
            stream = screener.new_stream(name, screener.settings.pretrained)
        loss = _stream_loss(screener, name, stream.train(), cases, chosen, inputs, batch_size)
        share = steps[name] / sum(steps.values())
        run.fit(_STAGES[name], loss, _optimizer(stream, screener.settings), share=share, curve=f"{name} loss")
        del steps[name]
        if name != "US-Net" or not run.stopped:
            screener.streams[name] = stream.requires_grad_(False).eval()


def _inputs(screener: Screener, image_ids: list[str], load: Load) -> Callable[[Tensor], Tensor]:
    """A function from positions to the streams' input, which holds on the device what fits there."""
    if screener.frozen:
        stride = math.ceil(len(image_ids) / _PROJECTION_SAMPLE)
        sample = torch.from_numpy(load(image_ids[::stride]))
        screener.projection = Projection(sample.shape[1])
        screener.projection.fit(sample.float())
        screener.projection.to(screener.device)
        parts = (image_ids[i : i + _PROJECTION_SAMPLE] for i in range(0, len(image_ids), _PROJECTION_SAMPLE))
        encoded = [sample] if stride == 1 else (torch.from_numpy(load(part)) for part in parts)
        return torch.cat([screener.prepare(part) for part in encoded]).__getitem__

    fits = len(image_ids) * 3 * screener.settings.side_px**2 < _RESIDENT_BYTES
    resident = torch.from_numpy(load(image_ids)).to(screener.device) if fits else None

    def images(batch: Tensor) -> Tensor:
        views = (
            torch.from_numpy(load([image_ids[i] for i in batch.tolist()]))
            if resident is None
            else resident[batch]
        )
        plain = screener.prepare(views)
        return plain if screener.settings.as_published else augment(plain)

    return images


def _stream_loss(
    screener: Screener,
    name: str,
    stream: nn.Module,
    cases: Cases,
    chosen: Bools,
    inputs: Callable[[Tensor], Tensor],
    batch_size: int,
) -> Callable[[], Tensor]:
    settings, device = screener.settings, screener.device
    for_hard = name == "HC-Net"
    shares = cases.targets if for_hard and settings.vote_targets else np.eye(screener.classes)[cases.labels]
    sees = cases.fold != np.arange(FOLDS)[:, None] if screener.frozen else np.ones((1, len(cases)))
    targets, entropy, weights = (
        torch.tensor(values, dtype=torch.float32, device=device) for values in (shares, cases.entropy, sees)
    )
    pool = torch.tensor(np.flatnonzero(chosen), device=device)
    prior = settings.prior * (2 * _ENTROPY_VARIANCE if name == "US-Net" else 1)
    gamma = settings.gamma if for_hard and settings.focal else 0

    def loss() -> Tensor:
        batch = pool[torch.randperm(len(pool), device=device)[:batch_size]]
        batch_inputs, batch_entropy = inputs(batch), entropy[batch]
        with autocast(device, not screener.frozen):
            outputs, features = stream(batch_inputs)
            if for_hard and settings.decoupling:
                entropy_features = screener.streams["US-Net"](batch_inputs)[1]
        if name == "US-Net":
            each = squared_error(outputs[..., 0], batch_entropy)
        else:
            each = focal_loss(outputs, targets[batch], batch_entropy, gamma)
        if for_hard and settings.decoupling:
            each = each + decoupling_loss(features, entropy_features, batch_entropy, settings.alpha)
        penalty = prior * stream.penalty() / len(pool) if isinstance(stream, Heads) else 0
        return (each * weights[:, batch]).mean() + penalty

    return loss


def _optimizer(stream: nn.Module, settings: ScreenerSettings) -> torch.optim.Optimizer:
    rates = dict.fromkeys(stream.parameters(), settings.learning_rate)
    if isinstance(stream, WholeNetwork) and settings.pretrained:
        rates |= dict.fromkeys(stream.backbone.get_classifier().parameters(), _HEAD_LEARNING_RATE)
    groups = [{"params": [p for p in rates if rates[p] == rate], "lr": rate} for rate in set(rates.values())]
    return torch.optim.Adam(groups, fused=True)
