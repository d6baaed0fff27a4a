"""A store in one SQLite file."""

import contextlib
import itertools
import operator
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event

from nofluke.core.values import fingerprint
from nofluke.store.database import LOCK_WAIT, Database, Opening, no_runs
from nofluke.store.location import Location

_MOST_PARAMETERS = 999  # in one statement, on any SQLite
_WAL_RETRY_PAUSE = 0.05  # seconds
_READER_WAIT = 5  # seconds for which taking a lock waits for those who are asking about it
_READER_RETRY_PAUSE = 0.002  # seconds

# By a word of SQLite's or the system's message. The first that matches is used.
_ADVICE = {
    "locked": "Close the program that holds it, and try again.",
    "full": "Free some space. What was stored is kept, and --resume finishes a run.",
    "space": "Free some space.",
    "I/O": "The disk may be full. What was stored is kept, and --resume finishes a run.",
    "malformed": "It is damaged. Restore a copy, or move it aside to start a new one.",
    "not a database": "If it is a damaged store, restore a copy. Otherwise choose another --store.",
}


class SqliteDatabase(Database):
    """An SQLite file in write-ahead-log (WAL) mode, so that reports can be read while a run is written."""

    def __init__(self, location: Location, opening: Opening) -> None:
        self._file = location.file
        # Even reading in WAL mode makes files beside the database. An immutable connection makes none.
        self._is_immutable = opening == "untouched" or _is_whole_in_read_only_folder(self._file)
        url = URL.create("sqlite", database=str(self._file))
        if self._is_immutable:
            url = url.set(database=self._file.absolute().as_uri(), query={"immutable": "1", "uri": "true"})
        engine = create_engine(url, connect_args={"timeout": LOCK_WAIT}, hide_parameters=True)
        event.listen(engine, "connect", _configure)
        super().__init__(location, engine)

    def open(self, opening: Opening) -> None:
        if opening == "create":
            with self.faults():
                self.location.folder()
        elif not self._file.is_file():
            raise no_runs(self.location)  # connecting would create the file
        super().open(opening)
        # Switching writes to the file, so it waits until the file is known to be a nofluke store.
        if not self._is_immutable:
            with self.transaction() as connection:
                _switch_to_wal(connection.connection)

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self.transaction() as connection:
            connection.exec_driver_sql("BEGIN")  # Python's driver begins a transaction only before a write
            yield connection

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[Connection]:
        with self.transaction() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextlib.contextmanager
    def lock(self, name: str) -> Iterator[bool]:
        """The lock is a write transaction on an empty database, since SQLite's locks work on every system."""
        path = self._lock_file(name)
        with self.faults():
            holder = sqlite3.connect(path, timeout=0, isolation_level=None)
        with contextlib.closing(holder):
            with self.faults():
                is_ours = _try_to_lock(holder)
            try:
                yield is_ours
            finally:
                holder.close()
                if is_ours:
                    with contextlib.suppress(OSError):
                        path.unlink()

    def is_locked(self, name: str) -> bool:
        """The holder shuts out readers, so reading is the test. `_try_to_lock` waits for such a read."""
        address = f"{self._lock_file(name).absolute().as_uri()}?mode=ro"
        with self.faults():
            try:
                reader = sqlite3.connect(address, uri=True, timeout=0, isolation_level=None)
            except sqlite3.OperationalError:
                return False  # there is no file, as after any run that was not killed
            with contextlib.closing(reader):
                return not _runs_unless_locked(reader, "SELECT count(*) FROM sqlite_master")

    def _lock_file(self, name: str) -> Path:
        return self._file.with_name(f"{self._file.name}-{fingerprint(name)}.lock")

    def insert_many(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        # Each statement carries many rows. `executemany` would hand the GIL back and forth for every
        # row, which slows the trials that run meanwhile.
        names = list(rows[0])
        columns = ", ".join(f'"{name}"' for name in names)
        row_placeholders = f"({', '.join('?' for _ in names)})"
        values_of = operator.itemgetter(*names)
        most_rows = _MOST_PARAMETERS // len(names)
        start = 0
        while start < len(rows):
            # Sizes are powers of two, so that a few prepared statements serve every batch.
            size = _power_of_two_up_to(min(most_rows, len(rows) - start))
            placeholders = ", ".join(itertools.repeat(row_placeholders, size))
            values = tuple(itertools.chain.from_iterable(map(values_of, rows[start : start + size])))
            connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) VALUES {placeholders}", values)
            start += size

    def compact(self) -> None:
        with self.transaction() as connection:
            connection.exec_driver_sql("VACUUM")

    def _is_foreign(self, table_names: set[str]) -> bool:
        return bool(table_names)

    def _before_migrating(self, revision: str, opening: Opening) -> None:
        if self._is_immutable:
            raise PermissionError("it needs a migration, and cannot be written")
        backup_file = self._file.with_name(f"{self._file.stem}-backup-{revision}.db")
        with (
            contextlib.closing(sqlite3.connect(self._file)) as source,
            contextlib.closing(sqlite3.connect(backup_file)) as backup,
        ):
            source.backup(backup)

    def _advice(self, cause: str) -> str:
        for word, advice in _ADVICE.items():
            if word in cause:
                return advice
        return "Make sure that it can be written, or choose another with --store."


def _is_whole_in_read_only_folder(file: Path) -> bool:
    """Whether nothing can be written beside the database, and no log holds changes that it lacks."""
    if os.access(file.parent, os.W_OK):
        return False
    return file.is_file() and not file.with_name(f"{file.name}-wal").exists()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # In WAL mode this saves a disk sync for each commit, and a killed process still loses no commit.
    connection.execute("PRAGMA synchronous=NORMAL")


def _power_of_two_up_to(number: int) -> int:
    return 1 << (number.bit_length() - 1)


def _try_to_lock(holder: sqlite3.Connection) -> bool:
    """Takes the lock unless another holder has it. A reader, which `is_locked` is, only delays that."""
    deadline = time.monotonic() + _READER_WAIT
    while not _runs_unless_locked(holder, "PRAGMA journal_mode=MEMORY; BEGIN EXCLUSIVE"):
        # This weaker lock is refused only where there is another holder.
        if not _runs_unless_locked(holder, "PRAGMA journal_mode=MEMORY; BEGIN IMMEDIATE"):
            return False
        if time.monotonic() > deadline:
            break  # the reader is stuck. The weaker lock still keeps other holders out, though unseen
        holder.rollback()
        time.sleep(_READER_RETRY_PAUSE)
    return True


def _runs_unless_locked(connection: sqlite3.Connection, statements: str) -> bool:
    try:
        connection.executescript(statements)
    except sqlite3.OperationalError as error:
        if "locked" not in str(error):
            raise
        return False
    return True


def _switch_to_wal(connection: Any) -> None:
    # This one statement ignores the connection's timeout, so the waiting is done here.
    deadline = time.monotonic() + LOCK_WAIT
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(_WAL_RETRY_PAUSE)
