"""Which of a classifier's labels moved from the baseline.

A label can move in two ways: its own cases get it more or less often, and so do the other cases. Each is a
change in a rate on the same cases, and is tested as the pass rate's is.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.breakdown import NO_EVIDENCE
from nofluke.core.gate import USUAL_TAILS, CaseSample
from nofluke.core.label_report import ClassificationChange, LabelChange, LabelFigures
from nofluke.core.moments import Moments
from nofluke.engine.report.labels.shown_names import stand_in_names
from nofluke.gates.bounds import ROUNDING
from nofluke.gates.labels.answers import CaseAnswers, Labels, label_checks, label_table
from nofluke.gates.paired_cases import baseline_mostly_crashed
from nofluke.gates.rounds import shared_tails, with_whole_rounds_planned
from nofluke.gates.samples import opening_of
from nofluke.stats.classification import LabelTable
from nofluke.stats.scores import worst_and_best

_WAYS_TO_MOVE = 2


class _Pair(NamedTuple):
    """One case's answers in both versions."""

    before: CaseAnswers
    after: CaseAnswers


def classification_changes(
    samples: Sequence[CaseSample], further_rounds: Sequence[int], *, reveal: bool
) -> dict[str, ClassificationChange]:
    """The change under each `label` check that both sides have, on whole rounds of the shared cases."""
    cases = [sample.case for sample in samples]
    tail = shared_tails(USUAL_TAILS, further_rounds).passing
    changes = {}
    for check in label_checks(cases):
        labels = Labels(check, cases)
        labelled = [sample for sample in samples if check in sample.case.expected_labels]
        pairs = [
            # An edited label is another check, so the two sides expect the same one.
            _Pair(labels.answers_of(sample.baseline), labels.answers_of(sample))
            for sample in opening_of(with_whole_rounds_planned(labelled, further_rounds))
            if sample.baseline and sample.baseline.planned and check in sample.baseline.checks
        ]
        if pairs:
            changes[check] = _change(pairs, stand_in_names(check, cases, reveal=reveal), tail)
    return changes


def _change(pairs: Sequence[_Pair], stand_ins: dict[str, str], tail: float) -> ClassificationChange:
    before, after = label_table([pair.before for pair in pairs]), label_table([pair.after for pair in pairs])
    is_comparable = not baseline_mostly_crashed([pair.after.sample for pair in pairs])
    # Any of the labels could move by chance, in either way, so they share that chance.
    shared_tail = tail / (_WAYS_TO_MOVE * len(before.counts))

    # A case in which no trial gave the label, or could have, adds nothing to the label's tests.
    pairs_by_answer: dict[str, dict[int, _Pair]] = defaultdict(dict)  # by position, so none counts twice
    for position, pair in enumerate(pairs):
        for answer in {*pair.before.trials_by_answer, *pair.after.trials_by_answer}:
            pairs_by_answer[answer][position] = pair

    moved = []
    for label in before.counts:
        old, new = _figures(before, label), _figures(after, label)
        if _are_equal(old, new):
            continue
        involved = list((pairs_by_answer[label] | pairs_by_answer[NO_EVIDENCE]).values())
        verdict = _verdict(label, involved, tail) if is_comparable else "not established"
        stands_out = verdict != "not established" and _verdict(label, involved, shared_tail) == verdict
        moved.append(LabelChange(stand_ins.get(label, label), verdict, stands_out, old, new))
    moved.sort(key=lambda change: (change.candidate.f1 - change.baseline.f1, change.label))
    return ClassificationChange(_figures(before, None).f1, _figures(after, None).f1, moved)


def _figures(table: LabelTable, label: str | None) -> LabelFigures:
    return LabelFigures(
        precision=table.counted("precision", label),
        recall=table.counted("recall", label) or 0.0,
        f1=table.counted("f1", label) or 0.0,
    )


def _are_equal(old: LabelFigures, new: LabelFigures) -> bool:
    if (old.precision is None) != (new.precision is None):
        return False
    return abs(old.recall - new.recall) < ROUNDING and abs(old.f1 - new.f1) < ROUNDING


def _verdict(label: str, pairs: Sequence[_Pair], tail: float) -> str:
    own = [pair for pair in pairs if pair.after.expected == label]
    others = [pair for pair in pairs if pair.after.expected != label]
    # Giving the label more often is good on its own cases, and bad on the others.
    moves = {_direction(label, own, tail), -_direction(label, others, tail)}
    if {1, -1} <= moves:
        return "mixed"
    if 1 in moves:
        return "better"
    return "worse" if -1 in moves else "not established"


def _direction(label: str, pairs: Sequence[_Pair], tail: float) -> int:
    """1 or -1 if these cases get the label more or less often, whatever missing trials gave. Otherwise 0."""
    if not pairs:
        return 0
    given = [(_times_given(label, pair.before), _times_given(label, pair.after)) for pair in pairs]
    least, most = worst_and_best(given)
    if least.suite(tail).low > 0:
        return 1
    return -1 if most.suite(tail).high < 0 else 0


def _times_given(label: str, case: CaseAnswers) -> Moments:
    """A case's trials as 1 where they gave the label, and 0 where they did not."""
    answers = case.trials_by_answer
    missing = answers[NO_EVIDENCE]
    return Moments(answers.total() - missing, answers[label], answers[label], missing)
