"""Processes for Python targets, since a clock, a working folder and a module's name are process-wide.

A trial with a world has a worker to itself. A target whose modules clash with another's has one for all
its other trials. Read `pool.py` first.
"""
