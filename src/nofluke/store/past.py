"""What the store knows across runs: summaries, looks at held-back cases, and pruning."""

import dataclasses
import json
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import func, select

from nofluke.core.report import SignOff
from nofluke.core.run import Looks, Run
from nofluke.core.snapshot import Summary
from nofluke.core.values import storable
from nofluke.store import codec
from nofluke.store.database import Database
from nofluke.store.tables import endings, key_of, looks, results, rulings, runs, sign_offs, summaries, trials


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

    def add_sign_off(self, run_id: str, found: SignOff) -> None:
        with self._database.transaction() as connection:
            connection.execute(sign_offs.insert().values(run=key_of(run_id), **dataclasses.asdict(found)))

    def sign_offs(self, run_id: str) -> list[SignOff]:
        query = select(*(sign_offs.c[name] for name in SignOff.__slots__)).where(
            sign_offs.c.run == key_of(run_id)
        )
        with self._database.transaction() as connection:
            return [SignOff(*row) for row in connection.execute(query.order_by(sign_offs.c.key))]

    def listing(self, skip: int, most: int) -> list[dict[str, Any]]:
        """Runs, newest first, without reading their plans. One that has not ended has no decision."""
        decision = (
            select(summaries.c.decision).where(summaries.c.run == runs.c.key).order_by(summaries.c.key.desc())
        )
        size = select(func.count()).select_from(trials).where(trials.c.run == runs.c.key)
        query = select(
            *(runs.c[name] for name in ("id", "suite", "started", "recheck_of")),
            decision.limit(1).scalar_subquery().label("decision"),
            size.scalar_subquery().label("trials"),
        )
        with self._database.transaction() as connection:
            return list(
                map(
                    dict,
                    connection.execute(
                        query.order_by(runs.c.started.desc()).offset(skip).limit(most)
                    ).mappings(),
                )
            )

    def matching(self, run_id: str, text: str) -> set[int]:
        """The trials whose evidence or reasons hold the text."""
        spelled = json.dumps(text)[1:-1]
        bodies = select(trials.c.number).where(
            trials.c.run == key_of(run_id), trials.c.body.icontains(spelled, autoescape=True)
        )
        reasons = select(results.c.trial).where(
            results.c.run == key_of(run_id), results.c.reason.icontains(storable(text), autoescape=True)
        )
        with self._database.transaction() as connection:
            return set(connection.scalars(bodies.union(reasons)))

    def judged_as(self, items: Collection[str]) -> dict[str, str]:
        """The judge's latest verdict on each output that it has seen."""
        query = select(rulings.c.item, rulings.c.verdict).order_by(rulings.c.key)
        with self._database.transaction() as connection:
            return {item: verdict for item, verdict in connection.execute(query) if item in items}

    def is_pruned(self, run_id: str) -> bool:
        query = select(trials.c.body.is_(None)).where(trials.c.run == key_of(run_id)).limit(1)
        with self._database.transaction() as connection:
            return bool(connection.scalar(query))

    def prune(self, run_ids: Sequence[str]) -> None:
        """The one exception to only adding rows: outputs and reasons go, and every count stays."""
        emptied: dict[str, object] = {"reason": ""}
        if any(column.name == "turn" for column in self._database.columns_of(results)):
            emptied["turn"] = None
        with self._database.transaction() as connection:
            for key in map(key_of, run_ids):
                connection.execute(trials.update().where(trials.c.run == key).values(body=None))
                connection.execute(results.update().where(results.c.run == key).values(emptied))
                connection.execute(endings.update().where(endings.c.run == key).values(resumable=False))
        self._database.compact()
