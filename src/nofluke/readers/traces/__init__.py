"""Reads traces: what instrumentations record of a request, as spans.

A trace that cannot be read in full must never look like one in which no tool was called.

Read `rows.py` first. It makes a recorded row of each request or conversation in a file.
"""
