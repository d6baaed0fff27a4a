"""Whole runs in one file: gzipped JSON Lines between a header and a checksum."""

import functools
import gzip
import hashlib
import itertools
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, func, select

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_UNPACKED, megabytes
from nofluke.core.run import CheckRecord
from nofluke.core.trial import Outcome
from nofluke.core.workspace import shown
from nofluke.store import codec, tables
from nofluke.store.database import Database
from nofluke.store.older_rows import current_result_row

BUNDLE_FORMAT = 1

Record = tuple[str, dict[str, Any]]

# Each kind of record and its fields. They are the format: a change of schema must keep reading them.
_RECORDS: dict[str, tuple[Table, str]] = {
    "run": (tables.runs, "id suite started recheck_of plan"),
    "ending": (tables.endings, "resumable body"),
    "summary": (tables.summaries, "target fingerprint conditions decision finished noise_batch body"),
    "trial": (
        tables.trials,
        "number target case_id repeat attempt rerun status latency cost input_tokens output_tokens model "
        "tries cut_off output_hash gap user_cost body",
    ),
    "result": (tables.results, "trial check_name outcome score reason code turn"),
    "ruling": (
        tables.rulings,
        "trial check_name judge item verdict confidence labelled_by models calls input_tokens output_tokens "
        "cost",
    ),
    "blocker_failure": (tables.blocker_failures, "target target_fingerprint case_id check_record reason"),
    "look": (tables.looks, "revealed made"),
    "sign_off": (tables.sign_offs, "person verdict reason made"),
}
_DISMISSAL = ("person", "reason", "made")
_PRUNED = {"trial": ("body",), "result": ("reason", "turn")}
_CHANGED_BY_PRUNING = ("body", "reason", "turn", "resumable")
_AT_ONCE = 50


def write_bundle(database: Database, run_ids: Iterable[str], path: Path) -> None:
    partial, digest = path.with_name(path.name + ".part"), hashlib.sha256()
    try:
        with database.snapshot() as connection, gzip.open(partial, "wb", compresslevel=6) as file:
            for record in _records(database, connection, run_ids):
                line = json.dumps(record).encode() + b"\n"
                digest.update(line)
                file.write(line)
            file.write(json.dumps(["end", {"sha256": digest.hexdigest()}]).encode() + b"\n")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _records(database: Database, connection: Connection, run_ids: Iterable[str]) -> Iterator[Record]:
    yield "nofluke-bundle", {"format": BUNDLE_FORMAT}
    for run_id in run_ids:
        key = connection.scalar(select(tables.runs.c.key).where(tables.runs.c.id == run_id))
        for kind, (table, fields) in _RECORDS.items():
            owner = table.c.key if kind == "run" else table.c.run
            stored = {column.name for column in database.columns_of(table)}
            query = select(*(table.c[name] for name in fields.split() if name in stored)).where(owner == key)
            yield from (
                (kind, dict(row)) for row in connection.execute(query.order_by(*table.primary_key)).mappings()
            )
        for position, failure in enumerate(_failure_keys(connection, key)):
            for row in connection.execute(
                select(tables.dismissals).where(tables.dismissals.c.failure == failure)
            ):
                yield "dismissal", {"position": position, **{name: getattr(row, name) for name in _DISMISSAL}}


def _failure_keys(connection: Connection, run: int | None) -> list[int]:
    failures = tables.blocker_failures
    return list(
        connection.scalars(select(failures.c.key).where(failures.c.run == run).order_by(failures.c.key))
    )


def read_bundle(path: Path) -> Iterator[Record]:
    """Raises SuiteError, at the latest after the last record, if the file is damaged."""
    digest = hashlib.sha256()
    try:
        with gzip.open(path, "rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(LARGEST_UNPACKED), b"")):
                if len(line) == LARGEST_UNPACKED:
                    limit = megabytes(LARGEST_UNPACKED)
                    raise SuiteError(f"a record unpacks to over the limit of {limit}", shown(path))
                kind, fields = json.loads(line)
                if number == 0:
                    _confirm_header(kind, fields, path)
                elif kind == "end":
                    if fields["sha256"] == digest.hexdigest() and not file.read(1):
                        return
                    break
                else:
                    if kind == "result":
                        fields = current_result_row(fields)
                    _confirm_readable(kind, fields)
                    yield kind, fields
                digest.update(line)
    except FileNotFoundError:
        raise SuiteError("there is no such file", shown(path)) from None
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ):
        pass
    raise SuiteError(
        "this is not a whole nofluke bundle, so nothing was imported. Export it again", shown(path)
    )


