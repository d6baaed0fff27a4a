"""Loads users' Python by name, and fingerprints the project code behind it.

"Project" code is the user's own, as opposed to Python's, a library's or nofluke's. This package imports it,
notes which files and secrets it reads, and unloads it when the run ends. It never calls the functions that
it loads; `capture/user_code` does that. Read `functions.py` first, and then `imports.py`.
"""
