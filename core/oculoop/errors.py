"""Failures that a user can understand and put right."""


class OculoopError(Exception):
    """Its message gives the cause and the remedy in plain words, and is shown as it is."""


class WeightsUnavailable(OculoopError):
    """Pretrained weights are neither on this machine nor downloadable."""
