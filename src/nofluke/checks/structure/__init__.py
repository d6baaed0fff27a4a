"""Checks on an output as JSON: that it parses, has some fields, or fits a schema.

They never fetch anything, not even a schema that another one refers to. Read `json_output.py` first.
"""
