"""Runs users' own Python as it would run in their program, without letting it take over the process.

Nothing here knows about suites or trials. Read `calls.py` first.
"""
