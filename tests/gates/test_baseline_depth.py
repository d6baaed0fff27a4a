"""How deep a saved baseline is beside a gate's margin."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.moments import Moments
from nofluke.core.run import CaseRecord, CheckRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.core.values import Fields
from nofluke.gates import MaxDrop, PassRate
from nofluke.gates.baseline_depth import DEEP_ENOUGH, FEWEST_ROUNDS, Depth, gate_depth

OUTCOMES = {"P": Outcome.PASS, "F": Outcome.FAIL, "E": Outcome.ERROR}
CHECK = CheckRecord("ok", "recorded", False, "", "")


def paired(*patterns, tags=(), check=CHECK):
    """Samples with no trials, whose baselines have a trial for each letter. A pass scores 10."""
    samples = []
    for pattern in patterns:
        case = CaseRecord(pattern, Fields(tags=list(tags)), False, (check,))
        trials = [
            Observation(
                0, Slot("", "", 0), Status.ANSWERED, {"ok": OUTCOMES[letter]}, {"ok": 10.0 * (letter == "P")}
            )
            for letter in pattern
        ]
        samples.append(CaseSample(case, ("ok",), 0, [], baseline=CaseSample(case, ("ok",), 0, trials)))
    return samples


def ratio(gate, samples):
    return gate_depth(gate, samples).depth.ratio


FLAKY = ["PPPPP"] * 24 + ["PPPFF"] * 6


def test_the_ratio_is_the_upper_half_of_the_interval_over_the_margin():
    # The variance of the rate is 6 * 0.3 / 5 / 30**2, and the floor 1.96**2 / 300. So the half width is
    # 0.054, which the exact interval of 138 passes in 150, ending at 0.958, cuts to 0.038.
    assert ratio(MaxDrop("5%"), paired(*FLAKY)) == pytest.approx(0.038 / 0.05, abs=0.002)
    assert Depth.of_counts([5] * 24 + [3] * 6, [5] * 30, 0.05).ratio == pytest.approx(0.76, abs=0.002)


def test_a_score_is_measured_on_its_range():
    score = CHECK._replace(gives_score=True, range=(0, 10))
    found = ratio(MaxDrop(0.5, score="ok"), paired(*FLAKY, check=score))
    assert found == pytest.approx(ratio(MaxDrop("5%"), paired(*FLAKY)))


def test_the_gates_own_options_count():
    samples = paired(*FLAKY, tags=["flaky"]) + paired(*["PPPPP"] * 200, tags=["steady"])
    of_flaky = ratio(MaxDrop("5%", tags=["flaky"]), samples)
    assert ratio(MaxDrop("5%"), samples) < DEEP_ENOUGH < of_flaky
    assert ratio(MaxDrop("5%", tags=["flaky"], confidence=0.99), samples) > of_flaky
    assert ratio(MaxDrop("5%", by="tags"), samples) < DEEP_ENOUGH
    thinnest = gate_depth(MaxDrop("5%", by="tags", every_slice=True), samples)
    assert (thinnest.slice, thinnest.depth.ratio) == ("flaky", of_flaky)


def test_missing_evidence_makes_a_baseline_thinner():
    assert ratio(MaxDrop("5%"), paired(*["PPPPP"] * 10)) == 0
    assert ratio(MaxDrop("5%"), paired(*["PPPPP"] * 9, "PPPEE")) == pytest.approx(0.04 / 0.05)


@pytest.mark.parametrize(
    "gate",
    [
        PassRate("90%"),
        MaxDrop(0),
        MaxDrop("5%", evidence="observed"),
        MaxDrop("5%", evidence="traffic"),
        MaxDrop(1, score="ok"),
        MaxDrop("5%", tags=["absent"]),
    ],
)
def test_depth_has_no_bearing_on_some_gates(gate):
    assert gate_depth(gate, paired(*FLAKY)) is None


def test_there_is_no_depth_without_a_baseline():
    alone = [dataclasses.replace(sample, baseline=None) for sample in paired(*FLAKY)]
    assert gate_depth(MaxDrop("5%"), alone) is None


@given(st.data(), st.integers(1, 40), st.floats(0.001, 0.5))
def test_rounds_are_added_until_it_is_deep_enough(data, rounds, margin):
    passes = data.draw(st.lists(st.integers(0, rounds), min_size=1, max_size=20))
    depth = Depth.of_counts(passes, [rounds] * len(passes), margin)
    assert (depth.rounds_to_add == 0) == depth.is_deep_enough
    if depth.is_deep_enough:
        assert (rounds >= FEWEST_ROUNDS, depth.ratio <= DEEP_ENOUGH) == (True, True)
    assert depth.rounds_to_add <= max(rounds, FEWEST_ROUNDS - rounds)
    as_scores = Depth.of([Moments(rounds, count, count) for count in passes], margin, 0.025)
    assert as_scores.uncertainty == pytest.approx(depth.uncertainty, abs=1e-6)


def test_the_forecast_is_the_rounds_that_the_same_rates_would_need():
    def depth_after(rounds):
        return Depth.of_counts([rounds] * 24 + [rounds // 2] * 6, [rounds] * 30, 0.05)

    needed = next(rounds for rounds in range(10, 100, 2) if depth_after(rounds).is_deep_enough)
    assert 10 + depth_after(10).rounds_to_go == pytest.approx(needed, rel=0.1)
