"""The one loop behind run, resume and recheck: bring each scheduled slot to a checked trial."""

import asyncio
import dataclasses
import functools
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from nofluke.capture.trial_capture import outside_trials
from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import RunStopped
from nofluke.core.run import CheckRecord, Journal, Ledger, Observation, RunEnd, Schedule, Stop
from nofluke.core.secrets import REDACTED, hidden_name
from nofluke.core.suite import Suite
from nofluke.core.trial import Outcome, Result, Slot, Status, Trial
from nofluke.core.units import counted, dollars
from nofluke.core.values import Fields, quote
from nofluke.runner.check_calls import Checker
from nofluke.runner.judge_calls import Court
from nofluke.runner.judge_results import Bench, Brief, Judging, rival_slot
from nofluke.runner.outages import Outages
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.rejections import Rejections
from nofluke.runner.result_order import InOrder
from nofluke.runner.target_calls import Caller
from nofluke.targets.calls_in_flight import CALLS_IN_FLIGHT, CallsInFlight, kind_of_work
from nofluke.targets.script import PLAIN, Script
from nofluke.targets.trial_executor import TrialExecutor

GRACE = 3.0  # seconds for calls in flight, which are paid for, to come back after a fault


@dataclass(frozen=True, slots=True)
class ReadyCase:
    case: Case
    checks: dict[str, Check]  # by name, filled in and prepared
    visible: Fields  # what a target may see of it
    judged: tuple[CheckRecord, ...] = ()  # one for each criterion; those of one check share it in `checks`
    script: Script = PLAIN


@dataclass(frozen=True, slots=True)
class Work:
    suite: Suite
    targets: Mapping[str, TrialExecutor]  # slots of any other target are only checked
    cases: Mapping[str, ReadyCase]
    seed: int
    judging: Judging = field(default_factory=Judging)


