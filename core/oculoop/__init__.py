"""Oculoop's Python API."""
