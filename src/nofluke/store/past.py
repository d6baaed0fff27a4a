"""What the store knows across runs: summaries, looks at held-back cases, and pruning."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import func, select

from nofluke.core.run import Looks, Run
from nofluke.core.snapshot import Summary
from nofluke.store import codec
from nofluke.store.database import Database
from nofluke.store.tables import endings, key_of, looks, results, runs, summaries, trials


class Past:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_summaries(self, run: Run, found: Sequence[Summary]) -> None:
        with self._database.transaction() as connection:
            for summary in found:
                connection.execute(
                    summaries.insert().values(run=key_of(run.id), **codec.summary_row(summary))
                )

    def summaries(
        self, most: int, suite: str | None = None, *, noise: bool | None = None, **equal: object
    ) -> Iterator[Summary]:
        """Newest first, for each target of each run that made its own calls. `equal` filters on columns."""
        newest = select(func.max(summaries.c.key)).group_by(summaries.c.run, summaries.c.target)
        query = (
            select(summaries.c.key).join(runs).where(summaries.c.key.in_(newest), runs.c.recheck_of.is_(None))
        )
        query = query.where(*(summaries.c[column] == value for column, value in equal.items()))
        query = query if suite is None else query.where(runs.c.suite == suite)
        query = query if noise is None else query.where(summaries.c.noise_batch.is_not(None) == noise)
        with self._database.transaction() as connection:
            keys = list(
                connection.scalars(query.order_by(runs.c.started.desc(), summaries.c.key.desc()).limit(most))
            )
        for key in keys:  # one at a time, since each grows with the suite
            with self._database.transaction() as connection:
                row = connection.execute(select(summaries).where(summaries.c.key == key)).mappings().one()
            yield codec.summary_of(row)

    def add_look(self, run: Run, *, revealed: bool) -> None:
        made = datetime.now(UTC).isoformat()
        with self._database.transaction() as connection:
            connection.execute(looks.insert().values(run=key_of(run.id), revealed=revealed, made=made))

    def looks(self, suite: str) -> Looks:
        with self._database.transaction() as connection:
            found = list(connection.scalars(select(looks.c.revealed).join(runs).where(runs.c.suite == suite)))
        return Looks(runs=found.count(False), reveals=found.count(True))

    def is_pruned(self, run_id: str) -> bool:
        query = select(trials.c.body.is_(None)).where(trials.c.run == key_of(run_id)).limit(1)
        with self._database.transaction() as connection:
            return bool(connection.scalar(query))

    def prune(self, run_ids: Sequence[str]) -> None:
        """The one exception to only adding rows: outputs and reasons go, and every count stays."""
        with self._database.transaction() as connection:
            for key in map(key_of, run_ids):
                connection.execute(trials.update().where(trials.c.run == key).values(body=None))
                connection.execute(results.update().where(results.c.run == key).values(reason=""))
                connection.execute(endings.update().where(endings.c.run == key).values(resumable=False))
        with self._database.transaction() as connection:
            connection.exec_driver_sql("VACUUM")
