"""`nofluke baseline --collect`: pools stored runs, and adds rounds until the baseline is deep enough.

`sources.py` finds what may be pooled, with `dependent_runs.py`. `pool.py` says how many trials the pool still
lacks, `rounds.py` draws them, and `wording.py` has what the user is told. Nothing here may choose a run or a
trial by whether it passed. Read `command.py` first.
"""
