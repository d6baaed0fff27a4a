"""Keeps what has been spent under each grant, in a SQLite file that threads and processes share.

A grant says how much an agent may do by itself, and holds a budget. Each call that is allowed adds a row with
the grant's total so far, so the last row alone says what has been spent.
"""

import contextlib
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from nofluke.guards.grant_file import Grant

_LOCK_TIMEOUT = 30  # seconds to wait for another process's transaction
_DECIMALS = 9  # totals are rounded, so that 0.1 + 0.2 fits a budget of 0.3

_CREATE = "CREATE TABLE IF NOT EXISTS calls (grant_id, made, tool, amount, total)"
_LATEST_TOTAL = "SELECT total FROM calls WHERE grant_id = ? ORDER BY rowid DESC LIMIT 1"
_INSERT = "INSERT INTO calls VALUES (?, ?, ?, ?, ?)"


class NotSpent(Exception):
    """An amount could not be taken from the budget. The message says why."""


def spend(spending_file: Path, grant: Grant, tool: str, amount: float) -> None:
    """Takes the cost of a tool's call from the grant's budget, or raises NotSpent and takes nothing."""
    try:
        # With no isolation level, sqlite3 begins no transaction of its own.
        connection = sqlite3.connect(spending_file, timeout=_LOCK_TIMEOUT, isolation_level=None)
        with contextlib.closing(connection):  # closing without a COMMIT rolls back
            # The write lock is taken before the read, so that two processes cannot spend the same remainder.
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(_CREATE)
            latest = connection.execute(_LATEST_TOTAL, [grant.id]).fetchone()
            spent = latest[0] if latest else 0
            total = round(spent + amount, _DECIMALS)
            if total > grant.budget:
                raise NotSpent(f"it costs {amount:g}, and {grant.budget - spent:g} of the budget is left")
            connection.execute(_INSERT, [grant.id, datetime.now(UTC).isoformat(), tool, amount, total])
            connection.execute("COMMIT")
    except sqlite3.Error as error:
        raise NotSpent(f"its spending cannot be noted in {spending_file}: {error}") from None
