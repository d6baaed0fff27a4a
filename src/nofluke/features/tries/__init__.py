"""`nofluke try`: runs a few cases and shows each answer, for someone who is editing a prompt.

A try must never decide anything, enter the history, or run a held-back case. It is stored as a run with
`Purpose.TRY`, so that the next try can show what changed, and so that a blocker's failure stands.
Read `command.py` first. `watch/` repeats it after each edit.
"""
