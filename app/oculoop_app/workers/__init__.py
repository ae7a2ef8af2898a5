"""Background threads and processes, and their Qt signals."""
