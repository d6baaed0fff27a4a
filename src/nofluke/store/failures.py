"""Failures of blockers, which outlive their runs, and their dismissals."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import and_, select

from nofluke.core.run import BlockerFailure, CheckRecord, Run
from nofluke.core.values import storable
from nofluke.store.database import Database
from nofluke.store.tables import blocker_failures, dismissals, rulings, runs, trials

_AT_ONCE = 500


class Failures:
    def __init__(self, database: Database, run_named: Callable[[str], Run]) -> None:
        self._database, self._run_named = database, run_named

    def against(self, target_fingerprints: Iterable[str]) -> list[BlockerFailure]:
        """Oldest first, dismissed ones too."""
        query = (
            select(blocker_failures, runs.c.id, dismissals.c.person, dismissals.c.reason.label("because"))
            .select_from(blocker_failures.join(runs).outerjoin(dismissals))
            .where(blocker_failures.c.target_fingerprint.in_(list(target_fingerprints)))
            .order_by(blocker_failures.c.key)
        )
        with self._database.transaction() as connection:
            return [
                BlockerFailure(
                    row.key,
                    row.id,
                    row.target,
                    row.target_fingerprint,
                    row.case_id,
                    CheckRecord(*json.loads(row.check_record)),
                    row.reason,
                    row.person,
                    row.because,
                )
                for row in connection.execute(query)
            ]

    def add_labelled(self, failed: Mapping[str, str]) -> None:
        """Blockers that people failed after their runs. `failed` holds the raters, by item."""
        same_trial = and_(trials.c.run == rulings.c.run, trials.c.number == rulings.c.trial)
        query = (
            select(
                runs.c.id,
                rulings.c.run,
                rulings.c.item,
                rulings.c.check_name,
                trials.c.target,
                trials.c.case_id,
            )
            .select_from(rulings.join(runs).join(trials, same_trial))
            .where(rulings.c.labelled_by.is_(None))
            .distinct()
        )
        items, run_of = list(failed), functools.cache(self._run_named)
        for start in range(0, len(items), _AT_ONCE):
            with self._database.transaction() as connection:
                found = connection.execute(
                    query.where(rulings.c.item.in_(items[start : start + _AT_ONCE]))
                ).all()
            for row in found:
                self._add_failure(run_of(row.id), row, f"labelled FAIL by {failed[row.item]}")

    def _add_failure(self, run: Run, row: Any, reason: str) -> None:
        case = next(case for case in run.cases if case.id == row.case_id)
        target = next(target for target in run.targets if target.name == row.target)
        for check in (check for check in case.blocking_checks if check.name == row.check_name):
            same = {
                "run": row.run,
                "target": target.name,
                "case_id": case.label,
                "check_record": json.dumps(check),
            }
            with self._database.transaction() as connection:
                if connection.scalar(select(blocker_failures.c.key).filter_by(**same).limit(1)) is None:
                    values = {**same, "target_fingerprint": target.fingerprint, "reason": storable(reason)}
                    connection.execute(blocker_failures.insert(), values)

    def dismiss(self, failures: Iterable[BlockerFailure], person: str, reason: str) -> None:
        record = {
            "person": storable(person),
            "reason": storable(reason),
            "made": datetime.now(UTC).isoformat(),
        }
        with self._database.transaction() as connection:
            connection.execute(
                dismissals.insert(), [{"failure": failure.id, **record} for failure in failures]
            )
