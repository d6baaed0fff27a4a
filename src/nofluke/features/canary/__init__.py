"""`nofluke canary`: watches the requests of a rollout, and promotes the new version or rolls it back.

Requests are read from a log (`events.py`), checked as a run's trials would be (`request_checker.py`) and
counted until a rule decides (`tally.py`). The canary never calls the feature, and it changes nothing in
production unless it is given `--act`. Read `watch.py` first.
"""
