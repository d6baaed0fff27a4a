"""Worker processes for Python targets, since a clock, a working folder and a module's name are process-wide.

A trial with a world has a worker to itself. A target whose modules clash with another's has one worker for
all its other trials. Workers only run trials: checks, the schedule and the store stay in the run's process.

Read `executor.py` first. In the run, it uses `pool.py` and `handle.py`. `fork_server.py` and `worker.py` are
the other processes, and `channel.py` is what passes between them and the run.
"""
