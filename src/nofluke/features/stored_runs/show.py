"""`nofluke show`: a list of a run's outputs, or every trial of one case in full."""

from collections.abc import Iterator

from nofluke.core.errors import SuiteError
from nofluke.core.run import Run
from nofluke.core.units import counted
from nofluke.engine.history.stored_runs import case_named, cases_matching, stored_run
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.report.build import reader_of
from nofluke.engine.report.idle_marks import without_void_results
from nofluke.engine.request import PathLike
from nofluke.features.stored_runs.trials.listing import listing_lines
from nofluke.features.stored_runs.trials.stream import TrialFilter, observed_trials, read_trials
from nofluke.render.case_trials import case_in_full
from nofluke.render.printable import one_line
from nofluke.store.store import Store

_EVERY_TRIAL = TrialFilter()
_SHORTEST_RUN_NAME = 4  # a shorter word, such as "2", is more likely a slip for a case than part of an id


def names_a_case(word: str, suite: PathLike | None, store: PathLike | None) -> bool:
    """Whether a case of the latest run answers to the word."""
    try:
        with stored_run(None, suite, store, tries=True) as (_, latest):
            return bool(cases_matching(latest, word))
    except SuiteError:  # there is no one latest run here
        return False


def names_a_run(word: str, suite: PathLike | None, store: PathLike | None) -> bool:
    """Whether the word could be the name of a stored run."""
    if word in ("latest", "previous"):
        return True
    with Store(store_location(suite, store)) as open_store:
        return len(word) >= _SHORTEST_RUN_NAME and bool(open_store.run_ids(word, tries=True))


def run_lines(
    run_name: str | None,
    suite: PathLike | None,
    store: PathLike | None,
    *,
    reveal: bool,
    wanted: TrialFilter = _EVERY_TRIAL,
) -> Iterator[str]:
    """The lines that list a run's outputs. Held-back cases are left out without `reveal`."""
    with stored_run(run_name, suite, store, tries=True) as (open_store, run):
        wanted.confirm_names(run)
        every_trial = observed_trials(open_store, run)
        matching = [trial for trial in every_trial if wanted.keeps(trial.case, trial.observation)]
        listed = [trial for trial in matching if reveal or not trial.case.holdout]
        if any(trial.case.holdout for trial in listed):
            open_store.past.add_look(run, revealed=True)

        yield _heading(run, wanted, len(matching), len(every_trial))
        trials = read_trials(open_store, run, listed, reveal=reveal)
        yield from listing_lines(trials, names_targets=len(run.targets) > 1)
        if matching:
            yield ""
        if held_back := len(matching) - len(listed):
            yield (
                f"Left out: {counted(held_back, 'trial')} of held-back cases. "
                "--reveal shows them, and counts as a look."
            )
        if listed:
            yield f"`nofluke show {run.id} CASE` prints a case's trials in full."
            if run.variations:
                yield "It also prints the varied trials, which are left out here."


def case_lines(
    run_name: str | None,
    case_name: str,
    suite: PathLike | None,
    store: PathLike | None,
    *,
    reveal: bool,
    wanted: TrialFilter = _EVERY_TRIAL,
) -> Iterator[str]:
    """The lines to print for one case of a run. A held-back case is refused without `reveal`."""
    with stored_run(run_name, suite, store, tries=True) as (open_store, run):
        case = case_named(run, case_name)
        wanted.confirm_names(run)
        if case.holdout:
            if not reveal:
                raise SuiteError(f"{case.label} is held back. --reveal shows it, and counts as a look")
            open_store.past.add_look(run, revealed=True)
        of_case = [
            trial.observation for trial in observed_trials(open_store, run, varied=True) if trial.case is case
        ]
        matching = [observation for observation in of_case if wanted.keeps(case, observation)]
        # Reports send people here to see why a candidate failed, so its trials come first.
        candidates = {target.name for target in run.candidates}
        matching.sort(key=lambda observation: observation.slot.target not in candidates)
        read_trial = without_void_results(run, open_store.end_of(run), reader_of(open_store, run))
        # A generator, so that only one trial's output is in memory at a time.
        trials = (read_trial(observation.number) for observation in matching)
        yield from case_in_full(case, trials, open_store.files.copy_to_open, run.variations)
        if wanted != _EVERY_TRIAL:
            yield from ("", _heading(run, wanted, len(matching), len(of_case)))


def _heading(run: Run, wanted: TrialFilter, matching: int, total: int) -> str:
    """Such as "Run 20260301-101500-3fa2c9: 4 of 20 trials did not pass is_json"."""
    conditions = []
    if wanted.tags:
        conditions.append(f"had the tag {' or '.join(wanted.tags)}")
    if wanted.checks:
        conditions.append(f"did not pass {' or '.join(wanted.checks)}")
    elif wanted.failed:
        conditions.append("did not pass")
    count = counted(total, "trial")
    if conditions:
        count = f"{matching:,} of {count} {' and '.join(conditions)}"
    return one_line(f"Run {run.id}: {count}")
