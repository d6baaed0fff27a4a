"""What both databases share: transactions, faults in the user's words, and the schema's version."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal

from sqlalchemy import Column, Connection, Engine, Table, inspect
from sqlalchemy.exc import SQLAlchemyError

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.store.location import Location
from nofluke.store.tables import HEAD, READABLE_REVISIONS, metadata

LOCK_WAIT = 30  # seconds
MIGRATIONS = "nofluke.store:migrations"

# An `untouched` store is read without so much as a lock file.
Opening = Literal["existing", "create", "migrate", "untouched"]


class Database:
    def __init__(self, location: Location, engine: Engine) -> None:
        self.location, self._engine = location, engine
        self.migrated_from: str | None = None
        self._revision = HEAD

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.faults(), self._engine.begin() as connection:
            yield connection

    def snapshot(self) -> AbstractContextManager[Connection]:
        """One view of the store, whatever is being written to it, read as a stream."""
        raise NotImplementedError

    def exclusive(self) -> AbstractContextManager[Connection]:
        """A transaction that no other exclusive one overlaps."""
        raise NotImplementedError

    def lock(self, name: str) -> AbstractContextManager[bool]:
        """Whether it was had, without waiting. It ends with the process, however that ends."""
        raise NotImplementedError

    def insert_many(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        raise NotImplementedError

    def compact(self) -> None:
        """Give back the room of what was removed."""

    def close(self) -> None:
        self._engine.dispose()

    def _is_foreign(self, tables: set[str]) -> bool:
        """Whether a database with these tables, and no version, is somebody else's."""
        raise NotImplementedError

    def _before_migrating(self, version: str, opening: Opening) -> None:
        raise NotImplementedError

    def _advice(self, cause: str) -> str:
        raise NotImplementedError

    @contextlib.contextmanager
    def faults(self) -> Iterator[None]:
        driver = self._engine.dialect.loaded_dbapi
        try:
            yield
        except (SQLAlchemyError, driver.Error, OSError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
            if isinstance(cause, driver.IntegrityError):
                raise RunStopped("Another process is writing the same run. Let it finish.") from None
            words = str(cause).strip().partition("\n")[0].rstrip(".")
            raise RunStopped(
                f"The store {self.location.name} cannot be used: {words}. {self._advice(words)}"
            ) from None

    def open(self, opening: Opening) -> None:
        """Makes or migrates the schema. What it refuses, it leaves as it was."""
        with self.transaction() as connection:
            version = self._usable_version(connection)
        if version is None and opening != "create":
            raise no_runs(self.location)
        if version in READABLE_REVISIONS and opening in ("existing", "untouched"):
            # Reading must work on a read-only store, and must not shut out a team's older versions.
            self._revision = version
        elif version != HEAD:
            self._create_or_migrate(opening)

    def require_current_schema(self) -> None:
        """Migrates a store that was opened at an older revision, before results are added to it."""
        if self._revision != HEAD:
            self._create_or_migrate("create")
            self._revision = HEAD

    def columns_of(self, table: Table) -> list[Column[Any]]:
        """The table's columns, less those that this store is too old to have."""
        lacking = READABLE_REVISIONS.get(self._revision, {}).get(table.name, ())
        return [column for column in table.c if column.name not in lacking]

    def _create_or_migrate(self, opening: Opening) -> None:
        with self.exclusive() as connection:
            version = self._usable_version(connection)  # another process may have been quicker
            if version is None:
                _create(connection)
            elif version != HEAD:
                self._before_migrating(version, opening)
                migrate(connection, HEAD)
                self.migrated_from = version

    def _usable_version(self, connection: Connection) -> str | None:
        tables = set(inspect(connection).get_table_names())
        if "nofluke_version" not in tables:
            if self._is_foreign(tables):
                raise SuiteError(
                    "this database is not a nofluke store. Choose another --store", self.location.name
                )
            return None
        version: str = connection.exec_driver_sql("SELECT version_num FROM nofluke_version").scalar_one()
        if version > HEAD:
            raise SuiteError("a newer nofluke wrote this store. Upgrade nofluke", self.location.name)
        return version


class NoRuns(SuiteError):
    """There is no store yet."""


def no_runs(location: Location) -> NoRuns:
    return NoRuns(f"there are no runs in {location.name}. Start with `nofluke run`, or name a --store")


def _create(connection: Connection) -> None:
    """The same schema as the migrations give, without the time it takes to import Alembic."""
    metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql("CREATE TABLE nofluke_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql(f"INSERT INTO nofluke_version VALUES ('{HEAD}')")


def migrate(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", MIGRATIONS)
    command.upgrade(config, revision)
