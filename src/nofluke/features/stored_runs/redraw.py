"""`nofluke report`: builds the report of a stored run again."""

from nofluke.core.report import Report
from nofluke.core.run import Run
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import PathLike
from nofluke.store.store import Store


def redraw_report(
    run_name: str | None, suite: PathLike | None, store: PathLike | None, *, reveal: bool
) -> Report:
    """The report of the named run, or of the latest. With `reveal`, it shows the held-back cases' text."""
    with stored_run(run_name, suite, store) as (open_store, run):
        if reveal:
            count_look(open_store, run)
        return stored_report(open_store, run, reveal=reveal)


def count_look(store: Store, run: Run) -> None:
    """Notes that the run's held-back cases, if it has any, were shown. That makes them a less fresh test."""
    if any(case.holdout for case in run.cases):
        store.past.add_look(run, revealed=True)
