"""Pages draw each gate from what its kind declares."""

import pytest

from nofluke.core.report import GateReport, SliceReport
from nofluke.gates import EachCase, GateStatus, MaxDrop, MaxMeanCost, MaxP95Latency, MinMean, PassRate
from nofluke.views.run.gates import described_gate

FAIL, OPEN = GateStatus.FAIL, GateStatus.INCONCLUSIVE


def view(gate, status=FAIL, **figures):
    named = gate.model_copy(update={"name": gate.name or gate.kind})
    report = GateReport(named.name, gate.kind, "bot", status, "why", limit=gate.main_value, **figures)
    return described_gate(report, [named])


@pytest.mark.parametrize(
    ("gate", "heading", "unit", "limit_is"),
    [
        (PassRate(0.9, checks=["a", "b"]), "Pass rate (a, b)", "rate", "minimum"),
        (EachCase(0.5, name="none broken"), "none broken", "rate", "minimum"),
        (MinMean(3, score="tone"), "Mean score (tone)", "number", "minimum"),
        (MaxDrop(0.05), "Change from the baseline", "points", "largest_drop"),
        (MaxDrop(0.5, score="tone"), "Change from the baseline (tone)", "number", "largest_drop"),
        (MaxP95Latency(2), "Speed", "seconds", "maximum"),
        (MaxMeanCost(0.01), "Cost", "dollars", "maximum"),
    ],
)
def test_each_kind_gives_its_heading_unit_and_direction(gate, heading, unit, limit_is):
    drawn = view(gate)
    assert (drawn.heading, drawn.display.unit, drawn.display.limit_is) == (heading, unit, limit_is)


def test_a_gate_that_did_not_pass_is_put_in_plain_words():
    slices = [SliceReport(name, FAIL, 9, 0.5, 0.4, 0.6) for name in ("fr", "de")]
    assert view(PassRate(0.9, by="language"), value=0.95, slices=slices).plain == (
        "where language is fr, 50% of the answers passed the checks, and the requirement is 90%. "
        "It also falls short on de"
    )
    assert view(MaxDrop(0.05), OPEN, value=0.01, low=-0.08).plain == (
        "the pass rate is 1 points better than the baseline's, but on this much evidence it could truly be "
        "8 points worse, and the most allowed is 5 points"
    )
    assert view(PassRate(0.9, per="case"), value=0.5).plain is None


def test_gates_that_the_suite_does_not_declare_are_drawn_too():
    added = described_gate(GateReport("--max-drop", "max_drop", "bot", FAIL, "why", limit=0.05), [])
    blockers = described_gate(GateReport("blockers", "blockers", "bot", FAIL, "why", limit=1.0), [])
    assert (added.heading, added.display.unit) == ("Change from the baseline", "points")
    assert blockers.heading == "Blockers"
