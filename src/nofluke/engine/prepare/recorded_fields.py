"""Decides whether a field of a recorded file that cannot be read should stop the run.

Such files often come from other tools, with a `cost` or a `messages` in a form that we do not know. That is
a mistake only if a check or a gate may read the field. Otherwise it is left out, with a warning.
"""

from collections.abc import Iterable

from nofluke.core.check import Check
from nofluke.core.gate import Gate
from nofluke.core.target import Target, traits_of
from nofluke.core.trial import Evidence
from nofluke.core.workspace import Workspace
from nofluke.runner.ready_case import ReadyCase

_ALL_EVIDENCE = ~Evidence.NOTHING


def confirm_recorded_fields(
    targets: Iterable[Target], cases: Iterable[ReadyCase], gates: Iterable[Gate], workspace: Workspace
) -> None:
    """Raises SuiteError if a recorded target could not read evidence that the suite may need."""
    recorded_targets = [target for target in targets if not target.live]
    if not recorded_targets:
        return
    distinct_checks = {id(check): check for case in cases for check in case.checks.values()}
    needed = Evidence.NOTHING
    for check in distinct_checks.values():
        needed |= _evidence_read_by(check)
    for gate in gates:
        needed |= gate.gate_traits.needs
    for target in recorded_targets:
        traits_of(target).recorded.confirm_readable(needed, workspace)


def _evidence_read_by(check: Check) -> Evidence:
    """All that the check may read, which is more than it `needs`."""
    also_reads = check.check_traits.also_reads
    if also_reads is None:
        # The built-in checks declare all that they read. Nothing is known of a plugin's that does not say.
        is_built_in = type(check).__module__.startswith("nofluke.")
        also_reads = Evidence.NOTHING if is_built_in else _ALL_EVIDENCE
    evidence = check.needs | also_reads
    if check.forbids or check.each_turn or check.turn is not None:
        evidence |= Evidence.TOOL_CALLS  # these read earlier replies, which are in the same `messages`
    return evidence
