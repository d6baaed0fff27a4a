"""A canary's answer, in words."""

from collections.abc import Iterator

from nofluke.core.canary import Rollout
from nofluke.core.units import counted, listed, percent
from nofluke.render.outline import one_line

_ROLLBACKS = {
    "done": "The rollback has run, and will not run again.",
    "failed": "The rollback FAILED. The same command tries it again.",
    "started": "The rollback was started and not seen to finish. Check it by hand: it will not run again.",
    "not run": "Nothing was changed. With --act, the rollback runs.",
}


def rollout_lines(rollout: Rollout) -> Iterator[str]:
    return map(one_line, _lines(rollout))


def _lines(rollout: Rollout) -> Iterator[str]:
    yield (
        f"{rollout.action.upper()}  {rollout.candidate}, after {counted(rollout.after, 'request')}: "
        f"{rollout.reason}."
    )
    yield ""
    for name, arm in rollout.arms.items():
        rate = f" ({percent(arm.failed / arm.requests)})" if arm.requests else ""
        errors = f", and {arm.errors:,} gave no evidence" * bool(arm.errors)
        versions = "".join(f"; {part} {listed(seen, 3)}" for part, seen in arm.versions.items())
        yield f"  {name}: {arm.failed:,} of {arm.requests:,} failed{rate}{errors}{versions}"
    yield ""
    yield from rollback_lines(rollout)
    yield from (f"Warning: {warning}" for warning in rollout.warnings)
    if rollout.arms[rollout.candidate].failed:
        yield "Next, make cases of the failures: nofluke cases add --canary --holdout"


def rollback_lines(rollout: Rollout) -> Iterator[str]:
    if rollout.rollback:
        yield _ROLLBACKS[rollout.rollback]
    if rollout.rollback and (rollout.rollback != "not run" or rollout.switched):
        yield _switch(rollout)


def _switch(rollout: Rollout) -> str:
    later = (
        f"{rollout.later_to_candidate:,} of {counted(rollout.later_requests, 'later request')} reached "
        f"{rollout.candidate}"
    )
    if rollout.switched is None:
        return f"The switch is not confirmed yet: {later}. Run this again once there are more."
    return f"Traffic has switched: {later}." if rollout.switched else f"Traffic is not switched: {later}."
