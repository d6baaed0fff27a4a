import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from nofluke.stats.classification import LabelCounts, LabelTable, interval, mean

METRICS = ("precision", "recall", "f1")
TAIL = 0.025

label_counts = st.builds(LabelCounts, st.integers(0, 30), st.integers(0, 30), st.integers(0, 30)).filter(
    lambda counts: counts.right + counts.missed
)


@given(label_counts)
def test_one_label_has_exact_binomial_intervals(counts):
    def exact(right, wrong):
        return tuple(binomtest(right, right + wrong).proportion_ci()) if right + wrong else (0, 1)

    right, missed, wrongly_given, _ = counts
    assert interval("precision", [counts], 1, TAIL) == pytest.approx(exact(right, wrongly_given), abs=1e-8)
    assert interval("recall", [counts], 1, TAIL) == pytest.approx(exact(right, missed), abs=1e-8)
    f1_ends = [2 * end / (1 + end) for end in exact(right, missed + wrongly_given)]
    assert interval("f1", [counts], 1, TAIL) == pytest.approx(f1_ends, abs=1e-8)


@given(st.lists(label_counts, min_size=1, max_size=6), st.sampled_from(METRICS))
def test_an_interval_holds_its_figure_and_narrows_with_repeats(labels, metric):
    wide, narrow = interval(metric, labels, 1, TAIL), interval(metric, labels, 5, TAIL)
    assert 0 <= wide.low <= narrow.low <= mean(metric, labels) <= narrow.high <= wide.high <= 1


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 2), max_size=8), st.lists(st.integers(0, 2), max_size=3))
def test_the_worst_and_the_best_are_those_of_any_answers_that_are_missing(known, expected_by_missing):
    known = [(0, 0), (1, 1), (2, 2), *known]

    def table(pairs, missing=()):
        counts = {
            str(label): LabelCounts(
                right=pairs.count((label, label)),
                missed=sum(expected == label != answer for expected, answer in pairs),
                wrongly_given=sum(answer == label != expected for expected, answer in pairs),
                unknown=missing.count(label),
            )
            for label in range(3)
        }
        return LabelTable(counts, repeats=1)

    with_missing = table(known, expected_by_missing)
    completions = [
        table([*known, *zip(expected_by_missing, answers, strict=True)])
        for answers in itertools.product(range(4), repeat=len(expected_by_missing))  # 3 is not a label
    ]
    for metric, label in itertools.product(METRICS, (None, "0")):
        possible = [completion.counted(metric, label) for completion in completions]
        assert mean(metric, with_missing.worst(metric, label)) == pytest.approx(min(possible))
        assert mean(metric, with_missing.best(label)) == pytest.approx(max(possible))


def test_many_labels_of_one_case_leave_room_for_the_bias_of_f1():
    # Each case is right 60% of the time, and otherwise gives no label, so the true macro-F1 is 75%.
    labels = [LabelCounts(1, 0, 0)] * 60 + [LabelCounts(0, 1, 0)] * 40
    assert interval("f1", labels, 1, TAIL).high > 0.75
