"""`nofluke show`: every trial of one case, in full."""

from collections.abc import Iterator

from nofluke.core.errors import SuiteError
from nofluke.core.ledger import Observation
from nofluke.engine.history.stored_runs import case_named, stored_run
from nofluke.engine.report.build import reader_of
from nofluke.engine.request import PathLike
from nofluke.render.case_trials import case_in_full


def case_lines(
    run_name: str | None, case_name: str, suite: PathLike | None, store: PathLike | None, *, reveal: bool
) -> Iterator[str]:
    """The lines to print for one case of a run. A held-back case is refused without `reveal`."""
    with stored_run(run_name, suite, store, tries=True) as (open_store, run):
        case = case_named(run, case_name)
        if case.holdout:
            if not reveal:
                raise SuiteError(f"{case.label} is held back. --reveal shows it, and counts as a look")
            open_store.past.add_look(run, revealed=True)
        observations = open_store.ledger(run).observations.values()
        of_case = [observation for observation in observations if observation.slot.case == case.id]
        of_case.sort(key=_by_target_with_reruns_last)
        read_trial = reader_of(open_store, run)
        # A generator, so that only one trial's output is in memory at a time.
        yield from case_in_full(case, (read_trial(observation.number) for observation in of_case))


def _by_target_with_reruns_last(observation: Observation) -> tuple[str, bool, int, int]:
    slot = observation.slot
    return slot.target, slot.rerun, slot.repeat, slot.attempt
