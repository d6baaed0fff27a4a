"""What canaries saw: their counts, the requests that failed, and the rollbacks that they fired.

All of it is kept as JSON whose shape belongs to `features/canary`. The store reads only the keys named here.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from nofluke.core.trial import Trial
from nofluke.store.codec import trial_of
from nofluke.store.database import Database
from nofluke.store.tables import requests, rollbacks, rollouts


class StoredRollout(NamedTuple):
    """A rollout as it was last saved."""

    rollout: dict[str, Any]  # as `nofluke canary --json` gives it
    place: dict[str, Any]  # how far its log has been read


def trial_of_failure(failure: Mapping[str, Any]) -> Trial | None:
    """The trial of one of `Rollouts.failures`, or None if it was stored without one."""
    return trial_of(failure["trial"]) if failure.get("trial") else None


class Rollouts:
    """The canaries' part of a store, reached as `store.rollouts`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(
        self, rollout: Mapping[str, Any], place: Mapping[str, Any], failures: Sequence[Any], *, afresh: bool
    ) -> None:
        """Replaces a rollout and adds its newly failed requests. `afresh` drops its earlier ones.

        It is one transaction, so that counts, failures and the `place` in the log agree after a restart.
        """
        row = {
            "id": rollout["id"],
            "suite": rollout["suite"],
            "updated": datetime.now(UTC).isoformat(),
            "body": json.dumps({"rollout": rollout, "place": place}),
        }
        failure_rows = [{"rollout": rollout["id"], "body": json.dumps(failure)} for failure in failures]
        with self._database.transaction() as connection:
            connection.execute(rollouts.delete().where(rollouts.c.id == rollout["id"]))
            connection.execute(rollouts.insert(), row)
            if afresh:
                connection.execute(requests.delete().where(requests.c.rollout == rollout["id"]))
            if failure_rows:
                connection.execute(requests.insert(), failure_rows)

    def latest(self, suite: str | None = None, most: int = 50) -> list[StoredRollout]:
        """The rollouts of one suite or of all, the most recently saved first."""
        query = select(rollouts.c.body).order_by(rollouts.c.updated.desc()).limit(most)
        if suite is not None:
            query = query.filter_by(suite=suite)
        with self._database.transaction() as connection:
            bodies = [json.loads(body) for body in connection.scalars(query)]
        return [StoredRollout(body["rollout"], body["place"]) for body in bodies]

    def failures(self, rollout: str, most: int | None = None) -> Iterator[dict[str, Any]]:
        """The failed requests of the rollout with this id, oldest first."""
        query = select(requests.c.body).filter_by(rollout=rollout).order_by(requests.c.key).limit(most)
        with self._database.transaction() as connection:
            yield from map(json.loads, connection.scalars(query))

    def rollback(self, suite: str, candidate: str) -> dict[str, Any] | None:
        """The record of a candidate's rollback, or None if none has been claimed."""
        with self._database.transaction() as connection:
            body = connection.scalar(select(rollbacks.c.body).filter_by(suite=suite, candidate=candidate))
        return json.loads(body) if body else None

    def rolled_back_since(self, moment: str) -> list[str]:
        """The candidates of any suite that were rolled back after a moment, given in ISO 8601 and UTC."""
        with self._database.transaction() as connection:
            return [
                row.candidate
                for row in connection.execute(select(rollbacks))
                if json.loads(row.body)["made"] > moment
            ]

    def claim_rollback(self, suite: str, candidate: str, about: Mapping[str, Any]) -> bool:
        """Takes the right to roll a candidate back. Of any number of processes, only one gets True."""
        with self._database.transaction() as connection:
            try:
                connection.execute(
                    rollbacks.insert().values(suite=suite, candidate=candidate, body=json.dumps(about))
                )
            except IntegrityError:  # the row is there already
                connection.rollback()
                return False
        return True

    def note_rollback(self, suite: str, candidate: str, about: Mapping[str, Any] | None) -> None:
        """Updates the record of a claimed rollback. None gives up the claim, so that it can fire again."""
        change = rollbacks.delete() if about is None else rollbacks.update().values(body=json.dumps(about))
        with self._database.transaction() as connection:
            connection.execute(change.filter_by(suite=suite, candidate=candidate))
