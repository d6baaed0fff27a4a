"""The check that calls a function of the user's."""

import copy
import dataclasses
import inspect
import math
import traceback
from typing import Any, Self

from pydantic import Field, PrivateAttr

from nofluke.capture.user_code.calls import Raised, UserCalls, user_calls_of
from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError, describe
from nofluke.core.option_types import Flag
from nofluke.core.returned_data import output_with_fields
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Outcome, Result, Trial
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import code_fingerprint
from nofluke.readers.code.functions import Function, load_function

_TRAITS = CheckTraits(runs_users_code=True, also_reads=~Evidence.NOTHING)  # a function may read anything
_DEFAULT_CODES = {Outcome.FAIL: "function_failed", Outcome.ERROR: "function_could_not_tell"}


class Python(Score, kind="python"):
    """A function of `(case, trial)`. True passes, False or an `assert` fails, a number is a score.

    The options say whether it is a score, and never the value that comes back. So a function that returns 0
    or 1 by mistake gives an error, and not a score that no gate reads.

    Example:
        Python("checks.py:is_polite")
        Python(lambda case, trial: len(trial.text.split()), max=50)
    """

    function: Function = Field(description="file.py:function or package.module:function.")
    score: Flag = Field(
        False, description="It returns a number. Implied by a limit, a range or a gate on it."
    )
    needs = Evidence.NOTHING
    stage = "other"

    _loaded_function: Any = PrivateAttr()
    _user_calls: UserCalls = PrivateAttr()
    _code_fingerprint: str | None = PrivateAttr()

    @property
    def gives_score(self) -> bool:
        return self.score or self.min is not None or self.max is not None or self.range is not None

    @property
    def gives_verdict(self) -> bool:
        return not self.gives_score or super().gives_verdict

    @property
    def check_traits(self) -> CheckTraits:
        return _TRAITS

    def as_score(self) -> Self:
        return self.model_copy(update={"score": True})

    def prepare(self, workspace: Workspace) -> None:
        super().prepare(workspace)
        self._loaded_function = load_function(self.function, workspace)
        self._user_calls = user_calls_of(workspace)
        self._code_fingerprint = code_fingerprint(self.function, workspace)
        try:
            inspect.signature(self._loaded_function).bind(None, None)
        except (TypeError, ValueError):
            raise SuiteError(f"{self.entry()['python']} must take two arguments: (case, trial)") from None

    def identity(self) -> Any:
        """The fingerprint of the function's code, so that editing it makes this a different check."""
        return self._code_fingerprint

    async def judge(self, case: Case, trial: Trial) -> Result:
        # Copies, so that a function which edits what it is given cannot mislead the next check.
        case, trial = case.detached(), copy.deepcopy(trial)
        if Evidence.OUTPUT not in trial.captured:
            object.__delattr__(trial, "output")  # reading it is then an error, where None might pass
        elif trial.returned is not None:
            object.__setattr__(trial, "output", output_with_fields(trial))
        try:
            returned = await self._user_calls.call(self._loaded_function, case, trial)
        except Raised as raised:
            return self._result_of_exception(raised.error)
        is_numpy_scalar = getattr(returned, "shape", None) == ()
        if is_numpy_scalar:
            returned = returned.item()
        return self._score_from(returned) if self.gives_score else _verdict_from(returned)

    def _result_of_exception(self, error: BaseException) -> Result:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        if isinstance(error, AssertionError) and self.gives_verdict:
            # An assert with no message is explained by its line of source.
            return Result.of(False, str(error) or frame.line or "an assert failed", code="assert_failed")
        reason = f"the check raised {describe(error)} (line {frame.lineno} in {frame.name})"
        return Result.error(reason, code="check_raised")

    def _score_from(self, returned: Any) -> Result:
        if _is_number(returned):
            return self.result(returned)
        return _wrong_type(returned, "It is read as a score, so it must return a number")


def _verdict_from(returned: Any) -> Result:
    if returned is True:
        return Result.of(True)
    if returned is False:
        return Result.of(False, "the check returned False", code="returned_false")
    if isinstance(returned, Result):
        return _with_a_code(returned)
    if _is_number(returned):
        return _wrong_type(returned, "For a score, add `min:` or `score: true` to the check")
    if returned is None:
        return _wrong_type(returned, "End it with `return True`")
    return _wrong_type(returned, "It must return True or False")


def _with_a_code(result: Result) -> Result:
    """The function's own result, with a general code if it is a failure or an error and has none."""
    if result.code or result.outcome not in _DEFAULT_CODES:
        return result
    return dataclasses.replace(result, code=_DEFAULT_CODES[result.outcome])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _wrong_type(returned: Any, fix: str) -> Result:
    return Result.error(f"the check returned {returned!r:.80}. {fix}", code="wrong_return_value")
