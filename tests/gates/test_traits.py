"""A gate states its facts in `GateTraits`, and inherits only the abilities that it has."""

import inspect

import pytest

import nofluke
from nofluke import gates
from nofluke.core.gate_abilities import RerunningGate, can_stop_early
from nofluke.core.kinds import Kind
from nofluke.gates import ForecastingGate, Gate, GateStatus, GateTraits, Verdict


class Always(Gate):
    limit: int

    def decide(self, samples, tails):
        return Verdict(GateStatus.PASS, self.basis)


def report_with(gate, **keys):
    cases = [{"input": "a"}]
    suite = nofluke.Suite(target=str.upper, cases=cases, checks=[{"equals": "A"}], gates=[gate], **keys)
    return nofluke.run(suite)


def test_the_base_class_stays_small():
    members = {name for name, _ in inspect.getmembers_static(Gate)} - set(dir(Kind))
    public = {name for name in members if not name.startswith("_")}
    assert public == {"decide", "gate_traits", "basis", "tails", "family", "registry"}


@pytest.mark.parametrize(
    ("gate", "stops_early", "reruns"),
    [
        (gates.PassRate("90%"), True, False),
        (gates.PassRate("90%", corrected=True), False, False),
        (gates.MinMean(0.5), True, False),
        (gates.MaxDrop("5%"), True, False),
        (gates.EachCase("50%"), False, True),
        (gates.MaxMeanCost(1), False, False),
        (Always(limit=1), False, False),
    ],
)
def test_a_gate_has_only_its_own_abilities(gate, stops_early, reruns):
    assert (can_stop_early(gate), isinstance(gate, RerunningGate)) == (stops_early, reruns)


def test_cached_traits_follow_a_copy_and_do_not_affect_equality():
    gate = gates.MinMean(0.5, score="recall")
    assert gate.gate_traits.score_name == "recall"
    assert gate.model_copy(update={"score": "mrr"}).gate_traits.score_name == "mrr"
    assert gate == gates.MinMean(0.5, score="recall")


def test_a_plugins_default_evidence_gives_way_to_the_suites(project):
    class Counted(Always):
        @property
        def gate_traits(self):
            return GateTraits(default_evidence="observed")

    assert Counted(limit=1, evidence="traffic").basis == "traffic"
    assert report_with(Counted(limit=1)).gates[0].evidence == "observed"


def test_a_plugin_that_forecasts_is_warned_of(project):
    class Demanding(Always, ForecastingGate):
        def out_of_reach(self, samples):
            return "it takes 20 cases"

    assert any("at this size: it takes 20 cases" in text for text in report_with(Demanding(limit=1)).warnings)
