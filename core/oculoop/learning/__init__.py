"""The only package that imports torch: devices, weights, the training loop, both models."""
