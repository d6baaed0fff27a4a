"""Finds each case's most recent answer, for `nofluke try` to set the new one beside."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select

from nofluke.core.trial import Status
from nofluke.store.database import Database
from nofluke.store.tables import IS_HISTORY, runs, trials

# Trials have no index by case, so each run that is searched is read through. Tries are small, and many.
_RUNS_SEARCHED = 5
_TRIES_SEARCHED = 200


class TargetCase(NamedTuple):
    target: str
    case: str


class TrialAddress(NamedTuple):
    """Where a trial is stored."""

    run: str
    number: int


def last_answers(
    database: Database, suite: str, wanted: Collection[TargetCase], *, before: str
) -> dict[TargetCase, TrialAddress]:
    """The newest trial with an output for each target and case that has one. `before` is a run's start."""
    earlier = (
        select(runs.c.started, runs.c.key, runs.c.id)
        .where(runs.c.suite == suite, runs.c.started < before, runs.c.recheck_of.is_(None))
        .order_by(runs.c.started.desc())
    )
    answers = select(trials.c.target, trials.c.case_id, trials.c.number).where(
        trials.c.status == Status.ANSWERED.value, trials.c.body.is_not(None)
    )
    missing = set(wanted)
    found = {}
    with database.transaction() as connection:
        recent_runs = connection.execute(earlier.where(IS_HISTORY).limit(_RUNS_SEARCHED)).all()
        recent_tries = connection.execute(earlier.where(~IS_HISTORY).limit(_TRIES_SEARCHED)).all()
        for run in sorted([*recent_runs, *recent_tries], key=lambda run: run.started, reverse=True):
            newest_first = answers.where(trials.c.run == run.key).order_by(trials.c.number.desc())
            for target, case, number in connection.execute(newest_first):
                key = TargetCase(target, case)
                if key in missing:
                    missing.remove(key)
                    found[key] = TrialAddress(run.id, number)
            if not missing:
                break
    return found
