"""Takes a described run through its trials, to a stored end and a report.

`start.py`, `resume.py` or `more.py` puts the run in the store, `schedule.py` says which trials it needs,
`execution.py` hands them to the runner, and `conclusion.py` stores how it ended. Read `execution.py`
first. For `--continue`, `same_commit.py` chooses among those three. A recheck takes the same path, with
the trials from `stored_outputs.py`. This package must not load a suite, and leaves concurrency, retries
and budgets to `runner/`.
"""
