"""Brings each trial that a schedule draws to a checked result: concurrency, pacing, retries and budgets.

The runner knows the store and the schedule only as protocols from `core`. It must not decide whether a run
ships, or read a suite file. Read `runner.py` first. Around it:

- Which trials run: `schedules.py`, and `adaptive.py` for `repeats: auto`.
- Calling a target: `target_calls.py` and `pacer.py`. In other processes: `workers/`, `cluster/`, `remote/`.
- Stopping a run that can only go on failing: `outages.py` and `rejections.py`.
"""
