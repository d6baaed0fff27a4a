"""Finds the runs that were made on one commit.

Two commits count as one if they hold the same files, which git shows by giving them the same *tree*. GitHub
makes a pull request's merge commit again under a new id, and an empty commit changes nothing that is tested.
"""

from collections.abc import Iterator, Mapping

from sqlalchemy import or_, select

from nofluke.core.run import Purpose, Run
from nofluke.store.store import Store
from nofluke.store.tables import IS_HISTORY, runs

_COMMIT_KEYS = ("commit", "tree")  # of `Run.origin`. Runs of the first releases have no tree


def _is_same_commit(origin: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """Whether two runs' origins name one commit, or both name none."""
    has_same_files = "tree" in origin and origin["tree"] == other.get("tree")
    return has_same_files or origin.get("commit") == other.get("commit")


def decision_runs_on_commit(store: Store, suite: str, origin: Mapping[str, str]) -> Iterator[Run]:
    """The suite's runs from `nofluke run` on the commit that `origin` names, newest first.

    Where it names none, as outside a repository, these are the runs that have none either.
    """
    hashes = [origin[key] for key in _COMMIT_KEYS if key in origin]
    query = select(runs.c.id).where(runs.c.suite == suite, IS_HISTORY).order_by(runs.c.started.desc())
    if hashes:  # a plan holds every case, so only those that mention the commit are decoded
        query = query.where(or_(*(runs.c.plan.contains(value) for value in hashes)))
    with store.database.transaction() as connection:
        run_ids = list(connection.scalars(query))
    for run in map(store.run, run_ids):
        if _is_same_commit(origin, run.origin) and run.purpose is Purpose.DECISION:
            yield run
