"""The part of a report that a `label` check gives. Its fields are public, as `report.py` says."""

from nofluke.core.frozen import frozen


@frozen
class LabelReport:
    """How a classifier did on one label. Each case counts alike, and a trial without evidence is a miss."""

    precision: float | None  # None if the label was never given
    precision_low: float
    precision_high: float
    recall: float
    recall_low: float
    recall_high: float
    f1: float
    f1_low: float
    f1_high: float
    support: int  # the cases that expect it


@frozen
class MixUp:
    """The trials that gave one wrong answer where one label was expected."""

    expected: str
    answered: str  # another label, or "(not a label)"
    trials: int
    cases: int
    # One of these trials. All three are None if only held-back cases were mixed up so.
    example_case: str | None
    input: str | None
    output: str | None


@frozen
class ClassificationReport:
    """One target's figures under one `label` check. The labels are those that its cases expect."""

    trials: int  # under `repeats: auto`, only those of the rounds that every case has had
    # The means over the labels, in which a label that was never given has a precision of 0.
    macro_f1: float
    macro_f1_low: float
    macro_f1_high: float
    macro_precision: float
    macro_precision_low: float
    macro_precision_high: float
    macro_recall: float
    macro_recall_low: float
    macro_recall_high: float
    labels: dict[str, LabelReport]
    # Trials, by the expected label and then by the answer, without the zeros. An answer is a label,
    # "(not a label)", "(crashed)" or "(no evidence)".
    confusion: dict[str, dict[str, int]]
    mix_ups: list[MixUp]  # the commonest first


@frozen
class LabelFigures:
    """One side of a comparison, on one label."""

    precision: float | None
    recall: float
    f1: float


@frozen
class LabelChange:
    """A label whose figures are not the same in the baseline and in the candidate."""

    label: str
    # Better or worse if it is missed, or wrongly given, less or more often than chance explains. Mixed if
    # one of these two got better and the other worse. Otherwise, not established.
    verdict: str
    stands_out: bool  # whether a move is still shown once the number of labels is allowed for
    baseline: LabelFigures
    candidate: LabelFigures


@frozen
class ClassificationChange:
    """A candidate against the baseline under one `label` check, over the cases that they share."""

    baseline_macro_f1: float
    candidate_macro_f1: float
    labels: list[LabelChange]  # the largest fall in F1 first
