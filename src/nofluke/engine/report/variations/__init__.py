"""Says how a target did under each variation, beside the same cases as they were written.

It decides no gate, and quotes no held-back case. Read `findings.py` first. `answers.py` reduces outputs to
values that can be compared.
"""
