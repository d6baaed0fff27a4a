"""Gates on a classifier's precision, recall and F1, and the counts that they share with the report.

The formulas are in `stats/classification.py`, and must stay there. Read `answers.py` first, which works out
the label that each trial gave. `gates.py` has the three gates.
"""
