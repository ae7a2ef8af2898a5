"""Strokes, the live preview, mask metrics and angle biometry."""
