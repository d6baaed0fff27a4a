"""Applies one check to one trial. Whatever goes wrong in the check is missing evidence, never a pass."""

import asyncio
import contextlib
import dataclasses
import inspect
import math
from collections.abc import Awaitable
from typing import Any

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_errors import CannotCheck, CheckFailed, code_of
from nofluke.core.errors import NoflukeError, RunStopped, Unavailable, describe
from nofluke.core.jsonpath import json_in, select, unfenced
from nofluke.core.trial import Evidence, Outcome, Result, Status, Trial
from nofluke.core.units import seconds
from nofluke.readers.transcripts import turns_of
from nofluke.runner.pacer import Pacer, RateLimit

_HOW_TO_CAPTURE = {
    Evidence.OUTPUT: ". For recorded rows, name its field with `fields: {output: …}`",
    Evidence.TOOL_CALLS: (
        ". Mark tools with @nofluke.tool, or see that `messages` is reported and its path matches"
    ),
    Evidence.RETRIEVED: (
        ". Mark the search with @nofluke.tool(retrieves=True), or see that `retrieved` is reported and its "
        "path matches"
    ),
    Evidence.STATE: ". Give the target a `fixture`, or report `state`",
    Evidence.COST: ". Set `price:` on a model, or return Reply(cost=…)",
}


_WORST_FIRST = (Outcome.FAIL, Outcome.ERROR, Outcome.UNCERTAIN, Outcome.PASS)


class Checker:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._pacer = Pacer(RateLimit(None))

    async def apply(self, check: Check, case: Case, trial: Trial) -> Result:
        """Raises only RunStopped."""
        if check.turn is None and not (trial.turns and check.each_turn):
            return await self._apply(check, case, trial)
        try:
            turns = chosen_turns(check, trial)
        except CannotCheck as error:
            return Result.error(str(error), code=error.code)
        results = [(await self._apply(check, case, part)).in_turn(number) for number, part in turns]
        worst = min(results, key=lambda found: (_WORST_FIRST.index(found.outcome), found.score or 0))
        return (
            Result.of(True)
            if len(results) > 1 and worst.outcome is Outcome.PASS and worst.score is None
            else worst
        )

    async def _apply(self, check: Check, case: Case, trial: Trial) -> Result:
        if (
            check.forbids
            and check.needs not in trial.captured
            and (shown := _partly_shown(check, case, trial))
        ):
            return shown
        try:
            narrowed = narrowed_for(check, trial)
            verdict: Any = check.judge(case, narrowed)
            if not isinstance(verdict, Result) and inspect.isawaitable(verdict):
                verdict = await self._awaited(verdict, check, case, narrowed)
        except AssertionError as failure:
            reason = str(failure) or "an assert failed"
            outcome = Outcome.FAIL if check.gives_verdict else Outcome.ERROR
            verdict = Result(outcome, reason, code=code_of(failure, "assert_failed"))
        except RunStopped:
            raise
        except NoflukeError as error:
            verdict = Result.error(str(error), code=code_of(error, "check_raised"))
        except Exception as error:
            verdict = Result.error(f"the check raised {describe(error)}", code="check_raised")
        return vetted(verdict, trial)

    async def _awaited(self, first: Awaitable[Any], check: Check, case: Case, trial: Trial) -> Any:
        started = [first]

        async def judge() -> Any:
            pending: Any = started.pop() if started else check.judge(case, trial)
            try:
                async with asyncio.timeout(self._timeout):
                    return await pending
            except TimeoutError:
                return Result.error(
                    f"the check timed out after {seconds(self._timeout)}", code="check_timed_out"
                )

        verdict, _ = await self._pacer.retrying(judge)
        if isinstance(verdict, Unavailable):
            return Result.error(str(verdict), code="service_unavailable")
        return verdict


def _partly_shown(check: Check, case: Case, trial: Trial) -> Result | None:
    """Part of the evidence can show a failure, though never a pass."""
    if check.at or Evidence.STATE in check.needs or not (trial.steps or trial.retrieved):
        return None
    with contextlib.suppress(Exception):
        found = check.judge(
            case, trial if Evidence.OUTPUT in trial.captured else dataclasses.replace(trial, output="")
        )
        return found if isinstance(found, Result) and found.outcome is Outcome.FAIL else None
    return None


def chosen_turns(check: Check, trial: Trial) -> list[tuple[int | None, Trial]]:
    """Raises NoflukeError if the conversation ended before the one it names."""
    parts = turns_of(trial)
    numbered = [(number if len(parts) > 1 else None, part) for number, part in enumerate(parts, 1)]
    if trial.status is not Status.ANSWERED and trial.turns and Evidence.OUTPUT in check.needs:
        numbered = numbered[: len(trial.turns)]
    if check.turn in (None, "every"):
        return numbered
    if check.turn != "last" and check.turn > len(numbered):
        raise CannotCheck(
            f"there is no turn {check.turn}: it ended after {len(numbered)}", code="no_such_turn"
        )
    return [numbered[-1 if check.turn == "last" else check.turn - 1]]


def narrowed_for(check: Check, trial: Trial) -> Trial:
    """Raises NoflukeError if the evidence is missing, and AssertionError if the output lacks the part."""
    needs = check.needs | Evidence.OUTPUT if check.at else check.needs
    if needs not in trial.captured:
        absent = next(iter(needs & ~trial.captured))
        name = str(absent.name).lower()
        reason = f"the trial has no {name.replace('_', ' ')}{_HOW_TO_CAPTURE.get(absent, '')}"
        raise CannotCheck(reason, code=f"no_{name}")
    if check.unwrap and isinstance(trial.output, str) and (inside := unfenced(trial.output)) != trial.output:
        trial = dataclasses.replace(trial, output=inside, raw=trial.raw or trial.output)
    if check.at is None:
        return trial
    try:
        return dataclasses.replace(trial, output=select(check.at, json_in(trial.output)), raw=None, steps=())
    except LookupError:
        raise CheckFailed(f"the output has nothing at {check.at}", code="nothing_at_path") from None


def vetted(verdict: Any, trial: Trial) -> Result:
    if not isinstance(verdict, Result) or not isinstance(verdict.outcome, Outcome):
        return Result.error(f"the check returned {verdict!r:.80}, not a Result", code="wrong_return_value")
    score = verdict.score
    if score is not None and not (hasattr(score, "__float__") and math.isfinite(score)):
        return Result.error(f"the check's score is {score!r:.80}, not a number", code="wrong_return_value")
    if verdict.outcome is Outcome.FAIL and trial.ending == "cut_off":
        return dataclasses.replace(
            verdict, reason=f"{verdict.reason} (the answer was cut off at the token limit)"
        )
    return verdict
