"""Phrases that the reasons of several gates share."""

from nofluke.core.gate import GateStatus


def relation_to_minimum(status: GateStatus, *, has_interval: bool = True) -> str:
    """The words between a figure and its lower limit. An interval clears one, and a bare count meets it."""
    if status is GateStatus.PASS:
        return "clears" if has_interval else "meets"
    return "is below" if status is GateStatus.FAIL else "could be on either side of"
