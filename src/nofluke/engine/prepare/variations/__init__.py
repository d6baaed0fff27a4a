"""Prepares a suite's `variations:`: which varied trials a run makes, and the case that each one is given.

It calls no target. Read `plan.py` first. `varied_cases.py` makes the cases that the runner takes.
"""
