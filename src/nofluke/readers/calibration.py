"""The calibration file: counts for each exact judge, without any output."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.judge import Confusion, Tallied
from nofluke.core.workspace import shown
from nofluke.readers.formats import read_versioned

CALIBRATION_FILE = "judge-calibration.json"
CALIBRATION_FORMAT = 1
_LARGEST_COUNT = 1e12
_FIX = "Restore it, or delete it and run `nofluke judge calibrate`"


@frozen
class Calibration:
    """How one exact judge did against people's labels. The field names are those of the file."""

    suite: str  # the file's name
    profile: str | None
    check: str
    models: list[str]  # those that answered
    made: str
    overall: Tallied
    held_back: Confusion
    sampled: Confusion  # over trials that were drawn at random
    slices: dict[str, dict[str, Tallied]]  # by field, then value
    biases: list[str]
    real: Confusion  # without the answers that people wrote
    wordings: list[str]  # fingerprints of the criterion as it was filled in
    addresses: str  # a fingerprint of where the judge was served
    # Only for a user's subclass of a built-in judge. See engine/prepare/judge_fingerprints.py.
    full_fingerprint: str | None = None
    labels: str = ""  # a fingerprint of the labels that were counted, which shows when there are new ones


def _named(value: Any) -> Any:
    """The value with its named tuples as mappings, since JSON would write them as bare lists."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    return {key: _named(item) for key, item in value.items()} if isinstance(value, dict) else value


@frozen
class _File:
    judges: dict[str, Calibration]


def calibration_text(judges: dict[str, Calibration]) -> str:
    """The content of a calibration file, from calibrations by the judge's fingerprint."""
    entries = {judge: _named(dataclasses.asdict(judges[judge])) for judge in sorted(judges)}
    for entry in entries.values():
        if entry["full_fingerprint"] is None:
            del entry["full_fingerprint"]
    return json.dumps({"format": CALIBRATION_FORMAT, "judges": entries}, indent=1) + "\n"


def read_calibrations(folder: Path) -> dict[str, Calibration]:
    """The calibrations beside a suite, by the judge's fingerprint."""
    path = folder / CALIBRATION_FILE
    if not path.exists():
        return {}
    judges = read_versioned(path, _File, "calibration", CALIBRATION_FORMAT, _FIX).judges
    for calibration in judges.values():
        counts = (count for confusion in _confusions_in(calibration) for count in confusion)
        if not all(0 <= count < _LARGEST_COUNT for count in counts):
            raise SuiteError(f'the counts of "{calibration.check}" are impossible. {_FIX}', shown(path))
    return judges


def _confusions_in(calibration: Calibration) -> Iterator[Confusion]:
    yield from (calibration.held_back, calibration.sampled, calibration.real)
    slices = [tally for values in calibration.slices.values() for tally in values.values()]
    for tally in (calibration.overall, *slices):
        yield from (tally.counted, tally.weighted)
