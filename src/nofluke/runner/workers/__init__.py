"""Processes for Python targets with a pinned world, since a clock and a working folder are process-wide."""
