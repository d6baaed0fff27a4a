"""`nofluke dismiss`: a person sets aside the failure of a blocker, on the record."""

from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.run_end import BlockerFailure
from nofluke.engine.history.blocker_failures import failures_against, oldest_of_each
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.store.store import Store

# A run can be named by the start or end of its id, so a short case id such as "1" could match one.
_SHORTEST_LONE_RUN_NAME = 13
_MOST_FAILURES_LISTED = 10


class _Selection(NamedTuple):
    run: str | None  # None is the latest
    case: str | None  # None is every case


def dismiss_failures(
    words: Sequence[str],
    check: str | None,
    person: str,
    reason: str,
    suite: PathLike | None,
    store: PathLike | None,
) -> list[BlockerFailure]:
    """Dismisses the blocker failures that count against a run's code, and returns one of each.

    `words` are the command's arguments: a run, a case, both or neither. `check` narrows it to one check.
    """
    if not person.strip() or not reason.strip():
        raise SuiteError("a dismissal needs a name in --by and a reason in --reason")
    selection = _selection_from(words, suite, store)
    with stored_run(selection.run, suite, store, tries=True) as (open_store, run):
        undismissed = [failure for failure in failures_against(run, open_store) if not failure.dismissed_by]
        chosen = [
            failure
            for failure in undismissed
            if selection.case in (None, failure.case) and check in (None, failure.check.name)
        ]
        if not chosen:
            others = oldest_of_each(undismissed)[:_MOST_FAILURES_LISTED]
            standing = ", ".join(f"{failure.check.name} on {failure.case}" for failure in others)
            raise SuiteError(
                f"no such blocker failure stands against run {run.id}. Standing: {standing or 'none'}"
            )
        open_store.failures.dismiss(chosen, person.strip(), reason.strip())
    return oldest_of_each(chosen)


def _selection_from(words: Sequence[str], suite: PathLike | None, store: PathLike | None) -> _Selection:
    """Reads `[RUN] [CASE]`. A lone word is a run if it is long and names one, and otherwise a case."""
    if not words:
        return _Selection(run=None, case=None)
    if len(words) == 2:
        return _Selection(run=words[0], case=words[1])
    (word,) = words
    with Store(store_location(suite, store)) as open_store:
        if len(word) >= _SHORTEST_LONE_RUN_NAME and open_store.run_ids(word, tries=True):
            return _Selection(run=word, case=None)
    return _Selection(run=None, case=word)
