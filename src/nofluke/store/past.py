"""What the store keeps of runs that are over: summaries, looks at held-back cases, sign-offs, and pruning."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import func, select

from nofluke.core.report import SignOff, Withdrawal
from nofluke.core.run import Purpose, Run
from nofluke.core.run_end import Looks
from nofluke.core.snapshot import Summary
from nofluke.store import codec, sign_off_rows
from nofluke.store.database import Database
from nofluke.store.endings import drop_quoted_outputs
from nofluke.store.files import Files
from nofluke.store.tables import (
    IS_HISTORY,
    endings,
    file_uses,
    key_of,
    looks,
    results,
    rulings,
    runs,
    summaries,
    trials,
)


class Past:
    """The part of a store that history is drawn from, reached as `store.past`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_summaries(self, run: Run, target_summaries: Sequence[Summary]) -> None:
        """Stores a summary for each target of a run that has stopped."""
        with self._database.transaction() as connection:
            for summary in target_summaries:
                connection.execute(
                    summaries.insert().values(run=key_of(run.id), **codec.summary_row(summary))
                )

    def summaries(
        self,
        most: int,
        suite: str | None = None,
        *,
        noise: bool | None = None,
        until: str | None = None,
        run_id: str | None = None,
        **column_values: object,
    ) -> Iterator[Summary]:
        """A summary for each target of each run, newest first. Rechecks made no calls, so they are left out.

        `noise` keeps only noise runs if true, and only runs made for a decision if false. `column_values`
        keeps the rows of the table `summaries` that have those values, such as `finished=True`. `until`
        leaves out the runs that started later, and `run_id` all runs but one.
        """
        # A run that was resumed has a summary for each time that it stopped.
        newest = select(func.max(summaries.c.key)).group_by(summaries.c.run, summaries.c.target)
        query = (
            select(summaries.c.key)
            .join(runs)
            .where(summaries.c.key.in_(newest), runs.c.recheck_of.is_(None))
            .where(*(summaries.c[column] == value for column, value in column_values.items()))
            .order_by(runs.c.started.desc(), summaries.c.key.desc())
            .limit(most)
        )
        if suite is not None:
            query = query.where(runs.c.suite == suite)
        if until is not None:
            query = query.where(runs.c.started <= until)
        if run_id is not None:
            query = query.where(runs.c.id == run_id)
        if noise is not None:
            query = query.where(summaries.c.noise_batch.is_not(None) == noise)
            query = query.where(summaries.c.decision != Purpose.BASELINE.value)
        with self._database.transaction() as connection:
            keys = list(connection.scalars(query))
        for key in keys:  # one at a time, since each grows with the suite
            with self._database.transaction() as connection:
                row = connection.execute(select(summaries).where(summaries.c.key == key)).mappings().one()
            yield codec.summary_of(row)

    def runs_that_may_have(self, fingerprint: str, suite: str) -> list[str]:
        """The ids of the runs that called this version of a target, newest first.

        A killed run has no summary to tell by, so all of the suite's killed runs are among them.
        """
        has_it = runs.c.key.in_(select(summaries.c.run).where(summaries.c.fingerprint == fingerprint))
        was_killed = runs.c.key.not_in(select(summaries.c.run)) & (runs.c.suite == suite)
        query = select(runs.c.id).where(runs.c.recheck_of.is_(None), IS_HISTORY, has_it | was_killed)
        with self._database.transaction() as connection:
            return list(connection.scalars(query.order_by(runs.c.started.desc())))

    def decisions(self, suite: str) -> dict[str, str]:
        """The latest decision of each of the suite's runs, by id. A run that was killed may have none."""
        query = select(runs.c.id, summaries.c.decision).join(runs).where(runs.c.suite == suite)
        with self._database.transaction() as connection:
            return {row.id: row.decision for row in connection.execute(query.order_by(summaries.c.key))}

    def add_look(self, run: Run, *, revealed: bool) -> None:
        """Notes that held-back cases were run or, with `revealed`, that their text was shown."""
        made = datetime.now(UTC).isoformat()
        with self._database.transaction() as connection:
            connection.execute(looks.insert().values(run=key_of(run.id), revealed=revealed, made=made))

    def looks(self, suite: str) -> Looks:
        """How often the suite's held-back cases have been run and revealed, over all of its runs."""
        query = select(looks.c.revealed).join(runs).where(runs.c.suite == suite)
        with self._database.transaction() as connection:
            revealed = list(connection.scalars(query))
        return Looks(runs=revealed.count(False), reveals=revealed.count(True))

    def add_sign_off(self, run_id: str, sign_off: SignOff) -> SignOff:
        """Stores a sign-off, unless it repeats that person's last one. Returns the one that is stored."""
        self._database.require_current_schema()
        with self._database.exclusive() as connection:
            stored = sign_off_rows.read(self._database, connection, [run_id]).get(run_id, [])
            own = [earlier for earlier in stored if earlier.person == sign_off.person]
            if own and dataclasses.replace(sign_off, made=own[-1].made) == own[-1]:
                return own[-1]
            sign_off_rows.add(connection, run_id, sign_off)
        return sign_off

    def withdraw_sign_off(self, run_id: str, position: int, withdrawal: Withdrawal) -> None:
        """Withdraws the run's sign-off at this position, unless that has been done."""
        self._database.require_current_schema()
        with self._database.exclusive() as connection:
            run_key = connection.scalar(select(key_of(run_id)))
            sign_off_rows.add_withdrawal(connection, run_key, position, withdrawal)

    def sign_offs(self, run_id: str) -> list[SignOff]:
        """A run's sign-offs, oldest first, with the withdrawn ones."""
        return self.sign_offs_by_run([run_id]).get(run_id, [])

    def sign_offs_by_run(self, run_ids: Iterable[str]) -> dict[str, list[SignOff]]:
        """The same for several runs, by id. A run that has none is left out."""
        with self._database.transaction() as connection:
            return sign_off_rows.read(self._database, connection, run_ids)

    def judged_as(self, items: Collection[str]) -> dict[str, str]:
        """A judge's latest verdict on each of these items (outputs that people label), where it gave one."""
        query = select(rulings.c.item, rulings.c.verdict).order_by(rulings.c.key)
        with self._database.transaction() as connection:
            return {item: verdict for item, verdict in connection.execute(query) if item in items}

    def is_pruned(self, run_id: str) -> bool:
        """Whether the run's outputs are gone. Pruning takes them all, so any one trial tells."""
        query = select(trials.c.body.is_(None)).where(trials.c.run == key_of(run_id)).limit(1)
        with self._database.transaction() as connection:
            return bool(connection.scalar(query))

    def prune(self, run_ids: Sequence[str]) -> None:
        """Drops these runs' outputs, reasons and files, and keeps every count. Nothing else changes rows."""
        emptied_result: dict[str, object] = {"reason": ""}
        for column in (results.c.turn, results.c.step):  # they point into a trial that will be gone
            if self._database.has_column(column):
                emptied_result[column.name] = None
        with self._database.transaction() as connection:
            for run_key in map(key_of, run_ids):
                connection.execute(trials.update().where(trials.c.run == run_key).values(body=None))
                connection.execute(results.update().where(results.c.run == run_key).values(emptied_result))
                connection.execute(endings.update().where(endings.c.run == run_key).values(resumable=False))
                drop_quoted_outputs(connection, run_key)
                if self._database.has_column(file_uses.c.run):
                    connection.execute(file_uses.delete().where(file_uses.c.run == run_key))
        Files(self._database).drop_unused()
        self._database.compact()
