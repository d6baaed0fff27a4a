"""What canaries saw: their counts, the requests that failed, and the rollbacks that they fired."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from nofluke.store.database import Database
from nofluke.store.tables import requests, rollbacks, rollouts


class StoredRollout(NamedTuple):
    """A rollout as plain JSON. Its shape belongs to `features/canary`."""

    rollout: dict[str, Any]  # as `nofluke canary --json` gives it
    place: dict[str, Any]  # how far its log has been read


class Rollouts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(
        self, rollout: Mapping[str, Any], place: Mapping[str, Any], failures: Sequence[Any], *, afresh: bool
    ) -> None:
        """In one step, so that counts, failures and the `place` in the events agree after a restart."""
        body = json.dumps({"rollout": rollout, "place": place})
        row = {
            "id": rollout["id"],
            "suite": rollout["suite"],
            "updated": datetime.now(UTC).isoformat(),
            "body": body,
        }
        with self._database.transaction() as connection:
            connection.execute(rollouts.delete().where(rollouts.c.id == rollout["id"]))
            connection.execute(rollouts.insert(), row)
            if afresh:
                connection.execute(requests.delete().where(requests.c.rollout == rollout["id"]))
            if failures:
                connection.execute(
                    requests.insert(), [{"rollout": rollout["id"], "body": json.dumps(f)} for f in failures]
                )

    def latest(self, suite: str | None = None, most: int = 50) -> list[StoredRollout]:
        query = select(rollouts.c.body).order_by(rollouts.c.updated.desc()).limit(most)
        with self._database.transaction() as connection:
            bodies = list(
                map(json.loads, connection.scalars(query if suite is None else query.filter_by(suite=suite)))
            )
        return [StoredRollout(body["rollout"], body["place"]) for body in bodies]

    def failures(self, rollout: str, most: int | None = None) -> Iterator[dict[str, Any]]:
        query = select(requests.c.body).filter_by(rollout=rollout).order_by(requests.c.key).limit(most)
        with self._database.transaction() as connection:
            yield from map(json.loads, connection.scalars(query))

    def rollback(self, suite: str, candidate: str) -> dict[str, Any] | None:
        with self._database.transaction() as connection:
            body = connection.scalar(select(rollbacks.c.body).filter_by(suite=suite, candidate=candidate))
        return json.loads(body) if body else None

    def rolled_back_since(self, moment: str) -> list[str]:
        with self._database.transaction() as connection:
            return [
                row.candidate
                for row in connection.execute(select(rollbacks))
                if json.loads(row.body)["made"] > moment
            ]

    def claim_rollback(self, suite: str, candidate: str, about: Mapping[str, Any]) -> bool:
        """Only one caller ever gets True, whatever the number of processes."""
        with self._database.transaction() as connection:
            try:
                connection.execute(
                    rollbacks.insert().values(suite=suite, candidate=candidate, body=json.dumps(about))
                )
            except IntegrityError:
                connection.rollback()
                return False
        return True

    def note_rollback(self, suite: str, candidate: str, about: Mapping[str, Any] | None) -> None:
        """None gives up the claim."""
        change = rollbacks.delete() if about is None else rollbacks.update().values(body=json.dumps(about))
        with self._database.transaction() as connection:
            connection.execute(change.filter_by(suite=suite, candidate=candidate))
