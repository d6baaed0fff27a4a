"""A store in one file."""

import contextlib
import itertools
import operator
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event

from nofluke.core.values import fingerprint
from nofluke.store.database import LOCK_WAIT, Database, Opening, no_runs
from nofluke.store.location import Location

_MOST_PARAMETERS = 999  # in one statement, on any SQLite
_ADVICE = {
    "locked": "Close the program that holds it, and try again.",
    "full": "Free some space. What was stored is kept, and --resume finishes a run.",
    "space": "Free some space.",
    "I/O": "The disk may be full. What was stored is kept, and --resume finishes a run.",
    "malformed": "It is damaged. Restore a copy, or move it aside to start a new one.",
    "not a database": "If it is a damaged store, restore a copy. Otherwise choose another --store.",
}


class SqliteDatabase(Database):
    def __init__(self, location: Location, opening: Opening) -> None:
        self._file = file = location.file
        # Reading in WAL mode makes files. With no log waiting, the database alone is whole.
        is_frozen = not os.access(file.parent, os.W_OK) and not file.with_name(f"{file.name}-wal").exists()
        self._is_frozen = opening == "untouched" or (is_frozen and file.is_file())
        url = URL.create("sqlite", database=str(file))
        if self._is_frozen:
            url = url.set(database=file.absolute().as_uri(), query={"immutable": "1", "uri": "true"})
        engine = create_engine(url, connect_args={"timeout": LOCK_WAIT}, hide_parameters=True)
        event.listen(engine, "connect", lambda made, _: made.execute("PRAGMA synchronous=NORMAL"))
        super().__init__(location, engine)

    def open(self, opening: Opening) -> None:
        if opening == "create":
            with self.faults():
                self.location.folder()
        elif not self._file.is_file():
            raise no_runs(self.location)
        super().open(opening)
        if not self._is_frozen:
            with self.transaction() as connection:
                _use_wal(connection.connection)

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self.transaction() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[Connection]:
        with self.transaction() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextlib.contextmanager
    def lock(self, name: str) -> Iterator[bool]:
        """An empty database of its own, since SQLite's locks work on every system."""
        path = self._file.with_name(f"{self._file.name}-{fingerprint(name)}.lock")
        with self.faults():
            holder = sqlite3.connect(path, timeout=0, isolation_level=None)
        with contextlib.closing(holder):
            with self.faults():
                is_ours = _holds(holder)
            try:
                yield is_ours
            finally:
                holder.close()
                if is_ours:
                    with contextlib.suppress(OSError):
                        path.unlink()

    def insert_many(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Many rows a statement. `executemany` hands the GIL back and forth for each, which slows calls."""
        names = list(rows[0])
        columns, marks = ", ".join(f'"{name}"' for name in names), f"({', '.join('?' * len(names))})"
        most, values_of, start = _MOST_PARAMETERS // len(names), operator.itemgetter(*names), 0
        while start < len(rows):
            # Powers of two, so that a few prepared statements serve every batch.
            batch = rows[start : start + (1 << (min(most, len(rows) - start).bit_length() - 1))]
            start += len(batch)
            statement = f"INSERT INTO {table.name} ({columns}) VALUES {', '.join([marks] * len(batch))}"
            connection.exec_driver_sql(statement, tuple(itertools.chain.from_iterable(map(values_of, batch))))

    def compact(self) -> None:
        with self.transaction() as connection:
            connection.exec_driver_sql("VACUUM")

    def _is_foreign(self, tables: set[str]) -> bool:
        return bool(tables)

    def _before_migrating(self, version: str, opening: Opening) -> None:
        if self._is_frozen:
            raise PermissionError("it needs a migration, and cannot be written")
        copy = self._file.with_name(f"{self._file.stem}-backup-{version}.db")
        with (
            contextlib.closing(sqlite3.connect(self._file)) as source,
            contextlib.closing(sqlite3.connect(copy)) as backup,
        ):
            source.backup(backup)

    def _advice(self, cause: str) -> str:
        return next(
            (advice for sign, advice in _ADVICE.items() if sign in cause),
            "Make sure that it can be written, or choose another with --store.",
        )


def _holds(holder: sqlite3.Connection) -> bool:
    try:
        holder.executescript("PRAGMA journal_mode=MEMORY; BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if "locked" not in str(error):
            raise
        return False
    return True


def _use_wal(connection: Any) -> None:
    deadline = time.monotonic() + LOCK_WAIT
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:  # this one statement does not wait for a lock
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
