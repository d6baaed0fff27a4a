"""Phrases that the reasons of several gates share."""

from nofluke.core.gate import GateStatus

# What a reason about a rate ends in, by the gate's kind of evidence.
BASIS_NOTES = {"suite": "", "traffic": " for inputs like these", "observed": ", on the counted rate alone"}


def relation_to_minimum(status: GateStatus, *, has_interval: bool = True) -> str:
    """The words between a figure and its lower limit. An interval clears one, and a bare count meets it."""
    if status is GateStatus.PASS:
        return "clears" if has_interval else "meets"
    return "is below" if status is GateStatus.FAIL else "could be on either side of"
