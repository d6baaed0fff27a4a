"""The suite file: reading one into a Suite, writing a new one, and the JSON Schema that editors use.

This package deals with what only a file has: profiles, `${VARIABLES}` and a default name. It has no rules
about what a suite may say. Those are in the classes of `core` and the kinds, so that Python and YAML agree.
It reads no cases and calls no target. Read `load.py` first.
"""
