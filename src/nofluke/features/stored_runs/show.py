"""`nofluke show`: every trial of one case, in full."""

from collections.abc import Iterator

from nofluke.core.errors import SuiteError
from nofluke.engine.history.stored_runs import case_named, stored_run
from nofluke.engine.report.build import reader_of
from nofluke.engine.request import PathLike
from nofluke.render.terminal import case_in_full


def case_lines(
    name: str | None, wanted: str, suite: PathLike | None, store: PathLike | None, *, reveal: bool
) -> Iterator[str]:
    with stored_run(name, suite, store) as (opened, run):
        case = case_named(run, wanted)
        if case.holdout and not reveal:
            raise SuiteError(f"{case.label} is held back. --reveal shows it, and counts as a look")
        if case.holdout:
            opened.past.add_look(run, revealed=True)
        trials = sorted(
            (found for slot, found in opened.ledger(run).observations.items() if slot.case == case.id),
            key=lambda found: (found.slot.target, found.slot.rerun, found.slot),
        )
        yield from case_in_full(case, (reader_of(opened, run)(found.number) for found in trials))
