"""Tells whether a run has all the trials that it is going to have.

A random sample stands for the trials that it was drawn among. One that is drawn early knows only the cases
that happened to run first, and would stay the run's sample after the others have come.
"""

from nofluke.core.run import Run
from nofluke.core.run_end import UNDER_WAY, Stop
from nofluke.store.store import Store


def is_unfinished(store: Store, run: Run) -> bool:
    """Whether the run is still going, or stopped with trials that `--resume` would make.

    A run that finished with errors can be resumed too, but each of its trials was tried. So can one that
    spent its budget, but some suites always do, and would never have a sample.
    """
    # A recheck shares the sample of the run that it rechecks.
    if run.recheck_of and store.run_ids(run.recheck_of) and is_unfinished(store, store.run(run.recheck_of)):
        return True
    end = store.end_of(run)
    if end.stop in (Stop.FINISHED, Stop.BUDGET):
        return False
    return end.reason == UNDER_WAY or store.is_resumable(run)


def latest_finished(store: Store, suite_name: str) -> Run | None:
    """The suite's newest run that is not unfinished, or None."""
    runs = map(store.run, store.run_ids(suite=suite_name, noise=False))
    return next((run for run in runs if not is_unfinished(store, run)), None)
