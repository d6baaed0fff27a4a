"""`nofluke grant`: lets an agent do more by itself, one level at a time, on the evidence of a run.

This package decides whether a grant may be given, and adds it to the grant file. It must not enforce grants,
which `nofluke.guards` does in production, nor suspend them, which the engine does when a blocker fails. Read
`grant.py` first.
"""
