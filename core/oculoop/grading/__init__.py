"""Scales, label entropy, protocols and agreement."""
