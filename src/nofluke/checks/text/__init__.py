"""Checks on the words of an output: equality, substrings, patterns, length, refusals and similarity.

They read what the target said, never what it did, and none asks a judge. Read `base.py` first, for the
options that say which differences between two texts do not count, and then `substrings.py`.
"""
