"""`nofluke report`: the report of a stored run."""

from nofluke.core.report import Report
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import PathLike


def redraw_report(
    name: str | None, suite: PathLike | None, store: PathLike | None, *, reveal: bool
) -> Report:
    with stored_run(name, suite, store) as (opened, run):
        if reveal and any(case.holdout for case in run.cases):
            opened.past.add_look(run, revealed=True)
        return stored_report(opened, run, reveal=reveal)
