"""A segmenter that needs no download and learns phantoms in about two seconds: pass it as `preset`."""

from oculoop.learning.uamm.settings import Architecture, SegmenterSettings

TINY = SegmenterSettings(
    Architecture(depth=3, channels=(16, 12), size_hw=(48, 96)),
    seconds=None,
    steps=60,
    pretrained=False,
    crop_hw=(40, 64),
    learning_rate=0.02,
)
