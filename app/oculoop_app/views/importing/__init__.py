"""Bringing images and labels into a project: see what will happen, then let it run."""
