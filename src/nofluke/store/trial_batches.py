"""Reads many of a run's trials in full, without their results and without holding them all in memory."""

from collections.abc import Iterator, Sequence

from sqlalchemy import bindparam, select

from nofluke.core.trial import Trial
from nofluke.store import codec
from nofluke.store.database import Database
from nofluke.store.tables import key_of, trials

_READ_AT_ONCE = 200  # PostgreSQL's client holds all the rows of one query


def trials_by_number(database: Database, run_id: str, numbers: Sequence[int]) -> Iterator[tuple[int, Trial]]:
    """Each of these trials after its number, in no set order. A pruned trial has captured nothing."""
    in_batch = trials.c.number.in_(bindparam("numbers", expanding=True))
    query = select(trials).where(trials.c.run == key_of(run_id), in_batch)
    in_order = sorted(numbers)  # neighbours are stored together
    with database.transaction() as connection:
        for start in range(0, len(in_order), _READ_AT_ONCE):
            rows = connection.execute(query, {"numbers": in_order[start : start + _READ_AT_ONCE]})
            names = list(rows.keys())
            for values in rows:
                row = dict(zip(names, values, strict=True))
                yield row["number"], codec.trial_of(row)
