"""Verdicts that come from the user's code or files."""

import copy
import inspect
import math
import traceback
from typing import Any, Self

from pydantic import Field, PrivateAttr

from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError, describe
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Flag
from nofluke.core.user_code.calls import Raised, UserCalls
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import code_fingerprint
from nofluke.readers.code.functions import Function, load_function


class Python(Score, kind="python"):
    """A function of `(case, trial)`. True passes, False or an `assert` fails, a number is a score."""

    function: Function = Field(description="file.py:function or package.module:function.")
    score: Flag = Field(
        False, description="It returns a number. Implied by a limit, a range or a gate on it."
    )
    needs = Evidence.NOTHING
    stage = "other"

    _loaded: Any = PrivateAttr()
    _calls: UserCalls = PrivateAttr()
    _code: str | None = PrivateAttr()

    @property
    def gives_score(self) -> bool:
        return self.score or (self.min, self.max, self.range) != (None, None, None)

    @property
    def gives_verdict(self) -> bool:
        return not self.gives_score or super().gives_verdict

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(runs_users_code=True, also_reads=~Evidence.NOTHING)

    def as_score(self) -> Self:
        return self.model_copy(update={"score": True})

    def prepare(self, workspace: Workspace) -> None:
        super().prepare(workspace)
        self._loaded, self._calls = load_function(self.function, workspace), workspace.user_calls
        self._code = code_fingerprint(self.function, workspace)
        try:
            inspect.signature(self._loaded).bind(None, None)
        except (TypeError, ValueError):
            raise SuiteError(f"{self.entry()['python']} must take two arguments: (case, trial)") from None

    def identity(self) -> Any:
        return self._code

    async def judge(self, case: Case, trial: Trial) -> Result:
        # Copies, so that a check which edits what it is given cannot mislead the next one.
        given = case.detached(), copy.deepcopy(trial)
        if Evidence.OUTPUT not in trial.captured:
            object.__delattr__(given[1], "output")  # reading it is then an error, where None might pass
        try:
            verdict = await self._calls.call(self._loaded, *given)
        except Raised as raised:
            line = traceback.extract_tb(raised.error.__traceback__)[-1]
            if isinstance(raised.error, AssertionError) and self.gives_verdict:
                return Result.of(False, str(raised.error) or line.line or "an assert failed")
            return Result.error(
                f"the check raised {describe(raised.error)} (line {line.lineno} in {line.name})"
            )
        return self._read(
            verdict.item() if getattr(verdict, "shape", None) == () else verdict
        )  # a NumPy scalar

    def _read(self, value: Any) -> Result:
        is_number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
        if self.gives_score:
            if is_number:
                return self.result(value)
            fix = "It is read as a score, so it must return a number"
        elif isinstance(value, Result):
            return value
        elif isinstance(value, bool):
            return Result.of(value, "" if value else "the check returned False")
        elif is_number:
            fix = "For a score, add `min:` or `score: true` to the check"
        else:
            fix = "End it with `return True`" if value is None else "It must return True or False"
        return Result.error(f"the check returned {value!r:.80}. {fix}")
