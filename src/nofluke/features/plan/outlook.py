"""What each gate could show with the trials that are planned, before any is made."""

from collections.abc import Sequence

from nofluke.core.gate import CaseHistory, CaseSample, Gate
from nofluke.features.plan.result import GateOutlook
from nofluke.gates.outcome import NOTHING_TO_READ


def outlook_of(gate: Gate, target: str, samples: Sequence[CaseSample], history: CaseHistory) -> GateOutlook:
    """The outlook of one of the suite's gates, given the samples that it would read."""
    trials = sum(sample.planned for sample in samples)

    def outlook(
        can_pass: bool, shows: str, drop: float | None = None, more: str | None = None
    ) -> GateOutlook:
        return GateOutlook(str(gate.name), target, len(samples), trials, can_pass, shows, drop, more)

    if not samples:
        return outlook(False, f"cannot pass at this size: {NOTHING_TO_READ}")
    # Repeats say little about inputs that the suite lacks.
    more = "cases" if gate.basis == "traffic" else "repeats"
    if obstacle := gate.out_of_reach(samples):
        return outlook(False, f"cannot pass at this size: {obstacle}", more=more)
    if gate.basis == "observed":
        return outlook(True, "goes by the counted figure alone, so it says nothing of the next run")
    shows, smallest_drop = gate.outlook(samples, history)
    return outlook(True, shows, smallest_drop, more)
