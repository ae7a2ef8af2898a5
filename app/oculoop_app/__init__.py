"""Oculoop's window and command line."""
