"""A stored run's trials, one by one: for `nofluke show`, `--trials` and a `Report` in Python.

All of those read the one stream in `stream.py`, which is the file to read first, so they cannot disagree with
each other or with the report. Nothing here may hold more than a few trials' text in memory.
`table.py` gives the columns, `files.py` writes them, and `listing.py` has the lines for a terminal.
"""
