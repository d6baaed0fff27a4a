"""`nofluke cases add` and `nofluke cases suggest`: grow a suite's cases, from what went wrong or by a model.

These commands write into the user's own files, so they must never change a case that is there or leave a
suite that cannot run, and must hide secrets in what they write. A case that a model wrote counts only once a
person accepts it. Read `add.py` first.
"""
