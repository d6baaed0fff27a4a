"""Reads trials for a page. All that a page shows come through here, so none is a held-back case's.

Files that were written into text as base64 come out as files.
"""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.files import File
from nofluke.core.run import CaseRecord, Run
from nofluke.core.trial import Result, Trial
from nofluke.core.values import Fields
from nofluke.readers.named_files import named_case, named_results, named_trial
from nofluke.store.store import Store
from nofluke.views.trial.transcript import MOST_STEPS

_READ_AT_ONCE = 100


class OpenTrial(NamedTuple):
    case: CaseRecord  # for a varied trial, with the input that it was given
    trial: Trial
    results: dict[str, Result]

    @property
    def files(self) -> list[File]:
        """All that its view names: the output's, the case's, and then the steps'."""
        in_steps = (file for step in self.trial.steps[:MOST_STEPS] for file in step.files)
        return [*self.trial.files, *self.case.attachments, *in_steps]


def open_trials(store: Store, run: Run, numbers: Sequence[int]) -> Iterator[tuple[int, OpenTrial]]:
    """Each of these trials after its number, in the order given, but for held-back and unknown ones."""
    cases = {case.id: case for case in run.cases if not case.holdout}
    shown_case = functools.cache(lambda case_id: named_case(cases[case_id]))
    for start in range(0, len(numbers), _READ_AT_ONCE):
        batch = numbers[start : start + _READ_AT_ONCE]
        by_number = store.checked_trials(run.id, batch)
        for number in filter(by_number.__contains__, batch):
            trial, results = by_number[number]
            if trial.slot.case in cases:
                case = shown_case(trial.slot.case)
                if run.variations and trial.slot.target in run.variations.origins:
                    varied_values = Fields(
                        {**cases[case.id].values, **run.variations.changed_fields(trial.slot)}
                    )
                    case = named_case(dataclasses.replace(cases[case.id], values=varied_values))
                yield number, OpenTrial(case, named_trial(trial), named_results(results))
