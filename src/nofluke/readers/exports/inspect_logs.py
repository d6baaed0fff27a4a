"""Inspect AI's logs, as one JSON object or as an `.eval` archive.

A log says which samples were planned. One that was cancelled or killed may hold only those that finished
first, which are often the easy ones. So each of its rows says that the log is unfinished, and no run ships
on it.
"""

import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError, describe
from nofluke.core.limits import LARGEST_UNPACKED, megabytes
from nofluke.core.units import counted
from nofluke.core.values import parse_loose_json, quote
from nofluke.core.workspace import shown
from nofluke.readers.exports.inspect_samples import answer_of, case_of
from nofluke.readers.names import Names
from nofluke.readers.notes import Warn
from nofluke.readers.row_details import ExportedRow, ReplyDetails

INSPECT_SUFFIX = ".eval"

_HEADER = "header.json"
_HEADER_AT_THE_START = "_journal/start.json"  # the only one, until the evaluation ends
_DIGITS = re.compile(r"\d+")
_ENDINGS = {"started": "did not finish", "cancelled": "was cancelled", "error": "stopped on an error"}
_FINISH_IT = "Finish it with `inspect eval-retry`"
_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, OverflowError)

Rows = Iterator[tuple[dict[str, Any], str]]


class _Log(NamedTuple):
    name: str  # of its file
    header: Mapping[str, Any]
    samples: Iterable[Any]  # one for each epoch of each of the data set's samples
    logged: int  # how many those are


def is_inspect_log(value: Mapping[str, Any]) -> bool:
    """Whether a JSON object is a whole log."""
    described = value.get("eval")
    has_a_task = isinstance(described, dict) and "task" in described
    return has_a_task and ("samples" in value or ("version" in value and "plan" in value))


def json_log_rows(log: Mapping[str, Any], name: str, names: Names, warn: Warn) -> Rows:
    """The rows of a log in JSON."""
    samples = log["samples"] if isinstance(log.get("samples"), list) else []
    return _rows_of(_Log(name, log, samples, len(samples)), names, warn)


def eval_log_rows(path: Path, names: Names, warn: Warn) -> Rows:
    """The rows of an `.eval` file. Only one sample is in memory at a time."""
    # Inspect compresses with Zstandard, which `zipfile` reads from Python 3.14 on.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    name = shown(path)
    try:
        with zipfile.ZipFile(path) as archive:
            entries = set(archive.namelist())  # a sample that was run again is there twice; the last counts
            header = _read_entry(archive, _HEADER if _HEADER in entries else _HEADER_AT_THE_START, name)
            of_samples = [each for each in entries if each.startswith("samples/") and each.endswith(".json")]
            samples = (_read_entry(archive, entry, name) for entry in sorted(of_samples, key=_by_number))
            yield from _rows_of(_Log(name, header, samples, len(of_samples)), names, warn)
    except (
        zipfile.BadZipFile,
        ZstdError,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        *_WRONG_SHAPE,
    ) as error:
        raise SuiteError(
            f"cannot be read as a log of Inspect ({describe(error)}). "
            "If it is still being written or copied, wait until that ends",
            name,
        ) from None


def _by_number(entry: str) -> tuple[str, str]:
    """A key that puts epoch 2 before epoch 10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), entry), entry


def _read_entry(archive: Any, entry: str, name: str) -> Any:
    size = archive.getinfo(entry).file_size
    if size > LARGEST_UNPACKED:
        raise SuiteError(f"{quote(entry)} unpacks to over the limit of {megabytes(LARGEST_UNPACKED)}", name)
    with archive.open(entry) as file:
        return parse_loose_json(file.read(size + 1).decode())  # a false size fails the checksum


def _rows_of(log: _Log, names: Names, warn: Warn) -> Rows:
    if not log.logged:
        raise SuiteError(
            "this log of Inspect holds no samples. Run it again, with its samples logged", log.name
        )
    try:
        yield from _answers(log, warn) if names.reads_answers else _cases(log)
    except _WRONG_SHAPE as error:
        raise SuiteError(f"this is not a log as Inspect writes them ({describe(error)})", log.name) from None


def _cases(log: _Log) -> Rows:
    """One row for each sample, however many epochs it has."""
    seen = set()
    for sample in log.samples:
        if sample["id"] not in seen:
            seen.add(sample["id"])
            yield case_of(sample), _place_of(sample["id"], sample.get("epoch", 1), log)
    planned = len(_planned_ids(log.header))
    may_lack_some = len(seen) < planned if planned else _unfinished(log)
    if may_lack_some:
        raise SuiteError(
            f"this log lacks some of its samples, so cases would be lost. {_FINISH_IT}", log.name
        )


def _answers(log: _Log, warn: Warn) -> Rows:
    """One row for each epoch of each sample. An epoch that the log lacks is missing evidence."""
    unfinished = _unfinished(log)
    if unfinished:
        warn(f"{unfinished}. {_FINISH_IT}")
    epochs_by_id: dict[Any, set[int]] = {}
    for sample in log.samples:
        epoch = sample.get("epoch", 1)
        epochs_by_id.setdefault(sample["id"], set()).add(epoch)
        fields, details = answer_of(sample, log.header["eval"].get("model"))
        details.unfinished = unfinished
        yield ExportedRow(fields, details), _place_of(sample["id"], epoch, log)
    every_epoch = set().union(*epochs_by_id.values())
    for sample_id, epochs in epochs_by_id.items():
        for epoch in sorted(every_epoch - epochs):
            details = ReplyDetails(missing=f"the log lacks epoch {epoch}", unfinished=unfinished)
            yield ExportedRow({"id": sample_id}, details), _place_of(sample_id, epoch, log)


def _unfinished(log: _Log) -> str | None:
    """A sentence on why the log is not whole, or None if it is."""
    status = log.header.get("status", "started")
    epochs = (log.header["eval"].get("config") or {}).get("epochs") or 1
    stated = (log.header.get("results") or {}).get("total_samples")
    planned = int(stated or len(_planned_ids(log.header)) * int(epochs))
    if status == "success" and log.logged >= planned:
        return None
    sentence = f"the evaluation in {log.name} {_ENDINGS.get(status, 'ended early')}"
    if log.logged < planned:
        sentence += f", with {log.logged:,} of {counted(planned, 'sample')} logged"
    return sentence


def _planned_ids(header: Mapping[str, Any]) -> list[Any]:
    return (header["eval"].get("dataset") or {}).get("sample_ids") or []


def _place_of(sample_id: Any, epoch: int, log: _Log) -> str:
    return f"{log.name} (sample {sample_id}, epoch {epoch})"
