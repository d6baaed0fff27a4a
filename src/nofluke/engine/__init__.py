"""One run, from a request to a report.

Read `run.py` first: it calls the steps in the order that they happen. `request.py` is what a front end
hands in. `prepare/` loads and cross-checks the suite, `history/` reads what earlier runs say,
`execute/` works through the trials, and `report/` decides. `recheck.py` makes a run from stored
outputs instead of calls, and `baselines.py` and `replay.py` are steps that only some runs take.

The engine must not print, exit or import a feature. It speaks through a `Listener`, and returns a
`Report` or raises.
"""
