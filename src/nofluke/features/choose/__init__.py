"""`nofluke choose`: finds the cheapest target whose pass rate is within a margin of the best.

A choice is stored as a run with an id of its own kind, so that it can be resumed and its blocker failures
stand. It reads no gate and must never serve as the evidence for a release. Read `command.py` first, and
`stats/choice.py` for the method.
"""
