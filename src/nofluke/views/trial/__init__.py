"""One trial: in full (`view.py`, which is the file to read first), in a few lines, and searched."""
