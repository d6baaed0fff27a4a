"""A bundle: whole runs in one file, to carry from one store to another.

The file is gzipped JSON Lines, and each line is a `[kind, fields]` pair. The first is a header with the
format's number, and the last holds a SHA-256 of the lines before it. Between them, each run is a "run" record
followed by its other rows, kind by kind. Records hold no database keys, since those differ between stores.
After the runs comes a "file" record for each image or document that their "file_use" records name.

This module writes and reads the file. `bundle_import.py` merges its records into a store.
"""

import base64
import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, select

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_UNPACKED, megabytes
from nofluke.core.trial import Outcome
from nofluke.core.workspace import shown
from nofluke.store import codec, file_rows, sign_off_rows, tables
from nofluke.store.database import Database
from nofluke.store.older_rows import current_result_row

# Raise this whenever a record, or the JSON inside one, gains a field. An earlier release refuses any field
# that it does not know, and only the number tells it that the bundle is newer and not damaged.
BUNDLE_FORMAT = 6

_HEADER = "nofluke-bundle"
_FIRST_BYTES = b'["nofluke-bundle"'
_COMPRESSION_LEVEL = 6

# What reading raises when the file is cut short, or holds something that no release wrote.
_SIGNS_OF_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)


class Record(NamedTuple):
    """One line of a bundle."""

    kind: str
    fields: dict[str, Any]


class RowKind(NamedTuple):
    """A kind of record that is one row of a table."""

    table: Table
    fields: list[str]


def _row_kind(table: Table, fields: str) -> RowKind:
    return RowKind(table, fields.split())


# These names are the format. They are not taken from the tables, so that a change of schema cannot change it.
ROW_KINDS = {
    "run": _row_kind(tables.runs, "id suite started recheck_of plan"),
    "ending": _row_kind(tables.endings, "resumable body"),
    "summary": _row_kind(
        tables.summaries, "target fingerprint conditions decision finished noise_batch body"
    ),
    "trial": _row_kind(
        tables.trials,
        "number target case_id repeat attempt rerun status latency cost input_tokens output_tokens model "
        "tries cut_off output_hash gap user_cost body",
    ),
    "result": _row_kind(tables.results, "trial check_name outcome score reason code turn step detail"),
    "ruling": _row_kind(
        tables.rulings,
        "trial check_name judge item verdict confidence labelled_by models calls input_tokens output_tokens "
        "cost",
    ),
    "blocker_failure": _row_kind(
        tables.blocker_failures, "target target_fingerprint case_id check_record reason"
    ),
    "look": _row_kind(tables.looks, "revealed made"),
    "sign_off": _row_kind(tables.sign_offs, "person verdict reason made decision stored_trials"),
}
# A "dismissal" record has these, and the `position` of its failure among the run's, in place of a key.
DISMISSAL_FIELDS = ("person", "reason", "made")
# A "withdrawal" record has these, and the `position` of its sign-off among the run's.
WITHDRAWAL_FIELDS = ("person", "reason", "made")
_FIELDS_OF_OTHER_KINDS = {
    "dismissal": ["position", *DISMISSAL_FIELDS],
    "withdrawal": ["position", *WITHDRAWAL_FIELDS],
    "file_use": ["digest"],
    "file": ["digest", "content"],  # the content is in base64, and `read_bundle` gives it as bytes
}


def write_bundle(database: Database, run_ids: Iterable[str], path: Path) -> None:
    """Writes these runs to `path`. An earlier file there is replaced only once the new one is whole."""
    partial = path.with_name(path.name + ".part")
    digest = hashlib.sha256()
    try:
        with database.snapshot() as connection, gzip.open(partial, "wb", _COMPRESSION_LEVEL) as file:
            for record in _records(database, connection, run_ids):
                line = _line(record)
                digest.update(line)
                file.write(line)
            file.write(_line(Record("end", {"sha256": digest.hexdigest()})))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def failure_keys(connection: Connection, run_key: int | None) -> list[int]:
    """The keys of a run's blocker failures, in the order that a dismissal's `position` counts them."""
    failures = tables.blocker_failures
    query = select(failures.c.key).where(failures.c.run == run_key).order_by(failures.c.key)
    return list(connection.scalars(query))


def _line(record: Record) -> bytes:
    return json.dumps([record.kind, record.fields]).encode() + b"\n"


def _records(database: Database, connection: Connection, run_ids: Iterable[str]) -> Iterator[Record]:
    yield Record(_HEADER, {"format": BUNDLE_FORMAT})
    used_digests: set[str] = set()
    for run_id in run_ids:
        run_key = connection.scalar(select(tables.key_of(run_id)))
        for kind, (table, fields) in ROW_KINDS.items():
            stored = {column.name for column in database.columns_of(table)}
            run_column = table.c.key if table is tables.runs else table.c.run
            query = select(*(table.c[name] for name in fields if name in stored)).where(run_column == run_key)
            for row in connection.execute(query.order_by(*table.primary_key)).mappings():
                yield Record(kind, dict(row))
        yield from _dismissal_records(connection, run_key)
        yield from _withdrawal_records(database, connection, run_id)
        for digest in _digests_used(database, connection, run_key):
            used_digests.add(digest)
            yield Record("file_use", {"digest": digest})
    for digest in sorted(used_digests):
        content = file_rows.content_of(connection, digest)
        assert content is not None  # a use and its content are added together
        yield Record("file", {"digest": digest, "content": base64.b64encode(content).decode()})


