"""Counts how one target did on each field, for the checks that compare data field by field.

A stored result names only the fields that were mistaken, so every other field that its case expects passed.
As in `target_summary.py`, counts take in every first attempt, and rates only whole rounds.
"""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from nofluke.core.breakdown import FieldMistakes
from nofluke.core.field_report import FieldReport
from nofluke.core.frozen import frozen
from nofluke.core.gate import USUAL_TAILS, CaseSample, Tails, Tally
from nofluke.core.ledger import Observation
from nofluke.core.limits import MOST_FIELD_ROWS, MOST_INVENTED_FIELDS
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome
from nofluke.gates.bounds import RateBounds
from nofluke.gates.rounds import shared_tails, with_whole_rounds_planned
from nofluke.gates.samples import opening_of

_NO_MISTAKES = FieldMistakes()


class _CaseCounts:
    """Some trials of one case under one check. Each counter holds a number of trials by field."""

    def __init__(self, trials: Sequence[Observation], case: CaseRecord, check: str) -> None:
        self.trials = len(trials)
        self.errors = sum(trial.outcome([check]) is Outcome.ERROR for trial in trials)
        self.failed: Counter[str] = Counter()
        self.missing: Counter[str] = Counter()
        self.invented: Counter[str] = Counter()
        self.wrong: Counter[str] = Counter()
        self.singled_out: Counter[str] = Counter()  # failures that say more than "there was no answer"
        for trial in trials:
            mistakes = mistakes_of(trial, case, check)
            if mistakes is _NO_MISTAKES:
                continue
            # Sets, because two names can become one when a secret is taken out of them.
            names = {*mistakes.missing, *mistakes.invented, *mistakes.wrong}
            self.failed.update(names)
            self.missing.update(set(mistakes.missing))
            self.invented.update(set(mistakes.invented))
            self.wrong.update(set(mistakes.wrong))
            if check in trial.details:
                self.singled_out.update(names)

    def tally(self, name: str) -> Tally:
        failed = self.failed[name]
        return Tally(passed=self.trials - failed - self.errors, failed=failed, missing=self.errors)


@frozen
class _CountedCase:
    label: str
    may_be_shown: bool
    all_trials: _CaseCounts
    planned_trials: _CaseCounts


@dataclass(slots=True)
class _Field:
    """The cases that expect one field, or in which it was invented."""

    name: str
    cases: list[_CountedCase] = field(default_factory=list)
    cases_expecting: int = 0

    def failures(self) -> int:
        return sum(case.all_trials.failed[self.name] for case in self.cases)

    def planned_tallies(self) -> list[Tally]:
        return [case.planned_trials.tally(self.name) for case in self.cases if case.planned_trials.trials]


def field_reports(
    samples: Sequence[CaseSample], further_rounds: Sequence[int], *, reveal: bool
) -> dict[str, dict[str, FieldReport]]:
    """By check and then by field: the weakest first, and last those that no case expects.

    Held-back cases are counted. A name that only they have is part of their text, so it needs `reveal`.
    """
    checks = dict.fromkeys(check for sample in samples for check in sample.case.expected_fields)
    tails = shared_tails(USUAL_TAILS, further_rounds)
    in_whole_rounds = with_whole_rounds_planned(samples, further_rounds)
    reports = {}
    for check in checks:
        fields = _fields_of(check, in_whole_rounds, reveal=reveal)
        reports[check] = {found.name: _report(found, tails) for found in _rows(fields)}
    return reports


def mistakes_of(trial: Observation, case: CaseRecord, check: str) -> FieldMistakes:
    """The fields that a trial got wrong. A crash, or an answer that could not be read, gave none of them."""
    if trial.outcome([check]) is not Outcome.FAIL:
        return _NO_MISTAKES
    detail = trial.details.get(check)
    if isinstance(detail, FieldMistakes):
        return detail
    return FieldMistakes(missing=tuple(case.expected_fields[check]))


def _fields_of(check: str, samples: Sequence[CaseSample], *, reveal: bool) -> list[_Field]:
    cases_by_name: dict[str, list[_CountedCase]] = defaultdict(list)
    cases_expecting: Counter[str] = Counter()
    for sample in samples:
        if check not in sample.case.expected_fields or not sample.trials:
            continue
        case = _counted_case(sample, check, reveal=reveal)
        expected = dict.fromkeys(sample.case.expected_fields[check])
        cases_expecting.update(expected.keys())
        made_up = sorted(case.all_trials.failed.keys() - expected.keys())
        for name in [*expected, *made_up]:
            cases_by_name[name].append(case)
    return [
        _Field(name, cases, cases_expecting[name])
        for name, cases in cases_by_name.items()
        if any(case.may_be_shown for case in cases)
    ]


def _counted_case(sample: CaseSample, check: str, *, reveal: bool) -> _CountedCase:
    all_trials = planned_trials = _CaseCounts(sample.trials, sample.case, check)
    planned = [trial for opening in opening_of([sample]) for trial in opening.trials]
    if len(planned) < len(sample.trials):
        planned_trials = _CaseCounts(planned, sample.case, check)
    return _CountedCase(sample.case.label, reveal or not sample.case.holdout, all_trials, planned_trials)


def _rows(fields: Sequence[_Field]) -> list[_Field]:
    """Those that the report has room for. Fields that tie stay in the order that the cases give them."""
    expected = sorted((found for found in fields if found.cases_expecting), key=_weakest_first)
    made_up = sorted(
        (found for found in fields if not found.cases_expecting), key=_Field.failures, reverse=True
    )
    return expected[:MOST_FIELD_ROWS] + made_up[:MOST_INVENTED_FIELDS]


def _weakest_first(found: _Field) -> tuple[float, int]:
    rates = [tally.passed / tally.total for tally in found.planned_tallies()]
    return statistics.fmean(rates) if rates else 1, -found.failures()


def _report(found: _Field, tails: Tails) -> FieldReport:
    name = found.name
    counts = [case.all_trials for case in found.cases]
    passed = errors = 0
    rate = low = high = None
    if found.cases_expecting:
        passed = sum(count.tally(name).passed for count in counts)
        errors = sum(count.errors for count in counts)
        if tallies := found.planned_tallies():
            bounds = RateBounds.of(tallies)
            rate = bounds.worst.rate
            low, high = bounds.interval("suite", tails)
    return FieldReport(
        passed=passed,
        failed=found.failures(),
        errors=errors,
        missing=sum(count.missing[name] for count in counts),
        invented=sum(count.invented[name] for count in counts),
        wrong=sum(count.wrong[name] for count in counts),
        cases=found.cases_expecting,
        rate=rate,
        low=low,
        high=high,
        example_case=_example_case(found),
    )


def _example_case(found: _Field) -> str | None:
    """The case that shows the mistake most often. A crash fails every field, so it is the last resort."""

    def how_telling(case: _CountedCase) -> tuple[int, int]:
        return case.all_trials.singled_out[found.name], case.all_trials.failed[found.name]

    failing = [case for case in found.cases if case.may_be_shown and case.all_trials.failed[found.name]]
    return max(failing, key=how_telling).label if failing else None
