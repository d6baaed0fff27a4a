"""The baseline file: a snapshot as JSON, with one line for each case so that it diffs well."""

import json
import re
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.snapshot import CRASHED, UNAVAILABLE, CaseCounts, Snapshot
from nofluke.core.workspace import shown
from nofluke.readers.formats import read_versioned

BASELINE_FORMAT = 1

_MOST_TRIALS_OF_A_CASE = 1_000_000
_OPENING = re.compile(rb'\W*\{\s*"format": \d+,\s*"suite": .*\s*"target": ')
_OPENING_BYTES = 2000
_FIX = "Restore it, or write it again with `nofluke baseline`"


def baseline_text(snapshot: Snapshot) -> str:
    """The content of a baseline file."""
    head = {"format": BASELINE_FORMAT, **snapshot.data()}
    cases = [
        f"    {json.dumps(case)}: {json.dumps(counts)}" for case, counts in sorted(head.pop("cases").items())
    ]
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    return "\n".join(["{", *lines, '  "cases": {', ",\n".join(cases), "  }", "}", ""])


def is_baseline(path: Path) -> bool:
    """Whether a file is a baseline. Only its opening is read, so that a damaged one can be written again."""
    with path.open("rb") as file:
        return bool(_OPENING.match(file.read(_OPENING_BYTES)))


def read_baseline(path: Path) -> Snapshot:
    """The snapshot in a baseline file. Raises SuiteError, also for counts that no run could have given."""
    snapshot = read_versioned(path, Snapshot, "baseline", BASELINE_FORMAT, _FIX)
    for case, counts in snapshot.cases.items():
        if not _adds_up(counts):
            raise SuiteError(f'the counts of the case "{case}" do not add up. {_FIX}', shown(path))
    return snapshot


def _adds_up(counts: CaseCounts) -> bool:
    # A pattern has a letter for each check: P for a pass, F for a failure, and E for an error.
    answered = {
        pattern: trials
        for pattern, trials in counts.outcomes.items()
        if pattern not in (CRASHED, UNAVAILABLE)
    }
    if not all(re.fullmatch(f"[PFE]{{{len(counts.checks)}}}", pattern) for pattern in answered):
        return False
    verdicts = {
        name: sum(trials for pattern, trials in answered.items() if pattern[index] != "E")
        for index, name in enumerate(counts.checks)
    }
    return (
        0 < counts.trials <= _MOST_TRIALS_OF_A_CASE
        and min(counts.outcomes.values()) > 0
        and all(len(values) <= verdicts.get(name, 0) for name, values in counts.scores.items())
    )
