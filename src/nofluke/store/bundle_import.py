"""Merges a bundle's records into a store.

The store may hold a run already: an earlier state of it, a later one, or a pruned one. A run's rows are only
ever added, so of two honest copies one is the start of the other, and the import adds the rest. If they
disagree, each was resumed on its own, and the whole import is refused.

A CI job imports the same branch's runs again and again, and one such run must not shut out all the others for
good. So with `keep_own` the store's copy stays, and gains only the other copy's blocker failures.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from sqlalchemy import Connection, NestedTransaction, func, select

from nofluke.core.errors import SuiteError
from nofluke.core.report import Withdrawal
from nofluke.store import file_rows, sign_off_rows, tables
from nofluke.store.bundle import DISMISSAL_FIELDS, ROW_KINDS, WITHDRAWAL_FIELDS, Record, failure_keys
from nofluke.store.database import Database
from nofluke.store.endings import endings_to_import

ImportOutcome = Literal["new", "updated", "unchanged", "diverged"]
_Fields = dict[str, Any]

# The columns that pruning empties, by kind of record. The first holds the text that shows whether it did.
_EMPTIED_BY_PRUNING = {"trial": ("body",), "result": ("reason", "turn", "step")}
# Two copies of a run may differ in these, and still be the same run.
_CHANGED_BY_PRUNING = ("body", "reason", "turn", "step")
_INSERTED_AT_ONCE = 50  # trials' bodies can be large


class _DivergedError(SuiteError):
    """The store and the bundle each hold rows of one run that the other lacks."""


def import_records(
    database: Database, records: Iterable[Record], *, keep_own: bool = False
) -> dict[str, ImportOutcome]:
    """Adds what the store lacks, in one transaction. Returns what became of each run, by id."""
    with database.exclusive() as connection:
        importer = _Importer(connection, keep_own=keep_own)
        for kind, group in itertools.groupby(records, key=lambda record: record.kind):
            importer.add(kind, (record.fields for record in group))
        importer.end_run()
    return importer.outcomes


class _Importer:
    """Takes a bundle's records in order. Each but a "file" belongs to the "run" that came last."""

    def __init__(self, connection: Connection, *, keep_own: bool) -> None:
        self.outcomes: dict[str, ImportOutcome] = {}
        self._connection = connection
        self._keep_own = keep_own
        self._before_run: NestedTransaction | None = None  # a savepoint, to take back one run's rows
        self._run_id = ""
        self._run_key: int | None = None

    def add(self, kind: str, rows: Iterator[_Fields]) -> None:
        """Imports neighbouring records of one kind."""
        if kind == "run":
            for row in rows:
                self._begin_run(row)
        elif kind == "file":
            self.end_run()
            for row in rows:
                file_rows.add_content(self._connection, row["digest"], row["content"])
        elif kind == "blocker_failure":
            failures = list(rows)
            self._add_unless_diverged(kind, iter(failures))
            if self._has_diverged():
                self._add_other_copys_failures(failures)
        else:
            self._add_unless_diverged(kind, rows)

    def end_run(self) -> None:
        """Keeps what was added to the current run."""
        if self._before_run:
            self._before_run.commit()
            self._before_run = None

    def _has_diverged(self) -> bool:
        return self.outcomes.get(self._run_id) == "diverged"

    def _add_unless_diverged(self, kind: str, rows: Iterator[_Fields]) -> None:
        if self._has_diverged():
            return
        if kind == "dismissal":
            for row in rows:
                self._add_dismissal(row)
            return
        if kind == "withdrawal":
            for row in rows:
                self._add_withdrawal(row)
            return
        if kind == "file_use":
            for row in rows:
                if file_rows.add_use(self._connection, self._run_key, row["digest"]):
                    self._note_change()
            return
        try:
            self._add_rows(kind, rows)
        except _DivergedError:
            if self._before_run is None:
                raise
            self._before_run.rollback()
            self._before_run = None
            self.outcomes[self._run_id] = "diverged"

    def _add_other_copys_failures(self, failures: Iterable[_Fields]) -> None:
        """A blocker that failed counts against the code, whichever copy of the run saw it."""
        table = tables.blocker_failures
        for failure in failures:
            row = {**failure, "run": self._run_key}
            if self._connection.scalar(select(table.c.key).filter_by(**row).limit(1)) is None:
                self._connection.execute(table.insert(), row)

    def _begin_run(self, row: _Fields) -> None:
        self.end_run()
        self._run_id = row["id"]
        self._run_key = self._connection.scalar(select(tables.key_of(self._run_id)))
        # A run may be in several of the bundles, and what an earlier one did to it still counts.
        self.outcomes.setdefault(self._run_id, "new" if self._run_key is None else "unchanged")
        if self._run_key is None:
            self._run_key = self._connection.scalar(tables.runs.insert().returning(tables.runs.c.key), row)
        elif self._keep_own:
            self._before_run = self._connection.begin_nested()

    def _note_change(self) -> None:
        if self.outcomes[self._run_id] != "new":
            self.outcomes[self._run_id] = "updated"

    def _add_rows(self, kind: str, rows: Iterator[_Fields]) -> None:
        if kind in _EMPTIED_BY_PRUNING and self.outcomes[self._run_id] != "new":
            rows = self._restore_pruned(kind, rows)
        if kind == "ending":
            lacking = iter(endings_to_import(self._connection, self._run_key, list(rows)))
        else:
            lacking = self._not_yet_stored(kind, rows)
        while batch := list(itertools.islice(lacking, _INSERTED_AT_ONCE)):
            self._connection.execute(
                ROW_KINDS[kind].table.insert(), [{**row, "run": self._run_key} for row in batch]
            )
            self._note_change()

    def _restore_pruned(self, kind: str, rows: Iterable[_Fields]) -> Iterator[_Fields]:
        """Passes the rows on, and on the way gives back to each stored copy what pruning took from it."""
        table = ROW_KINDS[kind].table
        emptied = _EMPTIED_BY_PRUNING[kind]
        text = emptied[0]
        row_id = table.c.number if table is tables.trials else table.c.key
        in_run = table.c.run == self._run_key
        query = select(row_id, func.coalesce(table.c[text], "") == "").where(in_run).order_by(row_id)
        stored_rows = iter(self._connection.execute(query).all())
        for row in rows:
            stored_id, is_empty = next(stored_rows, (None, False))
            if is_empty and row[text]:
                update = table.update().where(in_run, row_id == stored_id)
                self._connection.execute(update, {name: row[name] for name in emptied})
                self._note_change()
            yield row

    def _not_yet_stored(self, kind: str, rows: Iterable[_Fields]) -> Iterator[_Fields]:
        """The rows that the store lacks. Raises SuiteError where the two copies of the run disagree."""
        table, fields = ROW_KINDS[kind]
        compared = [name for name in fields if name not in _CHANGED_BY_PRUNING]
        query = select(*(table.c[name] for name in compared)).where(table.c.run == self._run_key)
        stored = [tuple(row) for row in self._connection.execute(query.order_by(*table.primary_key))]
        for position, row in enumerate(rows):
            values = tuple(row[name] for name in compared)
            if kind == "look":  # people can look at each copy on its own, and every look counts
                if values not in stored:
                    yield row
            elif position >= len(stored):
                yield row
            elif values != stored[position]:
                raise _DivergedError(
                    f"run {self._run_id} went on differently in this store and in the bundle. "
                    "Nothing was imported. --keep-own keeps this store's copy, and imports the rest"
                )

    def _add_withdrawal(self, row: _Fields) -> None:
        withdrawal = Withdrawal(**{name: row[name] for name in WITHDRAWAL_FIELDS})
        if sign_off_rows.add_withdrawal(self._connection, self._run_key, row["position"], withdrawal):
            self._note_change()

    def _add_dismissal(self, row: _Fields) -> None:
        keys = failure_keys(self._connection, self._run_key)[row["position"] :]
        if not keys:
            return
        dismissals = tables.dismissals
        existing = select(dismissals.c.failure).where(dismissals.c.failure == keys[0])
        if self._connection.scalar(existing) is None:
            fields = {name: row[name] for name in DISMISSAL_FIELDS}
            self._connection.execute(dismissals.insert(), {"failure": keys[0], **fields})
