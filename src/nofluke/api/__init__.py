"""The Python API: `nofluke.run`, `nofluke.arun`, `nofluke.load` and `nofluke.passes`.

It turns keyword arguments into a request for the engine, and waits for the answer. It decides nothing and
prints nothing. Read `run.py` first. `event_loop.py` holds the one blocking wrapper, which the command line
uses too. `report.py` holds the `Report` that they return.
"""
