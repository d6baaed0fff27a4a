"""Which label each trial gave under a `label` check, and the counts of each label that follow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nofluke.core.breakdown import CRASHED, NO_EVIDENCE, NOT_A_LABEL, WrongLabel
from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome, Status
from nofluke.stats.classification import LabelCounts, LabelTable


class CaseAnswers(NamedTuple):
    """The answers of one case's trials. An answer is a label, or one of `OTHER_ANSWERS`."""

    sample: CaseSample
    expected: str
    trials_by_answer: Counter[str]


class Labels:
    """The labels of one check: those that these cases expect."""

    def __init__(self, check: str, cases: Iterable[CaseRecord]) -> None:
        self.check = check
        labels = {case.expected_labels[check] for case in cases if check in case.expected_labels}
        # Sorted, so that the number 1 always goes to the same one where "1" and "1.0" are both labels.
        self._name_by_key = {label.data_key: label.name for label in sorted(labels)}
        self._name_by_key |= {label.key: label.name for label in labels}

    def answer_of(self, trial: Observation, expected: str) -> str:
        """The label that a trial gave, or one of `OTHER_ANSWERS`."""
        if trial.status is Status.CRASHED:
            return CRASHED
        outcome = trial.outcome([self.check])
        if outcome is not Outcome.FAIL:
            return expected if outcome is Outcome.PASS else NO_EVIDENCE
        detail = trial.details.get(self.check)
        answer = self._name_by_key.get(detail.key) if isinstance(detail, WrongLabel) else None
        # A failure can have the right label's key, as the text "1" has where the number 1 was wanted.
        return NOT_A_LABEL if answer is None or answer == expected else answer

    def answers_of(self, sample: CaseSample) -> CaseAnswers:
        """A case's answers. A planned trial that has not run gave no evidence."""
        expected = sample.case.expected_labels[self.check].name
        answers = Counter(self.answer_of(trial, expected) for trial in sample.trials)
        if sample.not_run:
            answers[NO_EVIDENCE] += sample.not_run
        return CaseAnswers(sample, expected, answers)


def label_checks(cases: Iterable[CaseRecord]) -> list[str]:
    """The names of these cases' `label` checks."""
    return list(dict.fromkeys(check for case in cases for check in case.expected_labels))


def label_table(cases: Sequence[CaseAnswers]) -> LabelTable:
    """The counts of each label that these cases expect, by name. Every case has the same weight."""
    right: dict[str, float] = defaultdict(float)
    missed: dict[str, float] = defaultdict(float)
    wrongly_given: dict[str, float] = defaultdict(float)
    unknown: dict[str, float] = defaultdict(float)
    for _, expected, trials_by_answer in cases:
        for answer, trials in trials_by_answer.items():
            share = trials / trials_by_answer.total()
            if answer == expected:
                right[expected] += share
            elif answer == NO_EVIDENCE:
                unknown[expected] += share
            else:
                missed[expected] += share
                wrongly_given[answer] += share
    counts = {
        label: LabelCounts(right[label], missed[label], wrongly_given[label], unknown[label])
        for label in sorted({case.expected for case in cases})
    }
    return LabelTable(counts, repeats=min(case.trials_by_answer.total() for case in cases))
