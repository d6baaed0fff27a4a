import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nofluke.stats.intervals import RateSummary, clopper_pearson, student_interval
from nofluke.stats.repeats import pass_all_k, pass_any_k, quantile
from nofluke.stats.sizes import smallest

TAIL = 0.025

counts = st.integers(1, 30).flatmap(lambda trials: st.tuples(st.integers(0, trials), st.just(trials)))
suites = st.lists(counts, min_size=1, max_size=40)


@pytest.mark.parametrize(
    ("passes", "repeats", "suite", "traffic"),
    [
        ([5] * 20, 5, (0.9638, 1), (0.8316, 1)),
        ([4] * 3 + [5] * 17, 5, (0.9148, 0.9938), (0.8108, 0.9929)),
        ([4] * 5 + [5] * 15, 5, (0.8872, 0.9836), (0.7955, 0.9813)),
        ([0] + [5] * 19, 5, (0.9116, 0.9836), (0.7513, 0.9987)),
        ([0] * 14 + [1] * 12 + [2] * 10 + [3] * 4 + [4] * 10, 4, (0.3565, 0.4835), (0.3142, 0.5333)),
    ],
)
def test_reference_intervals_to_four_places(passes, repeats, suite, traffic):
    summary = RateSummary.of(passes, [repeats] * len(passes))
    assert tuple(round(end, 4) for end in summary.suite(TAIL)) == suite
    assert tuple(round(end, 4) for end in summary.traffic(TAIL)) == traffic


@given(counts)
def test_one_trial_a_case_gives_scipys_exact_interval(count):
    passes, size = count
    exact = pytest.approx(tuple(stats.binomtest(passes, size).proportion_ci()), abs=1e-8)
    summary = RateSummary.of([1] * passes + [0] * (size - passes), [1] * size)
    assert clopper_pearson(passes / size, size, TAIL) == exact
    assert summary.suite(TAIL) == exact
    assert summary.traffic(TAIL) == exact


@given(suites, st.sampled_from(["suite", "traffic"]))
def test_intervals_hold_the_rate_mirror_and_widen_with_confidence(suite, basis):
    passes, trials = zip(*suite, strict=True)
    summary, mirror = RateSummary.of(passes, trials), RateSummary.of([n - k for k, n in suite], trials)
    low, high = getattr(summary, basis)(TAIL)
    wider = getattr(summary, basis)(TAIL / 10)
    assert 0 <= wider.low <= low <= summary.rate <= high <= wider.high <= 1
    assert getattr(mirror, basis)(TAIL) == pytest.approx((1 - high, 1 - low), abs=1e-7)


def test_many_trials_of_one_case_do_not_stand_in_for_another():
    summary = RateSummary.of([1000, 1], [1000, 1])
    assert summary.suite(TAIL).low < 0.2
    assert RateSummary.of([1000, 0], [1000, 1]).rate == 0.5


@pytest.mark.parametrize(("limit", "trials"), [(0.9, 36), (0.95, 72), (0.99, 368)])
def test_trials_that_clear_a_limit_with_no_failure(limit, trials):
    assert smallest(lambda size: clopper_pearson(1, size, TAIL).low > limit) == trials


@given(st.lists(st.integers(-100, 100), min_size=10, max_size=30, unique=True))
def test_student_interval_matches_scipy(values):
    assert student_interval(values, TAIL) == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )
    assert student_interval(values[:9], TAIL) is None


@given(counts)
def test_pass_k_is_hypergeometric(count):
    passes, trials = count
    for k, rate in pass_all_k([passes], [trials]).items():
        assert rate == pytest.approx(stats.hypergeom.pmf(k, trials, passes, k))
        assert pass_any_k([passes], [trials])[k] == pytest.approx(
            1 - stats.hypergeom.pmf(0, trials, passes, k)
        )


def test_quantile_is_a_value_that_was_seen():
    assert [quantile(range(1, size + 1), 0.95) for size in (1, 19, 20, 100)] == [1, 19, 19, 95]
