"""A classifier's labels: their figures, the commonest mix-ups and the confusion matrix, with their trials."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from nofluke.core.label_report import ClassificationReport, LabelReport, MixUp
from nofluke.core.limits import MOST_LABELS_IN_MATRIX
from nofluke.core.units import counted
from nofluke.engine.report.labels.figures import counted_samples
from nofluke.gates.labels.answers import Labels
from nofluke.gates.rounds import rounds_for
from nofluke.render import label_lines
from nofluke.views.parts.words import Fact, estimate_text
from nofluke.views.run.failures import TrialSet
from nofluke.views.run.shown_run import ShownRun

_MOST_LABELS_IN_SMALL_MATRIX = 12
_MOST_MIX_UPS = 5
_ANOTHER_LABEL = "(another label)"

_Pair = tuple[str, str]  # the expected label, and the answer


@dataclass(frozen=True, slots=True)
class LabelRow:
    cells: list[str]  # under `LabelsView.head`
    f1: float
    f1_low: float
    f1_high: float


@dataclass(frozen=True, slots=True)
class MixUpView:
    mistake: str
    counts: str
    example: list[Fact]
    trials: str | None  # the id of its set


@dataclass(frozen=True, slots=True)
class MatrixCell:
    column: int
    text: str
    share: float  # of its row's trials
    is_right: bool = False
    trials: str | None = None  # the id of its set


@dataclass(frozen=True, slots=True)
class MatrixRow:
    label: str
    cells: list[MatrixCell]  # without the zeros


@dataclass(frozen=True, slots=True)
class Matrix:
    title: str
    columns: list[str]
    rows: list[MatrixRow]


@dataclass(frozen=True, slots=True)
class LabelsView:
    title: str
    size: str
    macro_figures: list[Fact]
    head: list[str]
    labels: list[LabelRow]  # the weakest first
    mix_ups: list[MixUpView]
    matrix: Matrix  # of all the labels if they are few, and otherwise of those that are most mixed up
    whole_matrix: Matrix | None  # where `matrix` is only a part, and the whole is not too large to draw
    sets: list[TrialSet]


def labels_views(shown: ShownRun) -> list[LabelsView]:
    """A view for each `label` check of each candidate."""
    views = []
    for target in shown.candidates:
        by_check = shown.report.targets[target].classification
        for check, figures in by_check.items():
            title = "Labels" if len(by_check) == 1 else f"Labels under {check}"
            if len(shown.samples) > 1:
                title += f" of {target}"
            note = label_lines.rounds_note(shown.report.targets[target], check)
            views.append(_view(title, figures, note, _trial_sets(shown, target, check, figures)))
    return views


def _view(title: str, figures: ClassificationReport, note: str, sets: Mapping[_Pair, TrialSet]) -> LabelsView:
    every_label = list(figures.labels)
    whole_matrix = None
    if len(every_label) <= _MOST_LABELS_IN_SMALL_MATRIX:
        matrix = _matrix("Confusion matrix", figures, every_label, sets)
    else:
        most_mixed_up = _most_mixed_up(figures)
        matrix = _matrix(
            f"The {len(most_mixed_up)} labels that are most mixed up", figures, most_mixed_up, sets
        )
        if len(every_label) <= MOST_LABELS_IN_MATRIX:
            whole_matrix = _matrix(
                f"The confusion matrix of all {len(every_label)} labels", figures, every_label, sets
            )
    return LabelsView(
        title=title,
        size=f"{counted(len(every_label), 'label')}, in {counted(figures.trials, 'trial')}. {note}".strip(),
        macro_figures=_macro_figures(figures),
        head=label_lines.LABEL_HEAD,
        labels=[_label_row(name, figures.labels[name]) for name in label_lines.weakest_first(figures)],
        mix_ups=[_mix_up(mix_up, sets) for mix_up in figures.mix_ups[:_MOST_MIX_UPS]],
        matrix=matrix,
        whole_matrix=whole_matrix,
        sets=list(sets.values()),
    )


def _macro_figures(figures: ClassificationReport) -> list[Fact]:
    f1 = estimate_text(figures.macro_f1, figures.macro_f1_low, figures.macro_f1_high, "rate")
    precision = estimate_text(
        figures.macro_precision, figures.macro_precision_low, figures.macro_precision_high, "rate"
    )
    recall = estimate_text(figures.macro_recall, figures.macro_recall_low, figures.macro_recall_high, "rate")
    return [Fact("Macro-F1", f1), Fact("Macro precision", precision), Fact("Macro recall", recall)]


def _label_row(name: str, label: LabelReport) -> LabelRow:
    ends = (round(value, 4) for value in (label.f1, label.f1_low, label.f1_high))
    return LabelRow(label_lines.label_row(name, label), *ends)


def _trial_sets(
    shown: ShownRun, target: str, check: str, figures: ClassificationReport
) -> dict[_Pair, TrialSet]:
    """The trials of each mistake in the confusion matrix, but for those of held-back cases."""
    samples = shown.samples[target]
    labels = Labels(check, (sample.case for sample in samples))
    example_cases = {mix_up.example_case for mix_up in figures.mix_ups}
    in_view = [
        sample
        for sample in counted_samples(samples, check, rounds_for(shown.run, target))
        if not sample.case.holdout
    ]
    numbers: dict[_Pair, list[int]] = defaultdict(list)
    for sample in sorted(in_view, key=lambda sample: sample.case.label not in example_cases):
        expected = sample.case.expected_labels[check].name
        for trial in sorted(sample.trials, key=lambda trial: trial.slot):
            answer = labels.answer_of(trial, expected)
            # The report has another name for a label that only held-back cases have.
            if answer != expected and answer in figures.confusion.get(expected, ()):
                numbers[expected, answer].append(trial.number)
    return {
        pair: TrialSet(":".join([target, check, *pair]), label_lines.mistake_text(*pair), trials)
        for pair, trials in numbers.items()
    }


def _mix_up(mix_up: MixUp, sets: Mapping[_Pair, TrialSet]) -> MixUpView:
    trials = sets.get((mix_up.expected, mix_up.answered))
    texts = {"Case": mix_up.example_case, "Input": mix_up.input, "Output": mix_up.output}
    return MixUpView(
        mistake=label_lines.mistake_text(mix_up.expected, mix_up.answered),
        counts=f"{counted(mix_up.trials, 'trial')}, in {counted(mix_up.cases, 'case')}",
        # Without a set it has only held-back cases, which a page never quotes.
        example=[Fact(label, text) for label, text in texts.items() if text] if trials else [],
        trials=trials.id if trials else None,
    )


def _most_mixed_up(figures: ClassificationReport) -> list[str]:
    """The labels of the commonest mix-ups, each beside the one that it is taken for, and then the weakest."""
    in_mix_ups = [label for mix_up in figures.mix_ups for label in (mix_up.expected, mix_up.answered)]
    names = dict.fromkeys([*in_mix_ups, *label_lines.weakest_first(figures)])
    return [name for name in names if name in figures.labels][:_MOST_LABELS_IN_SMALL_MATRIX]


def _matrix(
    title: str, figures: ClassificationReport, labels: Sequence[str], sets: Mapping[_Pair, TrialSet]
) -> Matrix:
    another_label = [_ANOTHER_LABEL] if len(labels) < len(figures.labels) else []
    columns = [*labels, *another_label, *label_lines.other_columns(figures)]
    positions = {answer: position for position, answer in enumerate(columns)}
    rows = [
        MatrixRow(label, list(_cells(label, figures.confusion[label], positions, sets))) for label in labels
    ]
    return Matrix(title, columns, rows)


def _cells(
    label: str, answers: Mapping[str, int], positions: Mapping[str, int], sets: Mapping[_Pair, TrialSet]
) -> Iterator[MatrixCell]:
    by_column: Counter[str] = Counter()
    for answer, trials in answers.items():
        by_column[answer if answer in positions else _ANOTHER_LABEL] += trials
    for answer, trials in by_column.items():
        trial_set = sets.get((label, answer))
        yield MatrixCell(
            column=positions[answer],
            text=f"{trials:,}",
            share=round(trials / by_column.total(), 3),
            is_right=answer == label,
            trials=trial_set.id if trial_set else None,
        )
