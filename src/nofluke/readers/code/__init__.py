"""Loads users' Python by name, and fingerprints the project code behind it.

It never calls the functions that it loads. Read `loading.py` first.
"""
