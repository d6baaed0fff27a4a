"""Failures of blockers, which outlive their runs, and their dismissals.

A failure is kept under the fingerprint of its target, so that every later run of the same code finds it.
Whether it still stands against that run is for the engine to decide.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import and_, select

from nofluke.core.run import Run
from nofluke.core.run_end import BlockerFailure
from nofluke.core.values import storable
from nofluke.readers.named_files import named_reason
from nofluke.store import codec
from nofluke.store.database import Database
from nofluke.store.tables import blocker_failures, dismissals, rulings, runs, trials

_ITEMS_AT_ONCE = 500  # each is a parameter, and a statement can take only so many


class Failures:
    """The blocker failures of a store, reached as `store.failures`. A run's own are added by its journal."""

    def __init__(self, database: Database, read_run: Callable[[str], Run]) -> None:
        self._database = database
        self._read_run = read_run

    def against(self, target_fingerprints: Iterable[str]) -> list[BlockerFailure]:
        """Every failure of targets with these fingerprints, oldest first, dismissed ones too."""
        query = (
            select(blocker_failures, runs.c.id, dismissals.c.person, dismissals.c.reason.label("because"))
            .select_from(blocker_failures.join(runs).outerjoin(dismissals))
            .where(blocker_failures.c.target_fingerprint.in_(list(target_fingerprints)))
            .order_by(blocker_failures.c.key)
        )
        with self._database.transaction() as connection:
            return [
                BlockerFailure(
                    id=row.key,
                    run=row.id,
                    target=row.target,
                    target_fingerprint=row.target_fingerprint,
                    case=row.case_id,
                    check=codec.check_record_of(row.check_record),
                    reason=named_reason(row.reason),  # an earlier release kept base64
                    dismissed_by=row.person,
                    dismissed_because=row.because,
                )
                for row in connection.execute(query)
            ]

    def dismiss(self, failures: Iterable[BlockerFailure], person: str, reason: str) -> None:
        """Records that a person set these failures aside. The failures themselves stay."""
        dismissal = {
            "person": storable(person),
            "reason": storable(reason),
            "made": datetime.now(UTC).isoformat(),
        }
        rows = [{"failure": failure.id, **dismissal} for failure in failures]
        with self._database.transaction() as connection:
            connection.execute(dismissals.insert(), rows)

    def add_copy(self, failure: BlockerFailure, target_fingerprint: str, reason: str) -> None:
        """Makes a failure count against another fingerprint, unless that failed the same in the same run."""
        with self._database.transaction() as connection:
            identity = {
                "run": connection.scalar(select(runs.c.key).where(runs.c.id == failure.run)),
                "target_fingerprint": target_fingerprint,
                "case_id": failure.case,
                "check_record": codec.check_record_text(failure.check),
            }
            existing = connection.scalar(select(blocker_failures.c.key).filter_by(**identity).limit(1))
            if existing is None:
                row = {**identity, "target": failure.target, "reason": storable(reason)}
                connection.execute(blocker_failures.insert(), row)

    def add_labelled(self, raters_by_item: Mapping[str, str]) -> None:
        """Adds a failure for each judged blocker whose output people labelled FAIL after its run.

        `raters_by_item` holds the failed items, each with who labelled it. Adding one twice changes nothing.
        """
        same_trial = and_(trials.c.run == rulings.c.run, trials.c.number == rulings.c.trial)
        query = (
            select(
                runs.c.id.label("run_id"),
                rulings.c.run.label("run_key"),
                rulings.c.item,
                rulings.c.check_name,
                trials.c.target,
                trials.c.case_id,
            )
            .select_from(rulings.join(runs).join(trials, same_trial))
            .where(rulings.c.labelled_by.is_(None))  # a run that knew the label has counted it already
            .distinct()
        )
        items = list(raters_by_item)
        read_run = functools.cache(self._read_run)
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            batch = items[start : start + _ITEMS_AT_ONCE]
            with self._database.transaction() as connection:
                judged = connection.execute(query.where(rulings.c.item.in_(batch))).all()
            for ruling in judged:
                reason = f"labelled FAIL by {raters_by_item[ruling.item]}"
                self._add_if_blocker(read_run(ruling.run_id), ruling, reason)

    def _add_if_blocker(self, run: Run, ruling: Any, reason: str) -> None:
        case = next(case for case in run.cases if case.id == ruling.case_id)
        name = run.derived_targets.get(ruling.target, ruling.target)
        target = next(target for target in run.targets if target.name == name)
        check = next((check for check in case.blocking_checks if check.name == ruling.check_name), None)
        if check is None:
            return
        identity = {
            "run": ruling.run_key,
            "target": target.name,
            "case_id": case.label,
            "check_record": codec.check_record_text(check),
        }
        with self._database.transaction() as connection:
            existing = connection.scalar(select(blocker_failures.c.key).filter_by(**identity).limit(1))
            if existing is None:
                row = {**identity, "target_fingerprint": target.fingerprint, "reason": storable(reason)}
                connection.execute(blocker_failures.insert(), row)
