"""Checks on what an agent did: its tool calls, the files and addresses it touched, and the state it left.

None of them may pass on calls that it could not have seen. Read `base.py` first, which explains that rule.
"""
