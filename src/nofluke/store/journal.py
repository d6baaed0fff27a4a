"""The one writer of a run's evidence. It commits in batches, from a thread of its own."""

import asyncio
import dataclasses
import json
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Table, and_, func, select

from nofluke.core.errors import RunStopped
from nofluke.core.judge import Spent
from nofluke.core.run import Observation, Run, Said
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Outcome, Result, Trial
from nofluke.core.units import listed
from nofluke.core.values import shorten, storable
from nofluke.store import codec, tables
from nofluke.store.database import Database
from nofluke.store.unsaved import set_aside

_EVERY = 0.05  # seconds between commits
_OVERDUE = 0.1  # new calls wait once unsaved evidence is this old, which bounds what a crash loses
_MOST_UNSAVED = 8 << 20
_LONGEST_REASON = 4000


class SqlJournal:
    def __init__(self, database: Database, key: int, run: Run, secrets: Secrets) -> None:
        self._database, self._key, self._secrets = database, key, secrets
        self._run_id, self._source = run.id, run.recheck_of
        self._fingerprints = {target.name: target.fingerprint for target in run.targets}
        self._held_back = {case.id: case.label for case in run.cases if case.holdout}
        self._blocking = {
            case.id: {check.name: check for check in case.blocking_checks} for case in run.cases
        }
        with database.transaction() as connection:
            last = select(func.max(tables.trials.c.number)).where(tables.trials.c.run == key)
            self._number: int = connection.scalar(last) or 0
        # Each entry is saved whole or not at all.
        self._last_saved = self._number
        self._unsaved: deque[list[tuple[Table, dict[str, Any]]]] = deque()
        self._unsaved_size = 0
        self._saved_at = self._yielded_at = time.monotonic()
        self._outcomes: dict[Any, Mapping[str, Outcome]] = {}
        self._fault: RunStopped | None = None
        self._saving = threading.Lock()
        self._catching_up = asyncio.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._save_steadily, daemon=True, name="nofluke-store")
        self._thread.start()

    def add_trial(self, trial: Trial) -> Observation:
        self._number += 1
        row = {"run": self._key, "number": self._number, **codec.trial_row(trial, self._secrets)}
        self._unsaved.append([(tables.trials, row)])
        self._unsaved_size += len(row["body"])
        return codec.observation_of(row)

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation:
        slot, rows = observation.slot, []
        outcomes, scores = dict(observation.outcomes), dict(observation.scores)
        said = observation.said
        for name, result in results.items():
            reason = result.reason and storable(
                shorten(self._secrets.hide(str(result.reason)), _LONGEST_REASON)
            )
            row: dict[str, Any] = {"run": self._key, "reason": reason or ""}
            outcomes[name] = result.outcome
            if result.score is not None:
                scores[name] = float(result.score)
            verdict = {"check_name": name, "outcome": result.outcome.value, "score": scores.get(name)}
            code = result.code and storable(self._secrets.hide(str(result.code)))
            turn = result.turn if isinstance(result.turn, int) else None
            rows.append(
                (
                    tables.results,
                    {**row, "trial": observation.number, **verdict, "code": code or "", "turn": turn},
                )
            )
            if ruling := result.ruling:
                said = {**(said or {}), name: Said(Outcome(ruling.verdict), ruling.labelled_by is not None)}
                place = {"run": self._key, "trial": observation.number, "check_name": name}
                rows.append((tables.rulings, {**place, **codec.ruling_row(ruling)}))
                row["reason"] = dataclasses.replace(result, reason=reason).explained
            if result.outcome is Outcome.FAIL and (check := self._blocking[slot.case].get(name)):
                row.update(target=slot.target, target_fingerprint=self._fingerprints[slot.target])
                row.update(case_id=slot.case, check_record=json.dumps(check))
                if slot.case in self._held_back:  # later reports quote this row
                    row.update(case_id=self._held_back[slot.case], reason="a held-back case")
                rows.append((tables.blocker_failures, row))
        self._unsaved.append(rows)
        shared = self._outcomes.setdefault(tuple(outcomes.items()), outcomes)
        return observation._replace(outcomes=shared, scores=scores or codec.NOTHING, said=said)

    def earlier_verdict(self, number: int, judge: str, item: str) -> Result | None:
        if self._source is None:
            return None
        rulings, results, runs = tables.rulings, tables.results, tables.runs
        same_check = [results.c[name] == rulings.c[name] for name in ("run", "trial", "check_name")]
        query = (
            select(rulings, results.c.reason, results.c.code, results.c.turn)
            .select_from(rulings.join(runs).join(results, and_(*same_check)))
            .where(rulings.c.item == item, rulings.c.judge == judge, rulings.c.trial == number)
            .where(
                rulings.c.verdict != Outcome.ERROR,
                func.coalesce(runs.c.recheck_of, runs.c.id) == self._source,
            )
            .order_by(rulings.c.key, results.c.key.desc())
        )
        with self._database.transaction() as connection:
            row = connection.execute(query.limit(1)).mappings().first()
        if row is None:
            return None
        ruling = dataclasses.replace(codec.ruling_of(row), labelled_by=None, spent=Spent())
        return Result(
            Outcome(ruling.verdict), row["reason"], ruling=ruling, code=row["code"], turn=row["turn"]
        )

    def trial(self, number: int) -> Trial:
        if number > self._last_saved:
            self._last_saved = self._number
            self._save()
        if self._fault:
            raise self._fault
        query = select(tables.trials).where(
            tables.trials.c.run == self._key, tables.trials.c.number == number
        )
        with self._database.transaction() as connection:
            return codec.trial_of(connection.execute(query).mappings().one(), self._secrets)

    async def keep_up(self) -> None:
        if (now := time.monotonic()) - self._yielded_at > _EVERY / 10:
            self._yielded_at = now
            await asyncio.sleep(0)  # lets a signal in where the target never waits
        if self._is_behind():
            async with self._catching_up:
                if self._is_behind():
                    await asyncio.to_thread(self._save)
        if self._fault:
            raise self._fault

    def close(self) -> None:
        """Saves what is left. Raises RunStopped if it cannot."""
        self._closing.set()
        self._thread.join()
        self._fault = None
        self._save()
        if self._fault:
            raise RunStopped(f"{self._fault} {self._set_aside()}".rstrip())

    def _set_aside(self) -> str:
        rows = [pair for entry in self._unsaved for pair in entry]
        failed = [row["case_id"] for table, row in rows if table is tables.blocker_failures]
        warning = f"A blocker failed on {listed(failed)}. " * bool(failed)
        if set_aside(self._database, self._run_id, rows):
            return f"{warning}The last trials wait in a file, and the next run from here stores them."
        return f"{warning}The last trials could not be kept."

    def _is_behind(self) -> bool:
        return self._unsaved_size > _MOST_UNSAVED or time.monotonic() - self._saved_at > _OVERDUE

    def _save_steadily(self) -> None:
        while not self._closing.wait(_EVERY):
            self._save()

    def _save(self) -> None:
        with self._saving:
            if self._fault:
                return
            taken_at, self._unsaved_size = time.monotonic(), 0
            entries = [self._unsaved.popleft() for _ in range(len(self._unsaved))]
            batches: dict[Table, list[dict[str, Any]]] = {}
            for table, row in (pair for entry in entries for pair in entry):
                batches.setdefault(table, []).append(row)
            try:
                if batches:
                    with self._database.transaction() as connection:
                        for table, rows in batches.items():
                            self._database.insert_many(connection, table, rows)
            except RunStopped as fault:
                self._unsaved.extendleft(reversed(entries))
                self._fault = fault
            self._saved_at = taken_at
