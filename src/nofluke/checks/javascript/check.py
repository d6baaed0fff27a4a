"""The check that calls a JavaScript function. It reads the result as promptfoo does."""

from typing import Any

from pydantic import Field, PrivateAttr

from nofluke.checks.javascript.scripts import Script
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.option_types import Flag, Number
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.values import as_text, quote
from nofluke.core.workspace import Workspace

_TRAITS = CheckTraits(also_reads=Evidence.TOOL_CALLS | Evidence.TOKENS | Evidence.COST)


class JavaScript(Check, kind="javascript"):
    """A JavaScript function of `(output, context)` returns true, a number or `{pass, score, reason}`.

    Example:
        JavaScript("checks.js:isPolite", threshold=0.5)
    """

    function: str = Field(description="file.js, or file.js:function. It needs Node.js.")
    threshold: Number | None = Field(
        None, description="The least number that passes. By default, any over 0."
    )
    negate: Flag = Field(False, description="Pass where the function fails, and fail where it passes.")
    stage = "other"
    yields_to_plugins = True

    _script: Script = PrivateAttr()

    @property
    def check_traits(self) -> CheckTraits:
        return _TRAITS

    def prepare(self, workspace: Workspace) -> None:
        self._script = Script(self.function, workspace)

    def identity(self) -> Any:
        """The fingerprint of the script's files, so that editing one makes this a different check."""
        return self._script.fingerprint

    async def judge(self, case: Case, trial: Trial) -> Result:
        returned = await self._script.call_in_thread(case, trial)
        if isinstance(returned, bool):
            return self._result(returned, f"the script returned {as_text(returned)}", "returned_false")
        if isinstance(returned, int | float):
            if self.threshold is None:
                return self._result(returned > 0, f"scored {returned:g}", "score_too_low")
            reason = f"scored {returned:g} (threshold {self.threshold:g})"
            return self._result(returned >= self.threshold, reason, "score_too_low")
        if isinstance(returned, dict) and isinstance(returned.get("pass"), bool):
            reason = as_text(returned.get("reason") or f"the script returned {quote(returned)}")
            result = self._result(returned["pass"], reason, "function_failed")
            # promptfoo fails an object that lacks a part, so such an object may fail here and never pass.
            lacking = _lacking_in(returned)
            if returned["pass"] == self.negate or not lacking:
                return result
            return Result.error(
                f"the script returned {quote(returned)}. To pass, it also needs {' and '.join(lacking)}",
                code="wrong_return_value",
            )
        shown = "nothing, NaN or infinity" if returned is None else quote(returned)
        return Result.error(
            f"the script returned {shown}. It must return true, false, a number or {{pass, score, reason}}",
            code="wrong_return_value",
        )

    def _result(self, passed: bool, reason: str, code: str) -> Result:
        if self.negate:
            return Result.of(not passed, f"{reason}, and the check is negated", code="negated_pass")
        return Result.of(passed, reason, code=code)


def _lacking_in(verdict: dict[str, Any]) -> list[str]:
    """The parts that an object lacks beside `pass`. JSON carries NaN and infinity as null."""
    lacking = []
    score = verdict.get("score")
    if isinstance(score, bool) or not isinstance(score, int | float):
        lacking.append("a `score` that is a finite number")
    if not isinstance(verdict.get("reason"), str):
        lacking.append("a `reason` that is text")
    return lacking
