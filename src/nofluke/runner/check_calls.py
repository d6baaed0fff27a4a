"""Applies one check to one trial. Whatever goes wrong in the check is missing evidence, never a pass."""

import asyncio
import contextlib
import dataclasses
import inspect
import math
from collections.abc import Awaitable
from typing import Any

from nofluke.checks.javascript.transforms import transformed_in_thread
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_errors import CannotCheck, code_of
from nofluke.core.errors import NoflukeError, RunStopped, Unavailable, describe
from nofluke.core.files import File
from nofluke.core.trial import Evidence, Outcome, Result, Trial
from nofluke.core.units import seconds
from nofluke.runner.output_files import (
    NOT_TEXT,
    error_for_unread,
    error_for_unsearched,
    files_beside_text,
    text_in,
    unread_files,
    withholds_a_pass,
    without_descriptions,
)
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.trial_parts import chosen_turns, narrowed_for, with_step_in_whole

_WORST_FIRST = (Outcome.FAIL, Outcome.ERROR, Outcome.UNCERTAIN, Outcome.PASS)


class CheckCaller:
    """Calls a check's `judge` method on the part of a trial that it reads, and always gets a Result.

    It is not for judges, whose results come from `JudgeResults`.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._pacer = Pacer(RateLimit(None))  # retries an async check whose service is down

    async def apply(self, check: Check, case: Case, trial: Trial) -> Result:
        """The check's result, or its worst if it reads several turns. Raises only RunStopped."""
        if check.turn is None and not (trial.turns and check.each_turn):
            return await self._apply_once(check, case, trial)
        try:
            turns = chosen_turns(check, trial)
        except CannotCheck as error:
            return Result.error(str(error), code=error.code)
        results = []
        for turn in turns:
            result = await self._apply_once(check, case, turn.trial)
            results.append(with_step_in_whole(result, turn.trial, trial).in_turn(turn.number))
        worst = min(results, key=lambda result: (_WORST_FIRST.index(result.outcome), result.score or 0))
        if len(results) > 1 and worst.outcome is Outcome.PASS and worst.score is None:
            return Result.of(True)  # every turn passed, so there is no one turn to point at
        return worst

    async def _apply_once(self, check: Check, case: Case, trial: Trial) -> Result:
        if check.forbids and check.needs not in trial.captured:
            failure = _failure_on_partial_evidence(check, case, trial)
            if failure:
                return with_step_in_whole(failure, trial, trial)
        try:
            if check.js_transform and (files := unread_files(check, trial)):  # it would get the description
                return error_for_unread(files)
            whole = trial if check.js_transform is None else await transformed_in_thread(check, case, trial)
            narrowed = narrowed_for(check, whole)
            may_hold_files = narrowed.files or narrowed.steps
            if may_hold_files and (files := unread_files(check, narrowed)):
                failure = _failure_outside_output(check, case, narrowed)
                return with_step_in_whole(failure, narrowed, trial) if failure else error_for_unread(files)
            returned: Any
            if may_hold_files and (files := files_beside_text(check, narrowed)):
                returned = await self._judge_beside_files(check, case, narrowed, files)
            else:
                returned = check.judge(case, narrowed)
            # Nearly every check returns a Result, and that test is far quicker than `isawaitable`.
            if not isinstance(returned, Result) and inspect.isawaitable(returned):
                returned = await self._await_with_retries(returned, check, case, narrowed)
            if isinstance(returned, Result) and returned.step is not None:
                returned = with_step_in_whole(returned, narrowed, trial)
        except RunStopped:
            raise
        except Exception as error:
            returned = result_of_exception(error, check)
        return final_result(returned, trial)

    async def _judge_beside_files(self, check: Check, case: Case, trial: Trial, files: list[File]) -> Result:
        """The result on the text alone. A check that forbids something must also pass on each file."""
        text_alone = without_descriptions(trial, files, NOT_TEXT if check.forbids else "")
        result = await self._judge(check, case, text_alone)
        if not check.forbids or result.outcome is not Outcome.PASS:
            return result
        for file in files:
            text = text_in(file)
            if text is None and withholds_a_pass(file, trial):
                result = error_for_unsearched(file)  # a later file may still fail it
            elif text:
                document = dataclasses.replace(text_alone, output=text, raw=None, returned=None)
                on_document = await self._judge(check, case, document)
                if on_document.outcome is not Outcome.PASS:
                    result = dataclasses.replace(on_document, reason=f"in {file.name}: {on_document.reason}")
                if on_document.outcome is Outcome.FAIL:
                    break
        return result

    async def _judge(self, check: Check, case: Case, trial: Trial) -> Result:
        returned: Any = check.judge(case, trial)
        if inspect.isawaitable(returned):
            returned = await self._await_with_retries(returned, check, case, trial)
        return _valid_result(returned)

    async def _await_with_retries(
        self, first_try: Awaitable[Any], check: Check, case: Case, trial: Trial
    ) -> Any:
        # Only calling `judge` shows that it is async, so the first try has been started already.
        unawaited = [first_try]

        async def try_once() -> Any:
            pending: Any = unawaited.pop() if unawaited else check.judge(case, trial)
            try:
                async with asyncio.timeout(self._timeout):
                    return await pending
            except TimeoutError:
                problem = f"the check timed out after {seconds(self._timeout)}"
                return Result.error(problem, code="check_timed_out")

        returned, _ = await self._pacer.retrying(try_once)
        if isinstance(returned, Unavailable):
            return Result.error(str(returned), code="service_unavailable")
        return returned


