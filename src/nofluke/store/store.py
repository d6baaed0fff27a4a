"""Reads and writes runs."""

import base64
import contextlib
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

from sqlalchemy import Connection, Table, func, literal, select

from nofluke.core.errors import SuiteError
from nofluke.core.judge import Spent
from nofluke.core.run import Ledger, Observation, Run, RunEnd, Said
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Outcome, Result, Slot, Trial
from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.store import codec
from nofluke.store.database import Database, NoRuns, Opening
from nofluke.store.failures import Failures
from nofluke.store.journal import SqlJournal
from nofluke.store.location import Location
from nofluke.store.older_rows import current_result_row
from nofluke.store.past import Past
from nofluke.store.postgres import PostgresDatabase
from nofluke.store.rollouts import Rollouts
from nofluke.store.sqlite import SqliteDatabase
from nofluke.store.tables import (
    endings,
    key_of,
    results,
    rulings,
    runs,
    summaries,
    trials,
)
from nofluke.store.unsaved import recover

_AT_ONCE = 500


class Store:
    def __init__(self, location: Location, opening: Opening = "existing") -> None:
        self._name = location.name
        self.database = _database(location, opening)
        try:
            self.database.open(opening)
            if opening == "create":
                recover(self.database)
        except BaseException:
            self.database.close()
            raise
        self.past = Past(self.database)
        self.failures = Failures(self.database, self.run)
        self.rollouts = Rollouts(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @contextlib.contextmanager
    def working_on(self, run: Run) -> Iterator[None]:
        """Keeps every other process from resuming it."""
        with self.database.lock(run.id) as is_ours:
            if not is_ours:
                raise SuiteError(
                    f"run {run.id} is still going in another process. Let it finish, or leave out --resume"
                )
            yield

    def add_run(
        self, run: Run, end: RunEnd, secrets: Secrets, copied: Collection[int], *, resumable: bool
    ) -> None:
        """`copied` numbers the trials that a recheck takes over from its source."""
        self.database.require_current_schema()
        row = {
            "id": run.id,
            "suite": run.suite,
            "started": run.started,
            "recheck_of": run.recheck_of,
            "plan": codec.run_text(run, secrets),
        }
        with self.database.transaction() as connection:
            key = connection.execute(runs.insert().returning(runs.c.key), row).scalar_one()
            _add_ending(connection, run.id, end, resumable=resumable)
            numbers, columns = sorted(copied), [column for column in trials.c if column.name != "run"]
            for start in range(0, len(numbers), _AT_ONCE):
                source = select(literal(key), *columns).where(
                    trials.c.run == key_of(run.recheck_of or ""),
                    trials.c.number.in_(numbers[start : start + _AT_ONCE]),
                )
                connection.execute(trials.insert().from_select([trials.c.run, *columns], source))

    def end_run(self, run: Run, end: RunEnd, *, resumable: bool) -> None:
        with self.database.transaction() as connection:
            _add_ending(connection, run.id, end, resumable=resumable)

    def journal(self, run: Run, secrets: Secrets) -> SqlJournal:
        with self.database.transaction() as connection:
            key = connection.execute(select(key_of(run.id))).scalar_one()
        return SqlJournal(self.database, key, run, secrets)

    def run_ids(
        self, part: str = "", suite: str | None = None, *, rechecks: bool = True, noise: bool = True
    ) -> list[str]:
        """Newest first, those that begin or end with `part`. Without rechecks, noise runs go too."""
        query = select(runs.c.id).order_by(runs.c.started.desc(), runs.c.key)
        query = query if suite is None else query.where(runs.c.suite == suite)
        query = query if rechecks else query.where(runs.c.recheck_of.is_(None))
        if not rechecks or not noise:
            query = query.where(
                runs.c.key.not_in(select(summaries.c.run).where(summaries.c.noise_batch.is_not(None)))
            )
        with self.database.transaction() as connection:
            return [
                found for found in connection.scalars(query) if found.startswith(part) or found.endswith(part)
            ]

    def run(self, name: str | None = None, suite: str | None = None, *, rechecks: bool = True) -> Run:
        """The run whose id begins or ends with `name`, or else the latest or previous one."""
        back = {None: 0, "latest": 0, "previous": 1}.get(name)
        name = name if back is None else None
        ordinary = self.run_ids(suite=suite, rechecks=rechecks, noise=False)
        found = self.run_ids(name) if name else (ordinary or self.run_ids(suite=suite) * rechecks)[back:]
        if back and ordinary and not found:
            raise SuiteError(f"there is no previous run in {self._name}, only the latest")
        if name and len(found) != 1:
            problem = "several runs match" if found else "there is no run"
            latest = ", ".join((found or self.run_ids())[:3]) or "none"
            raise SuiteError(f'{problem} "{name}" in {self._name}. The latest: {latest}')
        if not found:
            raise SuiteError(
                f"there is no run of {suite or 'any suite'} in {self._name}. Start with `nofluke run`"
            )
        with self.database.transaction() as connection:
            return codec.run_of(
                connection.execute(select(runs.c.plan).where(runs.c.id == found[0])).scalar_one()
            )

    def suites(self) -> list[str]:
        with self.database.transaction() as connection:
            return list(connection.scalars(select(runs.c.suite).distinct()))

    def latest_unfinished(self, suite: str) -> Run | None:
        newest = select(func.max(endings.c.key)).group_by(endings.c.run)
        query = (
            select(runs.c.plan)
            .join(endings)
            .where(runs.c.suite == suite, endings.c.key.in_(newest), endings.c.resumable)
            .order_by(runs.c.started.desc())
        )
        with self.database.transaction() as connection:
            plan = connection.scalar(query.limit(1))
        return codec.run_of(plan) if plan else None

    def end_of(self, run: Run) -> RunEnd:
        return self.end_of_id(run.id)

    def end_of_id(self, run_id: str) -> RunEnd:
        query = select(endings.c.body).where(endings.c.run == key_of(run_id)).order_by(endings.c.key.desc())
        with self.database.transaction() as connection:
            return codec.end_of(connection.execute(query.limit(1)).scalar_one())

    def ledger(self, run: Run) -> Ledger:
        live = {target.name for target in run.targets if target.live and run.recheck_of is None}
        observations: dict[Slot, Observation] = {}
        started, calls, cost = 0, 0, 0.0
        with self.database.transaction() as connection:
            outcomes, scores = _verdicts(connection, run)
            said, judged, judging, models = _rulings(connection, run)
            query = select(*(column for column in trials.c if column.name != "body"))
            rows = connection.execute(query.where(trials.c.run == key_of(run.id)).order_by(trials.c.number))
            names = list(rows.keys())
            for row in (dict(zip(names, values, strict=True)) for values in rows):
                number, row["model"] = row["number"], row["model"] and sys.intern(row["model"])
                found = codec.observation_of(
                    row, outcomes.pop(number, codec.NOTHING), scores.pop(number, codec.NOTHING)
                )
                observations[found.slot] = found._replace(said=said[number]) if number in said else found
                if found.is_withdrawn:
                    if found.slot.rerun or found.slot.attempt > 1:  # a resume may not need it again
                        del observations[found.slot]
                    continue
                started += run.recheck_of is None
                if found.slot.target in live:
                    calls, cost = calls + 1, cost + (found.cost or 0) + (row["user_cost"] or 0)
                else:
                    calls += number in judged
        return Ledger(observations, started, calls, cost + judging.cost, judging, frozenset(models))

    def evidence(self, run: Run, number: int) -> tuple[Trial, dict[str, Result]]:
        """One trial in full, with its results."""
        return self.evidence_of(run.id, [number])[number]

    def evidence_of(self, run_id: str, numbers: Sequence[int]) -> dict[int, tuple[Trial, dict[str, Result]]]:
        def rows(table: Table, number: Any) -> Any:
            query = select(*self.database.columns_of(table))
            query = query.where(table.c.run == key_of(run_id), number.in_(numbers))
            return connection.execute(query.order_by(*table.primary_key)).mappings()

        with self.database.transaction() as connection:
            found = {
                row["number"]: (codec.trial_of(row), dict[str, Result]())
                for row in rows(trials, trials.c.number)
            }
            how = {
                (row["trial"], row["check_name"]): codec.ruling_of(row)
                for row in rows(rulings, rulings.c.trial)
            }
            for row in map(current_result_row, rows(results, results.c.trial)):
                number, name = row["trial"], row["check_name"]
                found[number][1][name] = Result(
                    Outcome(row["outcome"]),
                    row["reason"],
                    row["score"],
                    how.get((number, name)),
                    code=row["code"],
                    turn=row["turn"],
                )
        return found

    def screenshot_file(self, image: str) -> str | None:
        """A copy that can be opened. The store keeps the original."""
        try:
            path = self.database.location.folder() / "screenshots" / f"{fingerprint(image)}.png"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(base64.b64decode(image))
        except (OSError, ValueError):
            return None
        return shown(path.absolute())


def _database(location: Location, opening: Opening) -> Database:
    return PostgresDatabase(location) if location.url else SqliteDatabase(location, opening)


@contextlib.contextmanager
def store_if_any(location: Location, opening: Opening = "existing") -> Iterator[Store | None]:
    try:
        store = Store(location, opening)
    except NoRuns:
        store = None
    with store or contextlib.nullcontext():
        yield store


def _add_ending(connection: Connection, run_id: str, end: RunEnd, *, resumable: bool) -> None:
    connection.execute(
        endings.insert().values(run=key_of(run_id), resumable=resumable, body=codec.end_text(end))
    )


def _verdicts(connection: Connection, run: Run) -> tuple[dict[int, Mapping[str, Outcome]], dict[int, Any]]:
    """Outcomes and scores by trial. Trials with the same outcomes share one mapping."""
    outcomes: dict[int, Mapping[str, Outcome]] = {}
    scores: dict[int, dict[str, float]] = {}
    extended: dict[tuple[int, str, str], Mapping[str, Outcome]] = {}
    query = select(results.c.trial, results.c.check_name, results.c.outcome, results.c.score)
    for trial, name, outcome, score in connection.execute(
        query.where(results.c.run == key_of(run.id)).order_by(results.c.trial, results.c.key)
    ):
        so_far = outcomes.get(trial, codec.NOTHING)
        step = (id(so_far), name, outcome)
        if step not in extended:
            extended[step] = {**so_far, name: Outcome(outcome)}
        outcomes[trial] = extended[step]
        if score is not None:
            scores.setdefault(trial, {})[name] = score
    return outcomes, scores


def _rulings(
    connection: Connection, run: Run
) -> tuple[dict[int, dict[str, Said]], set[int], Spent, set[str]]:
    """Verdicts by trial, the trials that a judge was asked about, what that took, and who answered."""
    said: dict[int, dict[str, Said]] = {}
    asked, spent, models = set[int](), Spent(), set[str]()
    query = select(rulings).where(rulings.c.run == key_of(run.id)).order_by(rulings.c.key)
    for row in connection.execute(query) if run.judges else ():
        said.setdefault(row.trial, {})[sys.intern(row.check_name)] = Said(
            Outcome(row.verdict), row.labelled_by is not None
        )
        models.update(filter(None, row.models.split(",")))
        if row.calls:
            asked.add(row.trial)
            spent = spent.plus((row.calls, row.input_tokens, row.output_tokens, row.cost))
    return said, asked, spent, models
