"""The pages that only `nofluke view` has. Read `viewer.py` first: it holds the store, and calls the rest."""