def result_of_exception(error: Exception, check: Check) -> Result:
    """The result of a check that raised. A failed `assert` is a failure, and the rest are errors."""
    if isinstance(error, AssertionError):
        # A score with no limit cannot fail.
        outcome = Outcome.FAIL if check.gives_verdict else Outcome.ERROR
        score = check.check_traits.score_if_unreadable if outcome is Outcome.FAIL else None
        return Result(outcome, str(error) or "an assert failed", score, code=code_of(error, "assert_failed"))
    if isinstance(error, NoflukeError):
        return Result.error(str(error), code=code_of(error, "check_raised"))
    return Result.error(f"the check raised {describe(error)}", code="check_raised")


def _failure_on_partial_evidence(check: Check, case: Case, trial: Trial) -> Result | None:
    """The check's failure on what little the trial captured, if any. That can never show a pass."""
    reads_a_part = check.at or check.js_transform
    if reads_a_part or Evidence.STATE in check.needs or not (trial.steps or trial.retrieved):
        return None
    if Evidence.OUTPUT not in trial.captured:
        trial = dataclasses.replace(trial, output="")
    # The check was written for whole evidence. If it trips here, the caller reports what is missing.
    with contextlib.suppress(Exception):
        result = check.judge(case, trial)
        if isinstance(result, Result) and result.outcome is Outcome.FAIL:
            return result
    return None


def _failure_outside_output(check: Check, case: Case, trial: Trial) -> Result | None:
    """The failure of a check that forbids something, on the steps of a trial whose output it cannot read."""
    if not check.forbids:
        return None
    return _failure_on_partial_evidence(check, case, dataclasses.replace(trial, output=NOT_TEXT))


def final_result(returned: Any, trial: Trial) -> Result:
    """What a check returned, or an error if that is no valid Result. A failure mentions a cut-off answer."""
    result = _valid_result(returned)
    if result.outcome is Outcome.FAIL and trial.ending == "cut_off":
        reason = f"{result.reason} (the answer was cut off at the token limit)"
        return dataclasses.replace(result, reason=reason)
    return result


def _valid_result(returned: Any) -> Result:
    if not isinstance(returned, Result) or not isinstance(returned.outcome, Outcome):
        return Result.error(f"the check returned {returned!r:.80}, not a Result", code="wrong_return_value")
    score = returned.score
    if score is not None and not (hasattr(score, "__float__") and math.isfinite(score)):
        return Result.error(f"the check's score is {score!r:.80}, not a number", code="wrong_return_value")
    return returned
