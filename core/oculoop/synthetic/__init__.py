"""Phantom scans, photographs and simulated graders, for the demo and the tests."""
