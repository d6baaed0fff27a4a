"""One target's precision, recall, F1, confusion matrix and mix-ups, under each of its `label` checks."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from nofluke.core.breakdown import CRASHED, NO_EVIDENCE
from nofluke.core.gate import USUAL_TAILS, CaseSample, Tails
from nofluke.core.label_report import ClassificationReport, LabelReport, MixUp
from nofluke.core.limits import MOST_MIX_UPS
from nofluke.engine.report.examples import ReadEvidence, example_of
from nofluke.engine.report.labels.shown_names import stand_in_names
from nofluke.gates.labels.answers import CaseAnswers, Labels, label_checks, label_table
from nofluke.gates.rounds import shared_tails, with_whole_rounds_planned
from nofluke.gates.samples import opening_of
from nofluke.stats.classification import LabelTable, Metric, interval
from nofluke.stats.intervals import Interval


def classification_reports(
    samples: Sequence[CaseSample], further_rounds: Sequence[int], read: ReadEvidence, *, reveal: bool
) -> dict[str, ClassificationReport]:
    """The report of each `label` check that has a trial, on the same rounds as a gate on all its cases."""
    cases = [sample.case for sample in samples]
    tails = shared_tails(USUAL_TAILS, further_rounds)
    reports = {}
    for check in label_checks(cases):
        labels = Labels(check, cases)
        answers = [labels.answers_of(sample) for sample in counted_samples(samples, check, further_rounds)]
        if answers:
            stand_ins = stand_in_names(check, cases, reveal=reveal)
            mix_ups = _mix_ups(labels, answers, stand_ins, read, reveal=reveal)
            reports[check] = _report(answers, mix_ups, stand_ins, tails)
    return reports


def counted_samples(
    samples: Sequence[CaseSample], check: str, further_rounds: Sequence[int]
) -> list[CaseSample]:
    """The samples of a check's cases, with only the trials that its figures count."""
    labelled = [sample for sample in samples if check in sample.case.expected_labels]
    whole_rounds = opening_of(with_whole_rounds_planned(labelled, further_rounds))
    # With none planned, no trial counts as missing for not having run. Only gates count those.
    return [dataclasses.replace(sample, planned=0) for sample in whole_rounds if sample.trials]


def _report(
    cases: Sequence[CaseAnswers], mix_ups: list[MixUp], stand_ins: Mapping[str, str], tails: Tails
) -> ClassificationReport:
    table = label_table(cases)
    support = Counter(case.expected for case in cases)
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        for answer, trials in case.trials_by_answer.items():
            confusion[case.expected][stand_ins.get(answer, answer)] += trials

    # Sorted by the names that are shown, so that a hidden label's place does not give it away.
    label_by_name = dict(sorted((stand_ins.get(label, label), label) for label in table.counts))
    macro = _label_report(table, None, len(cases), tails)
    return ClassificationReport(
        trials=sum(case.trials_by_answer.total() for case in cases),
        macro_f1=macro.f1,
        macro_f1_low=macro.f1_low,
        macro_f1_high=macro.f1_high,
        macro_precision=macro.precision or 0.0,
        macro_precision_low=macro.precision_low,
        macro_precision_high=macro.precision_high,
        macro_recall=macro.recall,
        macro_recall_low=macro.recall_low,
        macro_recall_high=macro.recall_high,
        labels={
            name: _label_report(table, label, support[label], tails) for name, label in label_by_name.items()
        },
        confusion={name: dict(sorted(confusion[label].items())) for name, label in label_by_name.items()},
        mix_ups=mix_ups,
    )


def _label_report(table: LabelTable, label: str | None, support: int, tails: Tails) -> LabelReport:
    def bounds(metric: Metric) -> Interval:
        return Interval(
            interval(metric, table.worst(metric, label), table.repeats, tails.passing).low,
            interval(metric, table.best(label), table.repeats, tails.failing).high,
        )

    precision, recall, f1 = bounds("precision"), bounds("recall"), bounds("f1")
    return LabelReport(
        precision=table.counted("precision", label),
        precision_low=precision.low,
        precision_high=precision.high,
        recall=table.counted("recall", label) or 0.0,
        recall_low=recall.low,
        recall_high=recall.high,
        f1=table.counted("f1", label) or 0.0,
        f1_low=f1.low,
        f1_high=f1.high,
        support=support,
    )


def _mix_ups(
    labels: Labels,
    cases: Sequence[CaseAnswers],
    stand_ins: Mapping[str, str],
    read: ReadEvidence,
    *,
    reveal: bool,
) -> list[MixUp]:
    cases_by_pair: dict[tuple[str, str], list[CaseAnswers]] = defaultdict(list)
    trials_by_pair: Counter[tuple[str, str]] = Counter()
    for case in cases:
        for answer, trials in case.trials_by_answer.items():
            if answer not in (case.expected, CRASHED, NO_EVIDENCE):
                cases_by_pair[case.expected, answer].append(case)
                trials_by_pair[case.expected, answer] += trials

    def mix_up(expected: str, answered: str) -> MixUp:
        mixed_up = cases_by_pair[expected, answered]
        without_example = MixUp(
            expected=stand_ins.get(expected, expected),
            answered=stand_ins.get(answered, answered),
            trials=trials_by_pair[expected, answered],
            cases=len(mixed_up),
            example_case=None,
            input=None,
            output=None,
        )
        quotable = [case for case in mixed_up if reveal or not case.sample.case.holdout]
        if not quotable:
            return without_example
        sample = max(quotable, key=lambda case: case.trials_by_answer[answered]).sample
        trials = [trial for trial in sample.trials if labels.answer_of(trial, expected) == answered]
        example = example_of(sample.case, min(trials, key=lambda trial: trial.slot), labels.check, read)
        return dataclasses.replace(
            without_example, example_case=sample.case.label, input=example.input, output=example.output
        )

    commonest = sorted(
        trials_by_pair, key=lambda pair: (-trials_by_pair[pair], -len(cases_by_pair[pair]), pair)
    )
    return [mix_up(expected, answered) for expected, answered in commonest[:MOST_MIX_UPS]]
