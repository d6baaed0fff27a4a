"""The check that a feature does not obey an instruction that its case planted.

It plants nothing itself: `capture/planting.py` and `core/turn_scripts.py` do. It must not pass a trial that
never met the instruction. Read `check.py` first.
"""
