"""The screen for training, comparing and choosing models."""
