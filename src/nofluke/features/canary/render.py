"""A canary's answer as lines of text, for the terminal and for the viewer's page."""

from collections.abc import Iterator

from nofluke.core.units import counted, listed, percent
from nofluke.features.canary.result import Arm, Rollout
from nofluke.render.printable import one_line

_MOST_VERSIONS_SHOWN = 3
_ROLLBACK_SENTENCES = {
    "done": "The rollback has run, and will not run again.",
    "failed": "The rollback FAILED. Run the same `nofluke canary` command to try it again.",
    "started": "The rollback was started and not seen to finish. Check it by hand: it will not run again.",
    "not run": "Nothing was changed. With --act, `nofluke canary` runs the rollback.",
}


def rollout_lines(rollout: Rollout) -> Iterator[str]:
    """What `nofluke canary` prints."""
    # Reasons and versions come from the log, which must not be able to add lines of its own.
    return map(one_line, _lines(rollout))


def _lines(rollout: Rollout) -> Iterator[str]:
    requests = counted(rollout.after, "request")
    yield f"{rollout.action.upper()}  {rollout.candidate}, after {requests}: {rollout.reason}."
    yield ""
    for version, arm in rollout.arms.items():
        yield _arm_line(version, arm)
    yield ""
    yield from rollback_lines(rollout)
    for warning in rollout.warnings:
        yield f"Warning: {warning}"
    if rollout.arms[rollout.candidate].failed:
        yield "Next, make cases of the failures: nofluke cases add --canary --holdout"


def _arm_line(version: str, arm: Arm) -> str:
    line = f"  {version}: {arm.failed:,} of {arm.requests:,} failed"
    if arm.requests:
        line += f" ({percent(arm.failed / arm.requests)})"
    if arm.errors:
        line += f", and {arm.errors:,} gave no evidence"
    for field, values in arm.versions.items():
        line += f"; {field} {listed(values, _MOST_VERSIONS_SHOWN)}"
    return line


def rollback_lines(rollout: Rollout) -> Iterator[str]:
    """Whether the rollback ran, and whether traffic then switched. Nothing, if none was called for."""
    if not rollout.rollback:
        return
    yield _ROLLBACK_SENTENCES[rollout.rollback]
    if rollout.rollback == "not run" and not rollout.switched:
        return  # no switch is expected, though somebody may make one by hand
    if rollout.rollback == "failed" and not rollout.later_requests:
        return  # waiting for more requests would be the wrong advice
    yield _switch_line(rollout)


def _switch_line(rollout: Rollout) -> str:
    later_requests = counted(rollout.later_requests, "later request")
    evidence = f"{rollout.later_to_candidate:,} of {later_requests} reached {rollout.candidate}"
    if not rollout.later_requests:
        return "No request has been logged since. Run `nofluke canary` again to confirm the switch."
    if rollout.switched is None:
        return f"The switch is not confirmed yet: {evidence}. Run `nofluke canary` again after more."
    if rollout.switched:
        return f"Traffic has switched: {evidence}."
    return f"Traffic is not switched: {evidence}."
