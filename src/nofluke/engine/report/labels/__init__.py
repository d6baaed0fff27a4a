"""What a report says of a classifier. It describes and never decides: `gates/labels/` does that.

Read `figures.py` first, which gives one target's figures. `changes.py` sets them beside a baseline's.
"""
