"""Finds the observable facts that go with one target's failures: the `patterns` of its report.

It lists yes-or-no facts about the cases (`case_facts.py`) and the trials (`trial_facts.py`), has
`stats/patterns.py` test them, and keeps a few that differ from each other (`selection.py`). Nothing here may
read a held-back case, call a model, touch the decision, or look at outcomes to choose which facts are tested.
The one exception, `answer_fields.py`, only takes facts away.

Read `find.py` first.
"""
