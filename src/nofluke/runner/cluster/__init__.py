"""Runs trials on a Dask cluster, for `--cluster`.

Only trials travel. The schedule, budget, rate limit, checks and store stay in the run's process, so a run
gives the same results with a cluster as without. A trial passes through three files:

1. `dispatch.py`, in the run, puts it in a batch and submits the batch to one Dask worker. Read this first.
2. `relay.py`, in that Dask worker, passes the batch on to a host: a child process for this run alone.
3. `host.py`, in the host, has the target loaded and runs the trial.
"""