class Runner:
    def __init__(
        self,
        work: Work,
        schedule: Schedule,
        journal: Journal,
        stored: Ledger,
        progress: Callable[[int, int], None],
    ) -> None:
        self._work, self._schedule, self._journal, self._progress = work, schedule, journal, progress
        self._stored = stored.observations
        self._calls, self._cost = stored.calls, stored.cost
        suite, limit = work.suite, RateLimit(work.suite.requests_per_minute)
        self._callers = {
            name: Caller(target, Pacer(limit), work.seed) for name, target in work.targets.items()
        }
        self._in_flight = CallsInFlight()
        self._checker = Checker(suite.timeout)
        self._bench = Bench(work.judging, Court(limit, suite.timeout), journal)
        compares = any(record.relative for ready in work.cases.values() for record in ready.judged)
        self._rival_target = work.judging.baseline if compares else None
        self._rivals: dict[Slot, asyncio.Future[Observation | None]] = {}
        self._outages = Outages(stored)
        self._rejections = Rejections(stored, len(work.cases))
        self._waiting: deque[Slot] = deque()
        self._order = InOrder()
        self._changed = asyncio.Event()
        self._end: RunEnd | None = None

    async def run(self) -> RunEnd:
        self._progress(0, self._schedule.expected)
        count = min(self._work.suite.concurrency, max(self._schedule.expected, 64))
        with outside_trials():
            workers = [asyncio.create_task(self._serve()) for _ in range(count)]
        try:
            done, busy = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
            for worker in done:
                worker.result()
            self._outages.at_end()
        except RunStopped as fault:
            self._stop(RunEnd(Stop.FAULT, str(fault)))
            if busy:
                await asyncio.wait(busy, timeout=GRACE)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            if reason := self._rejections.withdraw(self._journal):
                self._end = RunEnd(Stop.FAULT, reason)
        return self._end or RunEnd(Stop.FINISHED)

    def _stop(self, end: RunEnd) -> None:
        self._end = end
        self._changed.set()

    async def _serve(self) -> None:
        CALLS_IN_FLIGHT.set(self._in_flight)
        while slot := await self._next_slot():
            turn = self._order.start()
            observe = self._observe_once if slot.target == self._rival_target else self._observe
            if observation := await observe(slot):
                self._hand_over(turn, observation)
            await self._journal.keep_up()

    async def _next_slot(self) -> Slot | None:
        while self._end is None:
            if not self._waiting:
                self._waiting.extend(self._schedule.draw())
            if self._waiting:
                return self._waiting.popleft()
            if self._order.handed_over == self._order.started:
                break
            self._changed.clear()
            await self._changed.wait()
        return None

    def _hand_over(self, turn: int, observation: Observation) -> None:
        for due in self._order.finish(turn, observation):
            self._schedule.consume(due)
            self._changed.set()
            self._outages.count(due)
            self._rejections.count(due)
        self._progress(self._order.finished, self._schedule.expected)

    async def _observe_once(self, slot: Slot) -> Observation | None:
        """A baseline's trial is made by whoever needs it first: the schedule, or a check that compares."""
        if slot in self._rivals:
            return await asyncio.shield(self._rivals[slot])
        self._rivals[slot], observation = asyncio.get_running_loop().create_future(), None
        try:
            observation = await self._observe(slot)
        finally:
            self._rivals[slot].set_result(observation)
        return observation

    async def _rival(self, slot: Slot) -> Trial | None:
        baseline, repeats = self._rival_target, self._work.judging.baseline_repeats.get(slot.case)
        if baseline in (None, slot.target) or repeats is None:
            return None
        caller = self._callers.get(str(baseline))
        wanted = rival_slot(
            slot,
            str(baseline),
            repeats,
            lambda same: same in self._stored or bool(caller and caller.target.live),
        )
        found = await self._observe_once(wanted) if caller or wanted in self._stored else None
        return found and self._journal.trial(found.number)

    async def _observe(self, slot: Slot) -> Observation | None:
        ready, stored, caller = (
            self._work.cases[slot.case],
            self._stored.get(slot),
            self._callers.get(slot.target),
        )
        # A leak before an outage is a failure, which a retry must not erase.
        is_final = stored and (
            stored.status is not Status.UNAVAILABLE or Outcome.FAIL in stored.outcomes.values()
        )
        if stored and (is_final or caller is None):
            if stored.status is not Status.ANSWERED and not stored.outcomes:
                return await self._check_remains(stored, self._journal.trial(stored.number))
            names = stored.unchecked(ready.checks)
            return (
                await self._check(stored, self._journal.trial(stored.number), names, read_back=True)
                if names
                else stored
            )
        assert caller is not None
        if caller.target.live and not self._may_spend(counted_call=True):
            return None
        self._rejections.starting(slot)
        trial = _failed_if_no_answer(await caller.trial(ready.visible, ready.script, slot), ready)
        if caller.target.live:
            self._cost += (trial.cost or 0) + (trial.user_cost or 0)
            self._outages.saw(trial)
        observation = await self.check(await self._store(trial), trial)
        self._rejections.finished(trial, observation, ready.visible)
        return observation

    async def _store(self, trial: Trial) -> Observation:
        kind, started = kind_of_work(trial, "storing"), time.perf_counter()
        if kind in self._in_flight.quick:
            observation = self._journal.add_trial(trial)
            self._in_flight.note_quick_work(kind, time.perf_counter() - started)
            return observation

        async def add() -> Observation:
            return self._journal.add_trial(trial)

        try:
            return await self._in_flight.beside_calls(add, kind)
        except asyncio.CancelledError:  # while it waited; the trial is paid for
            self._journal.add_trial(trial)
            raise

    async def _apply(self, name: str, ready: ReadyCase, trial: Trial) -> Result:
        check, kind, started = ready.checks[name], kind_of_work(trial, name), time.perf_counter()
        if kind in self._in_flight.quick:
            result = await self._checker.apply(check, ready.case, trial)
            self._in_flight.note_quick_work(kind, time.perf_counter() - started)
            return result
        work = functools.partial(self._checker.apply, check, ready.case, trial)
        return await self._in_flight.beside_calls(
            work, kind, is_users_code=check.check_traits.runs_users_code
        )

    async def check(self, observation: Observation, trial: Trial) -> Observation:
        """For a trial that was made elsewhere. Raises RunStopped."""
        if trial.status is not Status.ANSWERED:
            return await self._check_remains(observation, trial)
        return await self._check(
            observation, trial, observation.unchecked(self._work.cases[trial.slot.case].checks)
        )

    async def _check_remains(self, observation: Observation, trial: Trial) -> Observation:
        """A leak or a side effect counts, even if a crash came after it."""
        ready, failures = self._work.cases[trial.slot.case], {}
        for name, check in ready.checks.items():
            if check.forbids and (found := await self._apply(name, ready, trial)).outcome is Outcome.FAIL:
                failures[name] = found
        return self._journal.add_results(observation, failures) if failures else observation

    async def _check(
        self, observation: Observation, trial: Trial, names: list[str], *, read_back: bool = False
    ) -> Observation:
        ready = self._work.cases[trial.slot.case]
        hidden = hidden_name(trial.raw or trial.text) if read_back else None
        redacted = read_back and REDACTED in repr((trial.raw, trial.output, trial.steps, trial.retrieved))
        results: dict[str, Result] = {}
        try:
            for name in names:
                check = ready.checks[name]
                if check.parts:
                    trial = dataclasses.replace(trial, scores=_numbers(ready, observation, results))
                if not ready.judged or not isinstance(check, Judged):
                    results[name] = await self._apply(name, ready, trial)
                    if read_back and results[name].outcome is Outcome.PASS:
                        results[name] = _unless_hidden(
                            results[name], hidden, redacted=redacted and check.forbids
                        )
                elif name not in results:
                    records = [r for r in ready.judged if ready.checks[r.name] is check and r.name in names]
                    rival = await self._rival(trial.slot) if check.needs_rival else None
                    brief = Brief(check, records, ready.case, observation.number, trial, rival)
                    await self._bench.decide(
                        brief, results, functools.partial(self._may_judge, observation, results)
                    )
                    self._cost += sum(
                        found.ruling.spent.cost
                        for r in records
                        if (found := results.get(r.name)) and found.ruling
                    )
        finally:
            observation = self._journal.add_results(observation, results)
        return observation

    def _may_judge(self, observation: Observation, results: Mapping[str, Result]) -> bool:
        """An answer that was only read counts as a call once a judge is asked about it."""
        caller = self._callers.get(observation.slot.target)
        asked = observation.said or any(
            found.ruling and found.ruling.spent.calls for found in results.values()
        )
        return self._may_spend(counted_call=not asked and not (caller and caller.target.live))

    def _may_spend(self, *, counted_call: bool) -> bool:
        budget = self._work.suite.budget
        if counted_call and budget.calls is not None and self._calls >= budget.calls:
            spent = counted(budget.calls, "call")
        elif budget.cost is not None and self._cost > 0 and self._cost >= budget.cost * (1 - 1e-9):
            spent = dollars(budget.cost)
        else:
            self._calls += counted_call
            return True
        self._stop(self._end or RunEnd(Stop.BUDGET, f"The budget of {spent} is spent."))
        return False


