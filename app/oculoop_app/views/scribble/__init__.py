"""The screen for drawing on scans."""
