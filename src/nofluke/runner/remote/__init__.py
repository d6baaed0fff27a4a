"""How a target and its trials travel to another process and back.

The local workers (`runner/workers`) and the cluster (`runner/cluster`) both use this package. It says what
is sent and what each side does with it. It opens no connection and starts no process, since those differ
between the two. Read `trials.py` first.
"""
