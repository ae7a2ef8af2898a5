"""Measurements of the anterior chamber and its angles, from a mask and a few landmarks."""
