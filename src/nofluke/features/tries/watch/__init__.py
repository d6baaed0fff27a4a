"""`nofluke try --watch`: tries again whenever a file that the last try read is saved.

Each try has a process of its own, so it never sees code or state from an earlier one. That process is started
ahead of the save, with nofluke and the user's libraries imported, so that the first call follows at once.
The watching process itself must never import the user's code. Read `loop.py` first.
"""
