"""UAMM's two stages: each model alone, then both together through the macroscopic and microscopic flows."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from oculoop.arrays import BACKGROUND, UNLABELLED
from oculoop.learning.device import autocast, layout
from oculoop.learning.loop import Run, warm_cosine
from oculoop.learning.uamm import losses
from oculoop.learning.uamm.augmentation import random_appearance
from oculoop.learning.uamm.batches import Batch, Pool
from oculoop.learning.uamm.examples import Example, with_background
from oculoop.learning.uamm.network import Network
from oculoop.learning.uamm.settings import SegmenterSettings

_PLAIN_AVERAGE = 0.99
_WARM_RATE = 0.5
"""Of the learning rate: a short run at the full rate unlearns more than it has time to learn again."""


class Trainer:
    """Trains `network` as the micro model. After every step, `watch` sees the model that would predict."""

    def __init__(
        self,
        network: Network,
        examples: Sequence[Example],
        settings: SegmenterSettings,
        device: torch.device,
        run: Run,
        watch: Callable[[Network], None] = lambda network: None,
    ) -> None:
        self._settings, self._device, self._run, self._watch = settings, device, run, watch
        self.micro = network.to(device)
        if settings.frozen and settings.pretrained:
            self.micro.freeze_costly_layers()
        self.micro.to(memory_format=layout(device, settings.accelerated))
        examples = with_background(examples)
        masked = [example for example in examples if example.scribbles is None]
        scribbled = [example for example in examples if example.scribbles is not None]
        self._scribbled = Pool(scribbled, settings.crop_hw, device) if scribbled else None
        # Without a full mask, the scribbles' fills stand in for masks.
        self._dense = (
            Pool(masked, settings.crop_hw, device) if masked or not self._scribbled else self._scribbled
        )
        batch = settings.batch_size
        fair_share = max(1, round(batch * len(scribbled) / len(examples)))
        self._scribbled_per_batch = min(fair_share, batch // 2) if settings.keep_masks else batch
        self._reliable_share = torch.ones((), device=device)
        self._stage_done = torch.zeros((), device=device)  # A CUDA graph would not see a number change.

    def train(self, *, warm: bool = False) -> Network:
        """The model that predicts. One that is `warm` has been through the first stage before."""
        if warm:
            self._settings = replace(self._settings, learning_rate=_WARM_RATE * self._settings.learning_rate)
        settings, micro = self._settings, self.micro
        if self._scribbled is None:
            self._fit("Learning from masks", micro, self._micro_loss)
            return micro
        if settings.method == "mixing":
            self._fit("Learning from masks and scribbles", micro, self._macro_loss)
            return micro
        macro = copy.deepcopy(micro)
        if not warm:
            self._fit("Learning from masks", micro, self._micro_loss, settings.micro_share)
            if settings.macro_from_micro:
                macro.load_state_dict(micro.state_dict())
            share = settings.macro_share / (1 - settings.micro_share)
            self._fit("Learning from scribbles", macro, self._macro_loss, share)
            if self._run.stopped and settings.macro_from_micro:
                return macro  # It knows all that the micro model does, and more.
        micro.eval()
        if settings.microscopic_flow == "off":
            self._fit("Learning from both", macro, self._joint_loss)
            return macro
        average = losses.WeightAverage(micro, macro)
        gated = settings.microscopic_flow == "uncertainty"
        a = self._reliable_share if gated else torch.full_like(self._reliable_share, _PLAIN_AVERAGE)
        self._fit("Learning from both", macro, self._joint_loss, average=lambda: average.update(a))
        return micro

    def _fit(
        self,
        stage: str,
        model: Network,
        loss: Callable[[Network], Tensor],
        share: float = 1.0,
        average: Callable[[], None] | None = None,
    ) -> None:
        settings = self._settings

        def after_step(done: float) -> None:
            self._stage_done.fill_(done % 1)
            if average:
                average()
            self._watch(self.micro if average else model)

        model.train()
        self._run.fit(
            stage,
            lambda: loss(model),
            _optimizer(model, settings),
            share=share,
            schedule=warm_cosine if share == 1 else lambda done: min(1.0, 0.1 + 5 * done),
            curve="Training loss",
            after_step=after_step,
            graph=settings.accelerated,
        )

    def _micro_loss(self, micro: Network) -> Tensor:
        batch = self._dense.draw(self._settings.batch_size)
        return self._mask_loss(self._logits(micro, batch), batch.dense)

    def _macro_loss(self, macro: Network) -> Tensor:
        return self._supervised(macro)[0]

    def _joint_loss(self, macro: Network) -> Tensor:
        settings, micro = self._settings, self.micro
        loss, batch, macro_logits = self._supervised(macro)
        # The micro model sees the scans as they are, so the macro model learns to match it through noise.
        with torch.no_grad(), autocast(self._device, settings.accelerated):
            features = micro.features(batch.images)
            micro_logits = micro.logits(features, batch.images.shape[2:])
            samples = micro.sampled_logits(features, micro.draw_dropout()).softmax(2)
        reliable = losses.reliable_pixels(losses.uncertainty(samples), settings.threshold).float()
        self._reliable_share.copy_(reliable.mean())
        if settings.macroscopic_flow == "off":
            return loss
        gate = batch.scribbles == UNLABELLED  # A person's stroke outranks the micro model.
        if settings.macroscopic_flow == "uncertainty":
            gate = gate * F.interpolate(reliable[:, None], gate.shape[1:])[:, 0]
        # The weight rises from nothing, or a micro model that has barely begun would lock its errors in.
        return loss + self._stage_done * settings.kl_weight * losses.gated_kl(
            macro_logits, micro_logits, gate
        )

    def _supervised(self, macro: Network) -> tuple[Tensor, Batch, Tensor]:
        """The loss on a batch's own labels, with the batch's scribbled part and the logits for that."""
        assert self._scribbled
        settings, count = self._settings, self._scribbled_per_batch
        batch = self._scribbled.draw(count)
        masked = self._dense.draw(settings.batch_size - count) if settings.keep_masks else None
        logits = self._logits(macro, batch, masked) if masked else self._logits(macro, batch)
        loss = losses.cross_entropy(logits[:count], batch.scribbles)
        if masked:
            loss = loss + self._mask_loss(logits[count:], masked.dense)
        if settings.fill_weight:
            loss = loss + settings.fill_weight * self._mask_loss(logits[:count], batch.dense)
        return loss, batch, logits[:count]

    def _mask_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.cross_entropy(logits, labels) + self._settings.dice_weight * losses.dice_loss(
            logits, labels
        )

    def _logits(self, model: Network, *batches: Batch) -> Tensor:
        background = torch.cat([batch.dense for batch in batches]) == BACKGROUND
        images = random_appearance(torch.cat([batch.images for batch in batches]), background)
        with autocast(self._device, self._settings.accelerated):
            logits: Tensor = model(images)
        return logits


def _optimizer(model: Network, settings: SegmenterSettings) -> torch.optim.Optimizer:
    factors = {
        model.encoder: settings.encoder_rate if settings.pretrained else 1,
        model.decoder: 1,
        model.head: settings.head_rate,
    }
    groups = [{"params": part.parameters(), "lr": k * settings.learning_rate} for part, k in factors.items()]
    decay, fused = settings.weight_decay, settings.accelerated or None
    if settings.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, weight_decay=decay, fused=fused)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=decay, fused=fused)