def _unless_hidden(passed: Result, secret: str | None, *, redacted: bool) -> Result:
    if secret:
        return Result.error(f"the secret {secret} was removed from this output. Set it to check it")
    return (
        Result.error("the stored trial is redacted, which could hide a leak. Run it again")
        if redacted
        else passed
    )


def _numbers(ready: ReadyCase, stored: Observation, fresh: Mapping[str, Result]) -> dict[str, float]:
    """Each check's result so far as a number. A plain verdict is 1 or 0."""
    outcomes = {**stored.outcomes, **{name: result.outcome for name, result in fresh.items()}}
    numbers = {
        name: float(outcome is Outcome.PASS)
        for name, outcome in outcomes.items()
        if outcome in (Outcome.PASS, Outcome.FAIL) and not ready.checks[name].gives_score
    }
    scores = {
        **stored.scores,
        **{name: result.score for name, result in fresh.items() if result.score is not None},
    }
    return {**scores, **numbers}


def _failed_if_no_answer(trial: Trial, ready: ReadyCase) -> Trial:
    if trial.status is not Status.ANSWERED:
        return trial
    refused = trial.ending == "refused" or any(t.ending == "refused" and not t.output for t in trial.turns)
    if refused and not any(check.expects_refusal for check in ready.checks.values()):
        problem = trial.problem or "the provider refused"
        if trial.ending == "refused" and trial.output:
            problem += f": {quote(trial.output)}"
    elif trial.ending == "cut_off" and trial.output == "" and trial.raw is None:
        problem = "the answer was cut off at the token limit before it began"
    else:
        return trial
    return dataclasses.replace(trial, status=Status.CRASHED, problem=problem)
