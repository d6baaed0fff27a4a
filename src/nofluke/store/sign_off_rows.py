"""The rows of sign-offs and of their withdrawals. Neither kind is ever changed or deleted.

Keys differ between stores, so a sign-off is known by its *position* among its run's, oldest first.
"""

import dataclasses
import itertools
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, select

from nofluke.core.report import SignOff, Withdrawal
from nofluke.store.database import Database
from nofluke.store.tables import key_of, runs, sign_offs, trials, withdrawals

_RUNS_AT_ONCE = 500  # each id is a parameter, and a statement can take only so many


def read(database: Database, connection: Connection, run_ids: Iterable[str]) -> dict[str, list[SignOff]]:
    """These runs' sign-offs, oldest first, by id. A run that has none is left out."""
    query = select(runs.c.id, *database.columns_of(sign_offs)).select_from(sign_offs.join(runs))
    remaining = iter(dict.fromkeys(run_ids))
    by_run: dict[str, list[SignOff]] = {}
    while batch := list(itertools.islice(remaining, _RUNS_AT_ONCE)):
        rows = connection.execute(query.where(runs.c.id.in_(batch)).order_by(sign_offs.c.key))
        for row in rows.mappings().all():
            sign_off = SignOff(
                person=row["person"],
                verdict=row["verdict"],
                reason=row["reason"],
                made=row["made"],
                decision=row.get("decision"),
                withdrawal=_withdrawal_of(database, connection, row["key"]),
                later_trials=_later_trials(connection, row["id"], row.get("stored_trials")),
            )
            by_run.setdefault(row["id"], []).append(sign_off)
    return by_run


def _later_trials(connection: Connection, run_id: str, when_signed: int | None) -> int:
    if when_signed is None:
        return 0
    return connection.execute(select(_stored_trials(run_id))).scalar_one() - when_signed


def _stored_trials(run_id: str) -> ColumnElement[int]:
    return select(func.count()).select_from(trials).where(trials.c.run == key_of(run_id)).scalar_subquery()


def _withdrawal_of(database: Database, connection: Connection, key: int) -> Withdrawal | None:
    if not database.has_column(withdrawals.c.sign_off):
        return None
    row = connection.execute(select(withdrawals).where(withdrawals.c.sign_off == key)).first()
    return None if row is None else Withdrawal(row.person, row.reason, row.made)


def add(connection: Connection, run_id: str, sign_off: SignOff) -> None:
    insert = sign_offs.insert().values(
        run=key_of(run_id),
        person=sign_off.person,
        verdict=sign_off.verdict,
        reason=sign_off.reason,
        made=sign_off.made,
        decision=sign_off.decision,
        stored_trials=_stored_trials(run_id),
    )
    connection.execute(insert)


def add_withdrawal(
    connection: Connection, run_key: int | None, position: int, withdrawal: Withdrawal
) -> bool:
    """Returns whether a row was added. None is if there is no such sign-off, or it is withdrawn already."""
    in_order = select(sign_offs.c.key).where(sign_offs.c.run == run_key).order_by(sign_offs.c.key)
    key = connection.scalar(in_order.offset(position).limit(1))
    if key is None:
        return False
    if connection.scalar(select(withdrawals.c.sign_off).where(withdrawals.c.sign_off == key)) is not None:
        return False
    connection.execute(withdrawals.insert(), {"sign_off": key, **dataclasses.asdict(withdrawal)})
    return True
