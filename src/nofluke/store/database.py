"""Opens the SQLite file, and brings its schema up to date."""

import contextlib
import itertools
import operator
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect
from sqlalchemy.exc import SQLAlchemyError

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.workspace import shown
from nofluke.store.tables import HEAD, metadata

FILE_NAME = "store.db"

_FILE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_LOCK_WAIT = 30
_MOST_PARAMETERS = 999  # in one statement, on any SQLite


def database_file(location: Path) -> Path:
    """A store is named by its folder, or by its file."""
    return location if location.suffix in _FILE_SUFFIXES or location.is_file() else location / FILE_NAME


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for tries_left in reversed(range(50)):
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:  # this one statement does not wait for a lock
            if "locked" not in str(error) or not tries_left:
                raise
            time.sleep(0.1)
    connection.execute("PRAGMA synchronous=NORMAL")


class Database:
    def __init__(self, file: Path, *, untouched: bool = False) -> None:
        """An `untouched` one is read without so much as a lock file."""
        self._file = file
        query = {"immutable": "1", "uri": "true"} if untouched else {}
        self._engine = create_engine(
            URL.create("sqlite", database=file.absolute().as_uri() if untouched else str(file), query=query),
            connect_args={"timeout": _LOCK_WAIT},
            hide_parameters=True,
        )
        if untouched:
            return
        event.listen(self._engine, "connect", _configure)
        try:
            self._make_folder()
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._faults(), self._engine.begin() as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error, OSError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
            if isinstance(cause, sqlite3.IntegrityError):
                raise RunStopped("Another process is writing the same run. Let it finish.") from None
            raise RunStopped(
                f"The store {shown(self._file)} cannot be used: {cause}. Repair that, "
                "or choose another with --store."
            ) from None

    def _make_folder(self) -> None:
        folder = self._file.parent
        if not folder.is_dir():
            with self._faults():
                folder.mkdir(parents=True, exist_ok=True)
                if self._file.name == FILE_NAME:
                    (folder / ".gitignore").write_text("*\n")

    def _bring_up_to_date(self) -> None:
        with self.transaction() as connection:
            if _version(connection) == HEAD:
                return
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            version = _version(connection)
            if version is None and inspect(connection).get_table_names():
                raise SuiteError(
                    "this database is not a nofluke store. Choose another --store", shown(self._file)
                )
            if version is None:
                _create(connection)
            elif version > HEAD:
                raise SuiteError("a newer nofluke wrote this store. Upgrade nofluke", shown(self._file))
            elif version != HEAD:
                migrate(connection)


def insert_many(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Many rows a statement. `executemany` hands the GIL back and forth for each, which slows the calls."""
    names = list(rows[0])
    columns, marks = ", ".join(f'"{name}"' for name in names), f"({', '.join('?' * len(names))})"
    most, values_of, start = _MOST_PARAMETERS // len(names), operator.itemgetter(*names), 0
    while start < len(rows):
        # Powers of two, so that a few prepared statements serve every batch.
        batch = rows[start : start + (1 << (min(most, len(rows) - start).bit_length() - 1))]
        start += len(batch)
        statement = f"INSERT INTO {table.name} ({columns}) VALUES {', '.join([marks] * len(batch))}"
        connection.exec_driver_sql(statement, tuple(itertools.chain.from_iterable(map(values_of, batch))))


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("nofluke_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM nofluke_version").scalar()


def _create(connection: Connection) -> None:
    """The same schema as the migrations give, without the time it takes to import Alembic."""
    metadata.create_all(connection)
    connection.exec_driver_sql("CREATE TABLE nofluke_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql(f"INSERT INTO nofluke_version VALUES ('{HEAD}')")


def migrate(connection: Connection, revision: str = HEAD) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "nofluke.store:migrations")
    command.upgrade(config, revision)
