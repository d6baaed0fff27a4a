"""The calibration file: counts for each exact judge, without any output."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.judge import Confusion, Tallied
from nofluke.core.workspace import shown
from nofluke.readers.formats import read_versioned

CALIBRATION_FILE = "judge-calibration.json"
CALIBRATION_FORMAT = 1
_FIX = "Restore it, or delete it and run `nofluke judge calibrate`"


@dataclass(frozen=True, slots=True)
class Calibration:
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


def _named(value: Any) -> Any:
    value = value._asdict() if hasattr(value, "_asdict") else value
    return {key: _named(item) for key, item in value.items()} if isinstance(value, dict) else value


@dataclass(frozen=True, slots=True)
class _File:
    judges: dict[str, Calibration]


def calibration_text(judges: dict[str, Calibration]) -> str:
    entries = {judge: _named(dataclasses.asdict(found)) for judge, found in sorted(judges.items())}
    return json.dumps({"format": CALIBRATION_FORMAT, "judges": entries}, indent=1) + "\n"


def read_calibrations(folder: Path) -> dict[str, Calibration]:
    """By the judge's fingerprint."""
    path = folder / CALIBRATION_FILE
    if not path.exists():
        return {}
    judges = read_versioned(path, _File, "calibration", CALIBRATION_FORMAT, _FIX).judges
    for found in judges.values():
        tallies = [found.overall, *(tally for values in found.slices.values() for tally in values.values())]
        counts = [found.held_back, found.sampled, found.real, *(side for tally in tallies for side in tally)]
        if not all(0 <= cell < 1e12 for side in counts for cell in side):
            raise SuiteError(f'the counts of "{found.check}" are impossible. {_FIX}', shown(path))
    return judges
