"""Users' JavaScript, run through Node: the `javascript` check, and `js_transform` on any check.

An output reaches Node only as JSON on a pipe, and is never part of any code. A script that throws, hangs or
ends its process gives missing evidence, and never a pass.

Read `scripts.py` first. `node.py` keeps the processes, which run `host.cjs`.
"""
