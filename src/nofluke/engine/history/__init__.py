"""What earlier runs say about this one: standing blocker failures, drift history, and what has changed.

A report must never change after its run has ended. So these functions ask the store when a run begins
or ends, and the answers are stored with the run; those that a report calls read only the run. Nothing
here calls a target or a judge. Read `snapshots.py` first, for the form in which runs are remembered,
and then `earlier_runs.py`.
"""
