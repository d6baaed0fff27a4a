"""The built-in checks in a plain `assert`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nofluke.api.run import wait_for
from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.trial import Outcome, Reply, Slot
from nofluke.core.workspace import Workspace
from nofluke.readers.replies import trial_from
from nofluke.runner.check_calls import Checker


@dataclass(frozen=True, slots=True, repr=False)
class Checked:
    """True only if every check passed."""

    reasons: list[str]

    def __bool__(self) -> bool:
        return not self.reasons

    def __repr__(self) -> str:
        return "; ".join(self.reasons) or "passed"


def passes(output: Any, /, *checks: Any, **fields: Any) -> Checked:
    """Whether an output, or a Reply, passes these checks. `fields` are a case's, for their templates."""
    if not checks:
        raise SuiteError("there are no checks, so nothing could fail. Name one after the output")
    return wait_for(_check(output, list(map(Check.parse, checks)), Case.build({"id": "assert", **fields})))


async def _check(output: Any, checks: Sequence[Check], case: Case) -> Checked:
    trial = trial_from(output if isinstance(output, Reply) else Reply(output), Slot("", case.id, 0))
    workspace, reasons = Workspace(Path(), share_loop=False), []
    async with workspace.cleanup:
        for check in (check.filled_in(case) for check in checks):
            if isinstance(check, Judged) or not check.gives_verdict:
                raise SuiteError(
                    f"{check.kind} cannot be asserted: a judge needs a suite, and a score needs `min`"
                )
            check.prepare(workspace)
            if (
                result := await Checker(workspace.timeout).apply(check, case, trial)
            ).outcome is not Outcome.PASS:
                reasons.append(f"{check.kind}: {result.reason}")
    return Checked(reasons)
