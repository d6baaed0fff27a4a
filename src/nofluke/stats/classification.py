"""Precision, recall and F1 with their intervals, for one label and as a macro average.

Each case has a weight of 1, which its trials share, so the counts are fractions. Precision and recall are
rates, and get Clopper-Pearson intervals. So does J = right / (right + both kinds of mistake), and F1 is
2J / (1 + J). "Classifiers" in docs/methods.md has the method and its measured coverage.
"""

import functools
import heapq
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nofluke.stats.intervals import Interval, clopper_pearson

Metric = Literal["precision", "recall", "f1"]

# One mistake hurts two labels, so their errors are not independent. This was tuned by simulation.
_MACRO_WIDENING = 1.6
_ROUNDING = 1e-9


class LabelCounts(NamedTuple):
    """How one label fared, in cases."""

    right: float  # true positives
    missed: float  # false negatives
    wrongly_given: float  # false positives
    unknown: float = 0.0  # its own cases' trials that gave no evidence, which the other three leave out


@dataclass(frozen=True)
class LabelTable:
    """The counts of every label. A method's `label` is one of them, or None for the macro average."""

    counts: Mapping[str, LabelCounts]
    repeats: int  # the fewest trials of any case

    def counted(self, metric: Metric, label: str | None) -> float | None:
        """The figure with missing evidence as a miss. A label that was never given has no precision."""
        counts = [_with_unknown_missed(own) for own in self._chosen(label)]
        return mean(metric, counts) if label is None else _value(metric, counts[0])

    def worst(self, metric: Metric, label: str | None) -> list[LabelCounts]:
        """The counts if each trial without evidence had given the wrong label that hurts most."""
        all_unknown = self._all_unknown
        chosen = self._chosen(label)
        counts = [_with_unknown_missed(own) for own in chosen]
        if label is not None:
            return [_wrongly_given_more(counts[0], all_unknown - chosen[0].unknown)]
        if metric == "recall" or not all_unknown:
            return counts
        most_for_each = [all_unknown - own.unknown for own in chosen]
        trials = math.ceil(all_unknown * self.repeats - _ROUNDING) or 1
        return _with_wrong_labels_spread(metric, counts, most_for_each, all_unknown / trials, trials)

    def best(self, label: str | None) -> list[LabelCounts]:
        """The counts if each trial without evidence had given the right label."""
        return [
            LabelCounts(counts.right + counts.unknown, counts.missed, counts.wrongly_given)
            for counts in self._chosen(label)
        ]

    @functools.cached_property
    def _all_unknown(self) -> float:
        return math.fsum(counts.unknown for counts in self.counts.values())

    def _chosen(self, label: str | None) -> list[LabelCounts]:
        return list(self.counts.values()) if label is None else [self.counts[label]]


def mean(metric: Metric, labels: Sequence[LabelCounts]) -> float:
    """The mean over these labels. One that was never given has a precision of 0, as in scikit-learn."""
    return statistics.fmean(_value(metric, counts) or 0.0 for counts in labels)


def interval(metric: Metric, labels: Sequence[LabelCounts], weight: float, tail: float) -> Interval:
    """The interval of the mean over these labels, where each case is worth `weight` independent trials."""
    intervals = [_label_interval(metric, counts, weight, tail) for counts in labels]
    if len(labels) == 1:
        return intervals[0]
    lows, highs = zip(*intervals, strict=True)
    values = [_value(metric, counts) for counts in labels]
    # A precision of 0/0 could be anything.
    for_low = [0.0 if value is None else value for value in values]
    for_high = [1.0 if value is None else value for value in values]
    below = _MACRO_WIDENING * math.dist(for_low, lows) / len(labels)
    above = _MACRO_WIDENING * math.dist(for_high, highs) / len(labels)

    # One bad case can hurt many labels, so the mean is never known better than the accuracy is.
    pooled = LabelCounts(*map(math.fsum, zip(*labels, strict=True)))
    accuracy = mean("recall", [pooled])
    accuracy_low, accuracy_high = _label_interval("recall", pooled, weight, tail)
    below, above = max(below, accuracy - accuracy_low), max(above, accuracy_high - accuracy)

    # On few trials a counted F1 tends to be too low, and a counted precision can be off either way. That
    # shifts every label alike, so a mean over many small labels does not average it out.
    bias = statistics.fmean(_bias(metric, counts, weight) for counts in labels)
    if metric == "precision":
        below, above = below + bias, above + bias
    elif metric == "f1":
        above += bias / 2

    low = max(statistics.fmean(for_low) - below, statistics.fmean(lows))
    high = min(statistics.fmean(for_high) + above, statistics.fmean(highs))
    return Interval(low, high)


def _bias(metric: Metric, counts: LabelCounts, weight: float) -> float:
    """The size of a ratio's bias: its share of mistakes, over the number of trials that it rests on."""
    mistakes = _mistakes(metric, counts)
    total = counts.right + mistakes
    return (mistakes / total) / (total * weight) if total else 0.0


def _label_interval(metric: Metric, counts: LabelCounts, weight: float, tail: float) -> Interval:
    total = counts.right + _mistakes(metric, counts)
    if not total:
        return Interval(0.0, 1.0)
    low, high = clopper_pearson(counts.right / total, total * weight, tail)
    if metric == "f1":
        return Interval(2 * low / (1 + low), 2 * high / (1 + high))
    return Interval(low, high)


def _mistakes(metric: Metric, counts: LabelCounts) -> float:
    if metric == "precision":
        return counts.wrongly_given
    return counts.missed if metric == "recall" else counts.missed + counts.wrongly_given


def _value(metric: Metric, counts: LabelCounts) -> float | None:
    right = 2 * counts.right if metric == "f1" else counts.right
    total = right + _mistakes(metric, counts)
    return right / total if total else None


def _with_unknown_missed(counts: LabelCounts) -> LabelCounts:
    return LabelCounts(counts.right, counts.missed + counts.unknown, counts.wrongly_given)


def _wrongly_given_more(counts: LabelCounts, more: float) -> LabelCounts:
    return counts._replace(wrongly_given=counts.wrongly_given + max(0.0, more))


def _with_wrong_labels_spread(
    metric: Metric, labels: Sequence[LabelCounts], most_for_each: Sequence[float], weight: float, trials: int
) -> list[LabelCounts]:
    """The counts after so many more wrong answers of this weight, placed to lower the mean most.

    Charging each of them to every label would overstate the harm as many times as there are labels. A label
    loses less with each further wrong answer, so giving each where it hurts most finds the lowest mean.
    """
    labels, room = list(labels), list(most_for_each)

    def change(index: int) -> float:
        after = _wrongly_given_more(labels[index], weight)
        return mean(metric, [after]) - mean(metric, [labels[index]])

    by_change = [(change(index), index) for index in range(len(labels)) if room[index] > _ROUNDING]
    heapq.heapify(by_change)
    for _ in range(trials):
        if not by_change:
            break
        _, index = heapq.heappop(by_change)
        labels[index] = _wrongly_given_more(labels[index], weight)
        room[index] -= weight
        if room[index] > _ROUNDING:
            heapq.heappush(by_change, (change(index), index))
    return labels
