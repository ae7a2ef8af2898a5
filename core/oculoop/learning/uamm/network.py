"""The segmentation network, with dropout so late that one pass through its body serves all samples."""

from pathlib import Path

import torch
from segmentation_models_pytorch.decoders.deeplabv3.decoder import DeepLabV3PlusDecoder
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from segmentation_models_pytorch.encoders import TimmUniversalEncoder
from torch import Tensor, nn
from torch.nn import functional as F

from oculoop.learning.uamm.settings import Architecture
from oculoop.learning.weights import timm_options


class Network(nn.Module):
    """Images are (B, 1, H, W) in [0, 1]. `classes` counts the background too."""

    def __init__(self, architecture: Architecture, classes: int, pretrained: Path | None = None) -> None:
        super().__init__()
        self.architecture = architecture
        depth, channels = architecture.depth, architecture.channels
        unet = architecture.decoder == "unet"
        self.encoder = TimmUniversalEncoder(
            architecture.encoder,
            in_channels=1,
            depth=depth,
            output_stride=32 if unet else 16,
            **timm_options(pretrained),
        )
        body = self.encoder.model
        if hasattr(body, "blocks"):  # timm's MobileNets run all their stages, even those that nobody reads.
            body.blocks = body.blocks[: body.feature_info.get("stage")[-1]]
            # Squeeze-and-excitation pools over the whole input, so a scan would not behave as its crops do.
            for block in (block for stage in body.blocks for block in stage):
                block.se = nn.Identity()
        if unet:
            self.decoder = UnetDecoder(self.encoder.out_channels, channels, len(channels))
        else:
            self.decoder = DeepLabV3PlusDecoder(
                self.encoder.out_channels, depth, channels[-1], (12, 24, 36), 16, True, 0.0
            )
        self.head = nn.Conv2d(channels[-1], classes, 1)

    def freeze_costly_layers(self) -> None:
        body = self.encoder.model
        depthwise = [layer for layer in body.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1]
        for layer in (body.conv_stem, body.bn1, body.blocks[0], body.blocks[1][0], *depthwise):
            layer.requires_grad_(False)

    def features(self, images: Tensor) -> Tensor:
        """(B, C, h, w), at half the images' size or less: all the work that comes before the dropout."""
        features: Tensor = self.decoder(self.encoder(images * 2 - 1))
        return features

    def logits(self, features: Tensor, size_hw: torch.Size) -> Tensor:
        """(B, K, H, W), with dropout only while training."""
        dropped = F.dropout2d(features, self.architecture.dropout, self.training)
        return F.interpolate(self.head(dropped).float().contiguous(), size_hw, mode="bilinear")

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(self.features(images), images.shape[2:])

    def draw_dropout(self, generator: torch.Generator | None = None) -> Tensor:
        """(T, C): the factor of each channel in each Monte Carlo pass."""
        keep = 1 - self.architecture.dropout
        device = generator.device if generator else self.head.weight.device
        chance = torch.rand(
            self.architecture.passes, self.head.in_channels, generator=generator, device=device
        )
        return ((chance < keep) / keep).to(self.head.weight.device)

    def sampled_logits(self, features: Tensor, dropout: Tensor) -> Tensor:
        """(B, T, K, h, w). To drop a channel is to drop its weights, so all passes are one product."""
        assert self.head.bias is not None
        weights = self.head.weight.flatten(1) * dropout[:, None]
        logits = weights.flatten(0, 1) @ features.flatten(2)
        return (
            logits.float().view(len(features), *weights.shape[:2], *features.shape[2:])
            + self.head.bias[:, None, None]
        )