def _confirm_header(kind: str, fields: dict[str, Any], path: Path) -> None:
    if kind != "nofluke-bundle":
        raise ValueError(kind)
    if fields["format"] > BUNDLE_FORMAT:
        raise SuiteError("a newer nofluke wrote this bundle. Upgrade nofluke", shown(path))


def _confirm_readable(kind: str, fields: dict[str, Any]) -> None:
    if set(fields) != ({"position", *_DISMISSAL} if kind == "dismissal" else set(_RECORDS[kind][1].split())):
        raise ValueError(kind)
    readers: dict[str, Any] = {
        "run": lambda: codec.run_of(fields["plan"]),
        "ending": lambda: codec.end_of(fields["body"]),
        "summary": lambda: codec.summary_of(fields),
        "trial": lambda: codec.trial_of(fields),
        "result": lambda: Outcome(fields["outcome"]),
        "ruling": lambda: Outcome(fields["verdict"]),
        "blocker_failure": lambda: CheckRecord(*json.loads(fields["check_record"])),
    }
    readers.get(kind, dict)()


def is_bundle(path: Path) -> bool:
    try:
        with gzip.open(path, "rb") as file:
            return file.read(17) == b'["nofluke-bundle"'
    except (OSError, EOFError, zlib.error):
        return False


def import_records(database: Database, records: Iterable[Record]) -> dict[str, str]:
    """What became of each run: new, updated or unchanged. One that went on since gains what it lacked."""
    runs: dict[str, str] = {}
    key, run_id = None, ""
    with database.exclusive() as connection:
        for kind, group in itertools.groupby(records, key=lambda record: record[0]):
            rows: Iterator[dict[str, Any]] = (fields for _, fields in group)
            if kind == "run":
                for fields in rows:
                    run_id = fields["id"]
                    key = connection.scalar(select(tables.runs.c.key).where(tables.runs.c.id == run_id))
                    runs.setdefault(run_id, "unchanged" if key else "new")
                    key = key or connection.scalar(tables.runs.insert().returning(tables.runs.c.key), fields)
            elif kind == "dismissal":
                for fields in rows:
                    _add_dismissal(connection, key, fields)
            else:
                if kind in _PRUNED and runs[run_id] != "new":
                    rows = _restoring(
                        connection, kind, key, rows, functools.partial(runs.update, {run_id: "updated"})
                    )
                lacking = _not_yet_stored(connection, kind, key, run_id, rows)
                while batch := [{**fields, "run": key} for fields in itertools.islice(lacking, _AT_ONCE)]:
                    connection.execute(_RECORDS[kind][0].insert(), batch)
                    runs[run_id] = "new" if runs[run_id] == "new" else "updated"
    return runs


def _restoring(
    connection: Connection,
    kind: str,
    key: int | None,
    rows: Iterable[dict[str, Any]],
    note: Callable[[], None],
) -> Iterator[dict[str, Any]]:
    """The same rows, after they have put back what pruning took."""
    table, name = _RECORDS[kind][0], _PRUNED[kind][0]
    own = table.c.number if kind == "trial" else table.c.key
    query = select(own, func.coalesce(table.c[name], "") == "").where(table.c.run == key).order_by(own)
    stored = iter(connection.execute(query).all())
    for row in rows:
        place, is_empty = next(stored, (None, False))
        if is_empty and row[name]:
            connection.execute(
                table.update().where(table.c.run == key, own == place),
                {column: row[column] for column in _PRUNED[kind]},
            )
            note()
        yield row


def _not_yet_stored(
    connection: Connection, kind: str, key: int | None, run_id: str, rows: Iterator[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """A run's rows are only ever added, so one copy must be the start of the other."""
    table, fields = _RECORDS[kind]
    names = [name for name in fields.split() if name not in _CHANGED_BY_PRUNING]
    query = select(table.c.run, *(table.c[name] for name in names)).where(table.c.run == key)
    stored = [row[1:] for row in connection.execute(query.order_by(*table.primary_key))]
    for position, row in enumerate(rows):
        same = tuple(row[name] for name in names)
        if same not in stored if kind == "look" else position >= len(stored):
            yield row
        elif kind != "look" and same != stored[position]:
            raise SuiteError(
                f"run {run_id} went on differently in this store and in the bundle. Nothing was imported"
            )


def _add_dismissal(connection: Connection, run: int | None, fields: dict[str, Any]) -> None:
    dismissals = tables.dismissals
    for failure in _failure_keys(connection, run)[fields["position"] :][:1]:
        if connection.scalar(select(dismissals.c.failure).where(dismissals.c.failure == failure)) is None:
            connection.execute(
                dismissals.insert(), {"failure": failure, **{name: fields[name] for name in _DISMISSAL}}
            )
