"""Reads trials for a page. All that a page shows come through here, so none is a held-back case's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.run import CaseRecord, Run
from nofluke.core.trial import Result, Trial
from nofluke.store.store import Store

_READ_AT_ONCE = 100


class OpenTrial(NamedTuple):
    case: CaseRecord
    trial: Trial
    results: dict[str, Result]


def open_trials(store: Store, run: Run, numbers: Sequence[int]) -> Iterator[tuple[int, OpenTrial]]:
    """Each of these trials after its number, in the order given, but for held-back and unknown ones."""
    cases = {case.id: case for case in run.cases if not case.holdout}
    for start in range(0, len(numbers), _READ_AT_ONCE):
        batch = numbers[start : start + _READ_AT_ONCE]
        by_number = store.checked_trials(run.id, batch)
        for number in filter(by_number.__contains__, batch):
            trial, results = by_number[number]
            if case := cases.get(trial.slot.case):
                yield number, OpenTrial(case, trial, results)
