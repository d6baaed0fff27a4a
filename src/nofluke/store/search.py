"""The queries behind the list of runs and the search box of `nofluke view`."""

import json
from typing import Any

from sqlalchemy import func, select

from nofluke.core.values import storable
from nofluke.store.database import Database
from nofluke.store.tables import IS_NOT_A_TRY, key_of, results, runs, summaries, trials


def list_runs(database: Database, skip: int, most: int) -> list[dict[str, Any]]:
    """One page of runs, newest first, without reading their plans. One that has not ended has no decision."""
    decision = (
        select(summaries.c.decision)
        .where(summaries.c.run == runs.c.key)
        .order_by(summaries.c.key.desc())
        .limit(1)
    )
    trial_count = select(func.count()).select_from(trials).where(trials.c.run == runs.c.key)
    query = select(
        runs.c.id,
        runs.c.suite,
        runs.c.started,
        runs.c.recheck_of,
        decision.scalar_subquery().label("decision"),
        trial_count.scalar_subquery().label("trials"),
    )
    page = query.where(IS_NOT_A_TRY).order_by(runs.c.started.desc()).offset(skip).limit(most)
    with database.transaction() as connection:
        return [dict(row) for row in connection.execute(page).mappings()]


def trials_containing(database: Database, run_id: str, text: str) -> set[int]:
    """The numbers of the run's trials whose evidence or reasons hold the text, whatever its case."""
    text_in_json = json.dumps(text)[1:-1]  # a body is JSON, so quotes and non-ASCII letters are escaped in it
    in_bodies = select(trials.c.number).where(
        trials.c.run == key_of(run_id), trials.c.body.icontains(text_in_json, autoescape=True)
    )
    in_reasons = select(results.c.trial).where(
        results.c.run == key_of(run_id), results.c.reason.icontains(storable(text), autoescape=True)
    )
    with database.transaction() as connection:
        return set(connection.scalars(in_bodies.union(in_reasons)))
