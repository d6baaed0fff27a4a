"""A field of a recorded file that cannot be read matters only if the suite may read it."""

from collections.abc import Iterable

from nofluke.core.check import Check
from nofluke.core.gate import Gate
from nofluke.core.target import Target, traits_of
from nofluke.core.trial import Evidence
from nofluke.core.workspace import Workspace
from nofluke.runner.runner import ReadyCase

_EVERYTHING = ~Evidence.NOTHING


def confirm_recorded_fields(
    targets: Iterable[Target], cases: Iterable[ReadyCase], gates: Iterable[Gate], workspace: Workspace
) -> None:
    recorded = [traits_of(target).recorded for target in targets if not target.live]
    if not recorded:
        return
    needed = Evidence.NOTHING
    for check in {id(check): check for case in cases for check in case.checks.values()}.values():
        needed |= _may_read(check)
    for gate in gates:
        needed |= gate.needs
    for answers in recorded:
        answers.confirm_readable(needed, workspace)


def _may_read(check: Check) -> Evidence:
    also_reads = check.check_traits.also_reads
    is_plugin = not type(check).__module__.startswith("nofluke.")
    if also_reads is None and is_plugin:
        return _EVERYTHING
    read = check.needs | (also_reads or Evidence.NOTHING)
    if check.forbids or check.each_turn or check.turn is not None:
        read |= Evidence.TOOL_CALLS  # earlier replies are in the messages too
    return read
