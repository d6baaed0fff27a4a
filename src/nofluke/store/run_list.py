"""The queries behind the list of runs in `nofluke view`. None of them reads a run's plan or its outputs."""

from typing import NamedTuple

from sqlalchemy import func, select

from nofluke.store.database import Database
from nofluke.store.tables import IS_HISTORY, endings, key_of, runs, summaries, trials


class ListedRun(NamedTuple):
    id: str
    suite: str
    started: str
    recheck_of: str | None
    decision: str | None  # when it last stopped. A recheck has none, nor has a run that never stopped
    stored_trials: int  # with reruns, and with those that were tried again
    ending: int  # as `newest_ending` gives it


def list_runs(database: Database, skip: int, most: int) -> list[ListedRun]:
    """Some of the runs, newest first."""
    decision = (
        select(summaries.c.decision)
        .where(summaries.c.run == runs.c.key)
        .order_by(summaries.c.key.desc())
        .limit(1)
    )
    query = select(
        runs.c.id,
        runs.c.suite,
        runs.c.started,
        runs.c.recheck_of,
        decision.scalar_subquery(),
        select(func.count()).select_from(trials).where(trials.c.run == runs.c.key).scalar_subquery(),
        select(func.max(endings.c.key)).where(endings.c.run == runs.c.key).scalar_subquery(),
    )
    page = query.where(IS_HISTORY).order_by(runs.c.started.desc()).offset(skip).limit(most)
    with database.transaction() as connection:
        return [ListedRun(*row) for row in connection.execute(page)]


def newest_ending(database: Database, run_id: str) -> int:
    """A number that changes whenever the run starts again or stops."""
    with database.transaction() as connection:
        query = select(func.max(endings.c.key)).where(endings.c.run == key_of(run_id))
        return int(connection.scalar(query) or 0)


def costs_by_target(database: Database, run_id: str) -> dict[str, float | None]:
    """What each target's trials cost, as its report counts that: the last trial in each slot."""
    slot = (trials.c.target, trials.c.case_id, trials.c.repeat, trials.c.attempt, trials.c.rerun)
    of_run = trials.c.run == key_of(run_id)
    last_in_slot = select(func.max(trials.c.number)).where(of_run).group_by(*slot)
    query = select(trials.c.target, func.sum(trials.c.cost)).where(of_run, trials.c.number.in_(last_in_slot))
    with database.transaction() as connection:
        return dict(connection.execute(query.group_by(trials.c.target)).all())
