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
_FIX = "Restore it, or write it again with `nofluke baseline`"


def baseline_text(snapshot: Snapshot) -> str:
    head = {"format": BASELINE_FORMAT, **snapshot.data()}
    cases = [
        f"    {json.dumps(case)}: {json.dumps(counts)}" for case, counts in sorted(head.pop("cases").items())
    ]
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    return "\n".join(["{", *lines, '  "cases": {', ",\n".join(cases), "  }", "}", ""])


def is_baseline(path: Path) -> bool:
    """By its opening, so that a damaged one can be written again."""
    with path.open("rb") as file:
        return bool(re.search(rb'^\W*\{\s*"format": \d+,\s*"suite": .*\s*"target": ', file.read(2000)))


def read_baseline(path: Path) -> Snapshot:
    snapshot = read_versioned(path, Snapshot, "baseline", BASELINE_FORMAT, _FIX)
    for case, counts in snapshot.cases.items():
        if not _adds_up(counts):
            raise SuiteError(f'the counts of the case "{case}" do not add up. {_FIX}', shown(path))
    return snapshot


def _adds_up(counts: CaseCounts) -> bool:
    answered = {key: n for key, n in counts.outcomes.items() if key not in (CRASHED, UNAVAILABLE)}
    if not all(re.fullmatch(f"[PFE]{{{len(counts.checks)}}}", pattern) for pattern in answered):
        return False
    verdicts = {
        name: sum(n for pattern, n in answered.items() if pattern[index] != "E")
        for index, name in enumerate(counts.checks)
    }
    return (
        0 < counts.trials <= _MOST_TRIALS_OF_A_CASE
        and min(counts.outcomes.values()) > 0
        and all(len(values) <= verdicts.get(name, 0) for name, values in counts.scores.items())
    )
