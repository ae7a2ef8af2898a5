"""Reusable pieces of the window: values in, signals out."""
