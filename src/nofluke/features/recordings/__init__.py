"""`nofluke recordings verify`, the live check: do the real tools still reply as they were recorded?

It compares only the shape of replies, since their values change all the time. It must not run a tool
that has side effects unless the user allows that tool. Recording and replaying are steps of a run, and
are in `engine/replay.py`. Read `verify.py` first.
"""
