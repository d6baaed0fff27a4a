"""`nofluke plan`: says how many calls a run would take, what they would cost, and what its gates could show.

People run it to decide whether to pay for a run, so it must call no model or service, need no key and write
nothing. It does import the suite's code. Read `estimate.py` first.
"""
