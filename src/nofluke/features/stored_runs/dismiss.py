"""`nofluke dismiss`: a person sets aside the failure of a blocker."""

from nofluke.core.errors import SuiteError
from nofluke.core.run import BlockerFailure
from nofluke.engine.history.blocker_failures import failures_against, one_of_each
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.store.store import Store


def dismiss_failures(
    words: list[str],
    check: str | None,
    person: str,
    reason: str,
    suite: PathLike | None,
    store: PathLike | None,
) -> list[BlockerFailure]:
    """Set aside the failures that count against a run's code. `words` are a run, a case, both or neither."""
    if not person.strip() or not reason.strip():
        raise SuiteError("a dismissal needs a name in --by and a reason in --reason")
    with Store(store_location(suite, store)) as opened:
        is_run = len(words) == 2 or (
            len(words) == 1 and len(words[0]) > 12 and bool(opened.run_ids(words[0]))
        )
    case = words[-1] if len(words) > is_run else None
    with stored_run(words[0] if is_run else None, suite, store) as (opened, run):
        failures = [failure for failure in failures_against(run, opened) if not failure.dismissed_by]
        chosen = [f for f in failures if case in (None, f.case) and check in (None, f.check.name)]
        if not chosen:
            standing = ", ".join(f"{f.check.name} on {f.case}" for f in one_of_each(failures)[:10])
            raise SuiteError(
                f"no such blocker failure stands against run {run.id}. Standing: {standing or 'none'}"
            )
        opened.failures.dismiss(chosen, person.strip(), reason.strip())
    return one_of_each(chosen)
