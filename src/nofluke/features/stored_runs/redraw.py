"""`nofluke report`: builds the report of a stored run again."""

from nofluke.core.report import Report
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import PathLike


def redraw_report(
    run_name: str | None, suite: PathLike | None, store: PathLike | None, *, reveal: bool
) -> Report:
    """The report of the named run, or of the latest. With `reveal`, it shows the held-back cases' text."""
    with stored_run(run_name, suite, store) as (open_store, run):
        if reveal and any(case.holdout for case in run.cases):
            # Later reports count these looks, since each makes the cases less of a fresh test.
            open_store.past.add_look(run, revealed=True)
        return stored_report(open_store, run, reveal=reveal)
