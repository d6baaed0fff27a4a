"""Checks on the numbers in an output, and the reading of numbers as people write them in many languages.

A number is read whole or not at all, so that no check passes on a piece of one. Read `has_number.py` first
and then `reader.py`, which lists the steps of the reading.
"""
