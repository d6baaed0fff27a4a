"""A person's word on a run's decision, and taking it back.

A sign-off stands beside the decision that its person saw. It must never change a decision or an exit code,
and none is ever edited or deleted. Read `record.py`. The wording is in `render/sign_off_lines.py`, since
every report shows it.
"""
