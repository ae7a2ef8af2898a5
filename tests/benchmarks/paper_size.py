"""The paper-size baseline: DeepLabV3+ on a pretrained ResNet-50 at 240x512, on masks and scribbles mixed."""

import math
import time

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch
from torch.nn import functional as F
from torchvision import tv_tensors
from torchvision.transforms import v2

from oculoop.arrays import UNLABELLED
from oculoop.learning import weights
from oculoop.learning.device import choose_device
from oculoop.progress import silent
from oculoop.segmentation.resampling import resized_labels, strongest
from tests.benchmarks.segmenting import read_pair

ENCODER = "resnet50.a1_in1k"
SIZE_HW = (240, 512)
LEARNING_RATE = 3e-3


class PaperSize:
    def __init__(self, seed):
        torch.manual_seed(seed)
        self.device = choose_device()
        file = {"file": str(weights.fetch(ENCODER, silent))}
        self.network = smp.DeepLabV3Plus(
            f"tu-{ENCODER}", encoder_weights=True, in_channels=1, classes=3, pretrained_cfg_overlay=file
        ).to(self.device)
        if self.device.type != "mps":
            self.network.to(memory_format=torch.channels_last)

    @torch.no_grad()
    def answer(self, grey, passes=1):
        """The full-size mask and, from several passes with the decoder's dropout on, its variance."""
        self.network.eval()
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.train(passes > 1)
        image = _small(grey)[None].to(self.device) * 2 - 1
        samples = torch.cat([self.network(image).softmax(1) for _ in range(passes)]).cpu().numpy()
        *planes, variance = (
            cv2.resize(plane, grey.shape[::-1]) for plane in (*samples.mean(0), samples.var(0).mean(0))
        )
        return strongest(np.stack(planes)), variance

    def train(self, study, seconds, pause_every):
        """Yields the seconds spent so far, now and then. The clock stands still meanwhile."""
        started = time.perf_counter()
        masked, scribbled = (
            [_example(*read_pair(study.folder / "train", path)) for path in paths]
            for paths in (study.masks, study.scribbles)
        )
        optimizer = torch.optim.AdamW(self.network.parameters(), LEARNING_RATE, fused=True)
        warp = v2.RandomAffine(10, (0.05, 0.05), (0.85, 1.15), interpolation=v2.InterpolationMode.BILINEAR)
        dice_loss = smp.losses.DiceLoss("multiclass")
        spent, due = 0, pause_every
        while spent < seconds:
            drawn = [warp(*pool[n]) for pool in (masked, scribbled) for n in torch.randint(len(pool), (2,))]
            images, labels = (torch.stack(part).to(self.device) for part in zip(*drawn, strict=True))
            gamma = torch.empty(4, 1, 1, 1, device=self.device).uniform_(-0.35, 0.35).exp()
            logits, labels = self.network.train()(images**gamma * 2 - 1).contiguous(), labels.long()
            loss = F.cross_entropy(logits[:2], labels[:2]) + dice_loss(logits[:2], labels[:2])
            loss = loss + F.cross_entropy(logits[2:], labels[2:], ignore_index=UNLABELLED)
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 + math.cos(math.pi * spent / seconds)) / 2
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            assert loss.isfinite()  # This also waits for a graphics card.
            spent = time.perf_counter() - started
            if spent >= min(due, seconds):
                yield spent
                started, due = time.perf_counter() - spent, spent + pause_every


def _small(grey):
    return torch.from_numpy(cv2.resize(grey, SIZE_HW[::-1], interpolation=cv2.INTER_AREA))[None]


def _example(grey, labels):
    return _small(grey), tv_tensors.Mask(resized_labels(labels, SIZE_HW))
