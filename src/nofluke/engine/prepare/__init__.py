"""The first step of a run: from a suite to a described run, with every mistake found before any call.

Nothing here calls a target or a judge, and nothing writes to the store. A mistake raises SuiteError with the
line that holds it, and what is only doubtful becomes a warning on the run.

Read `prepared_suite.py` first. Its `prepare` loads the targets, cases, checks and gates, and checks that
they fit together. Then `run_record.py` describes the run that they make. Most other files are one step of
one of those two, and `open_suite.py` comes before both.
"""