def _digests_used(database: Database, connection: Connection, run_key: int | None) -> list[str]:
    uses = tables.file_uses
    if not database.has_column(uses.c.digest):
        return []
    return sorted(connection.scalars(select(uses.c.digest).where(uses.c.run == run_key)))


def _withdrawal_records(database: Database, connection: Connection, run_id: str) -> Iterator[Record]:
    sign_offs = sign_off_rows.read(database, connection, [run_id]).get(run_id, [])
    for position, sign_off in enumerate(sign_offs):
        if sign_off.withdrawal:
            fields = {name: getattr(sign_off.withdrawal, name) for name in WITHDRAWAL_FIELDS}
            yield Record("withdrawal", {"position": position, **fields})


def _dismissal_records(connection: Connection, run_key: int | None) -> Iterator[Record]:
    dismissals = tables.dismissals
    for position, failure_key in enumerate(failure_keys(connection, run_key)):
        for row in connection.execute(select(dismissals).where(dismissals.c.failure == failure_key)):
            fields = {name: getattr(row, name) for name in DISMISSAL_FIELDS}
            yield Record("dismissal", {"position": position, **fields})


def is_bundle(path: Path) -> bool:
    """Whether the file begins as a bundle does. It may still be damaged further on."""
    try:
        with gzip.open(path, "rb") as file:
            return file.read(len(_FIRST_BYTES)) == _FIRST_BYTES
    except (OSError, EOFError, zlib.error):
        return False


def read_bundle(path: Path) -> Iterator[Record]:
    """The records of a bundle's runs. Raises SuiteError, at the latest after the last, if it is damaged."""
    try:
        with gzip.open(path, "rb") as file:
            yield from _checked_records(file, path)
    except FileNotFoundError:
        raise SuiteError("there is no such file", shown(path)) from None
    except _SIGNS_OF_DAMAGE:
        raise SuiteError(
            "this is not a whole nofluke bundle, so nothing was imported. Export it again", shown(path)
        ) from None


def _checked_records(file: gzip.GzipFile, path: Path) -> Iterator[Record]:
    digest = hashlib.sha256()
    files_to_come: set[str] = set()
    for number, line in enumerate(_lines(file, path)):
        kind, fields = json.loads(line)
        if number == 0:
            _confirm_header(Record(kind, fields), path)
        elif kind == "end":
            if fields["sha256"] != digest.hexdigest() or file.read(1):
                raise ValueError("the checksum is wrong, or is not on the last line")
            if files_to_come:
                raise ValueError("a run uses a file that is not in the bundle")
            return
        else:
            if kind == "result":
                fields = current_result_row(fields)
            elif kind == "sign_off":
                fields = {"decision": None, "stored_trials": None, **fields}  # earlier formats lack them
            _confirm_readable(kind, fields)
            if kind == "file_use":
                files_to_come.add(fields["digest"])
            elif kind == "file":
                files_to_come.remove(fields["digest"])
                fields["content"] = _verified_content(fields)
            yield Record(kind, fields)
        digest.update(line)
    raise EOFError("there is no checksum")


def _verified_content(fields: dict[str, Any]) -> bytes:
    """Under another's digest, a content would take that file's place in every run of the store."""
    content = base64.b64decode(fields["content"], validate=True)
    if hashlib.sha256(content).hexdigest() != fields["digest"]:
        raise ValueError("a file does not match its digest")
    return content


def _lines(file: gzip.GzipFile, path: Path) -> Iterator[bytes]:
    # A small file can unpack to one line that fills the memory.
    while line := file.readline(LARGEST_UNPACKED):
        if len(line) == LARGEST_UNPACKED:
            limit = megabytes(LARGEST_UNPACKED)
            raise SuiteError(f"a record unpacks to over the limit of {limit}", shown(path))
        yield line


def _confirm_header(record: Record, path: Path) -> None:
    if record.kind != _HEADER:
        raise ValueError("there is no header")
    if record.fields["format"] > BUNDLE_FORMAT:
        raise SuiteError("a newer nofluke wrote this bundle. Upgrade nofluke", shown(path))


def _confirm_readable(kind: str, fields: dict[str, Any]) -> None:
    """Decodes a record and drops the result, so that a store never takes in what it could not read back."""
    expected = _FIELDS_OF_OTHER_KINDS.get(kind) or ROW_KINDS[kind].fields
    if set(fields) != set(expected):
        raise ValueError(f"a {kind} has the wrong fields")
    match kind:
        case "run":
            codec.run_of(fields["plan"])
        case "ending":
            codec.end_of(fields["body"])
        case "summary":
            codec.summary_of(fields)
        case "trial":
            codec.trial_of(fields)
        case "result":
            Outcome(fields["outcome"])
            if fields["detail"] is not None:
                codec.detail_of(fields["detail"])
        case "ruling":
            Outcome(fields["verdict"])
        case "withdrawal" if fields["position"] < 0:
            raise ValueError("a withdrawal points at no sign-off")
        case "blocker_failure":
            codec.check_record_of(fields["check_record"])
