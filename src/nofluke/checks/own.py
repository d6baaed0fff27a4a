"""Verdicts that come from the user's code or files."""

import copy
import inspect
import traceback
from typing import Any

from pydantic import Field, PrivateAttr

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError, describe
from nofluke.core.places import suggest
from nofluke.core.threads import Raised, UserCalls
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Label
from nofluke.core.values import as_text, quote, yes_or_no
from nofluke.core.workspace import Workspace
from nofluke.readers.code import Function, code_fingerprint, load_function


class Python(Check, kind="python"):
    """A function of `(case, trial)`. True passes; False or a failed `assert` fails; all else is an error."""

    function: Function = Field(description="file.py:function or package.module:function.")
    needs = Evidence.NOTHING

    _loaded: Any = PrivateAttr()
    _calls: UserCalls = PrivateAttr()
    _code: str | None = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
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
            if isinstance(raised.error, AssertionError):
                return Result.of(False, str(raised.error) or line.line or "an assert failed")
            return Result.error(
                f"the check raised {describe(raised.error)} (line {line.lineno} in {line.name})"
            )
        if getattr(verdict, "shape", None) == ():  # a NumPy scalar
            verdict = verdict.item()
        if isinstance(verdict, Result):
            return verdict
        if not isinstance(verdict, bool):
            fix = "End it with `return True`" if verdict is None else "It must return True or False"
            return Result.error(f"the check returned {verdict!r:.80}. {fix}")
        return Result.of(verdict, "" if verdict else "the check returned False")


def recorded_value(trial: Trial, field: str) -> Any:
    """Raises LookupError, with a message, if the row lacks the field or leaves it blank."""
    try:
        value = trial.fields.dig(field)
    except KeyError:
        raise LookupError(f'the row has no "{field}". {suggest(field, trial.fields)}') from None
    if value is None or not as_text(value).strip():
        raise LookupError(f'"{field}" is blank')
    return value


class Recorded(Check, kind="recorded"):
    """A pass or fail that the recorded row already holds: true, yes, pass or 1, and their opposites."""

    field: Label = Field(description="The field of the row.")
    needs = Evidence.NOTHING

    def judge(self, case: Case, trial: Trial) -> Result:
        try:
            value = recorded_value(trial, self.field)
        except LookupError as error:
            return Result.error(str(error))
        if (verdict := yes_or_no(value)) is None:
            return Result.error(f"{self.field} is {quote(value)}, which is neither a pass nor a fail")
        return Result.of(verdict, f"{self.field} is {quote(value)}")
