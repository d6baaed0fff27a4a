"""The commands that act on one stored run: `nofluke report`, `show` and `dismiss`.

They need only the store. They must not load the suite or call a target, so that they still work after
the suite has changed or is gone. Read `redraw.py` first. `trials/` reads a run's trials one by one.
"""
