"""The recordings folder: a file of tool calls for each case, and the result of the last live check."""

import dataclasses
import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AwareDatetime

from nofluke.capture.recorded_calls import RecordedCall
from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.readers.formats import read_versioned

RECORDINGS_FORMAT = 1
LIVE_CHECK_FILE = "live-check.json"
T = TypeVar("T")


@frozen
class Recording:
    """The tool calls of one case, with their results."""

    case: str
    made: AwareDatetime
    calls: list[RecordedCall]


@frozen
class ToolCheck:
    """How one tool's real results differed from its recorded ones, and when they were compared."""

    made: AwareDatetime
    differences: list[str]


@frozen
class LiveCheck:
    """One comparison with the real tools. Its fields are also those of `nofluke recordings verify --json`."""

    made: AwareDatetime
    passed: bool
    compared: list[str]  # tools
    skipped: list[str]
    differences: list[str]
    problems: list[str]  # what kept it from comparing
    tools: dict[str, ToolCheck]  # each one's latest comparison, from earlier checks too


def _file_of(folder: Path, case: str) -> Path:
    # The hash keeps ids apart that differ only in case, or in signs that a file's name cannot hold.
    words = re.sub(r"[^a-z0-9]+", "-", case.lower())[:60].strip("-")
    return folder / f"{words}-{fingerprint(case)[:6]}.json"


def read_recording(folder: Path, case: str) -> Recording | None:
    """The recording of the case with this id, or None if there is none."""
    path = _file_of(folder, case)
    recording = _read(path, Recording)
    if recording and not all(isinstance(call.arguments, dict) for call in recording.calls):
        raise SuiteError("a call's arguments must be named. Restore it, or record it again", shown(path))
    return recording


def write_recording(folder: Path, recording: Recording) -> None:
    calls = [_without_unset_fields(call) for call in recording.calls]
    _write(_file_of(folder, recording.case), {**dataclasses.asdict(recording), "calls": calls})


def _without_unset_fields(call: RecordedCall) -> dict[str, Any]:
    return {name: value for name, value in call._asdict().items() if value or name not in ("error", "lossy")}


def read_live_check(folder: Path) -> LiveCheck | None:
    return _read(folder / LIVE_CHECK_FILE, LiveCheck)


def write_live_check(folder: Path, check: LiveCheck) -> None:
    _write(folder / LIVE_CHECK_FILE, dataclasses.asdict(check))


def _read(path: Path, kind: type[T]) -> T | None:
    if not path.is_file():
        return None
    return read_versioned(path, kind, "recording", RECORDINGS_FORMAT, "Restore or delete it")


def _write(path: Path, data: dict[str, Any]) -> None:
    text = json.dumps(
        {"format": RECORDINGS_FORMAT, **data}, indent=1, ensure_ascii=False, default=datetime.isoformat
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Written beside it and then renamed, so that a killed run leaves no half of a file.
        partial = path.with_suffix(".part")
        partial.write_text(text + "\n", encoding="utf-8", errors="backslashreplace", newline="\n")
        partial.replace(path)
    except OSError as error:
        raise RunStopped(f"{shown(path)} cannot be written: {error.strerror}") from None
