"""`nofluke publish`: takes a CI run's reports to people, as a job summary, a comment and an alert on drift.

It reads report files and the job's environment, and no suite or store. A delivery that fails must be only a
warning, so that the decision alone sets the job's result. Read `destinations.py` first.
"""
