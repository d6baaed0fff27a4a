"""One adapter for each library. `registry.py`, a folder up, registers them as a plugin would.

An adapter only reads attributes and calls methods of the objects that it is given. `openai_sdk.py` is the
shortest. Files without an adapter hold what several share.
"""
