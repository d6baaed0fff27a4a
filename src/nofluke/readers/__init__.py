"""Turns files and replies, as people and other tools write them, into cases, rows and trials.

A reader does not guess its way to a pass. What it cannot read for sure, it refuses with the place and the
fix, or names in a warning. It calls no target and does not use the store.

Read `rows.py` first: every file of cases, recorded answers or events goes through it. `exports/` reads
Parquet and what other tools export. `replies.py` makes a Trial of what a target returned. `baseline`,
`calibration`, `labels` and `recordings` are our own files, and `code/` loads users' Python.
"""
