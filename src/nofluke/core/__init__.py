"""The nouns, protocols and errors that most other packages share.

This is the bottom layer: it imports no other package of nofluke, and it neither calls a model nor opens the
store. Something that only one feature needs belongs with that feature, not here.

Read `suite.py` first, for what a user declares. `declared.py` and `kinds.py` show how that is validated, and
`check.py`, `gate.py` and `target.py` hold the three base classes. Then `trial.py`, `run.py` and `report.py`
follow the evidence from one call to the decision.
"""
