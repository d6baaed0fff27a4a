"""Chooses the fingerprints that a judge's calibrations, verdicts and blocker failures are kept under.

Nearly always those follow from `JudgeCheck.options_fingerprint`. The exception is a user's own kind that
subclasses a built-in judge. The first release hashed all of its options and none of its prompt, so it may
have stored things under another fingerprint. Such a judge keeps that one for as long as the calibration file
has an entry under it.

That fingerprint does not change with the prompt. So each new calibration of such a judge also records the
full fingerprint, and once that differs the judge is a new one. The release's own calibrations record none,
and nothing can tell which prompt they were made with.
"""

from typing import TYPE_CHECKING, NamedTuple

from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.readers.calibration import read_calibrations

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck


class JudgeFingerprints(NamedTuple):
    """What one judged check is known by, on the cases that fill it in alike."""

    filled_in: str
    by_criterion: dict[str, str]  # these follow the judge as declared, so one calibration serves all cases


def judge_fingerprints(
    declared: "JudgeCheck", prepared: "JudgeCheck", workspace: Workspace
) -> JudgeFingerprints:
    """The fingerprints of a judge: the first release's if it is still calibrated under those."""
    full = {key: full_fingerprint(declared, prepared, key) for key in prepared.criteria}
    if declared.extends_released_kind:
        options = declared.released_fingerprint()
        released = {key: fingerprint(options, key) for key in prepared.criteria}
        calibrations = workspace.shared(read_calibrations, lambda: read_calibrations(workspace.root))
        # The criteria go together, calibrated or not, or a stopped run would not match on resuming.
        is_unchanged = [
            calibrations[judge].full_fingerprint in (None, full[key])
            for key, judge in released.items()
            if judge in calibrations
        ]
        if is_unchanged and all(is_unchanged):
            return JudgeFingerprints(prepared.released_fingerprint(), released)
    return JudgeFingerprints(prepared.options_fingerprint(), full)


def full_fingerprint(declared: "JudgeCheck", prepared: "JudgeCheck", key: str) -> str:
    """The fingerprint of one criterion's judge, over all that can change its verdicts."""
    identity = prepared.identity()
    if identity is None:
        return fingerprint(declared.options_fingerprint(), key)
    return fingerprint(declared.options_fingerprint(), key, identity)
