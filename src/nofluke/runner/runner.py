"""The one loop behind run, resume and recheck, which brings each scheduled slot to a checked trial.

A number of tasks each take the next slot from the schedule and *observe* it. If the store has the slot's
trial already, only the checks that still lack a verdict are applied. Otherwise the target is called, and
the trial is stored before it is checked. So the three commands differ only in what the store holds when the
loop starts. Observations go back to the schedule in the order in which their slots were drawn.
"""

import asyncio
import dataclasses
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import field

from nofluke.capture.trial_capture import outside_trials
from nofluke.core.errors import RunStopped
from nofluke.core.frozen import frozen
from nofluke.core.garbage_collection import end_start_up
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.price import Price
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.schedule import Journal, Schedule
from nofluke.core.suite import Suite
from nofluke.core.target import declared_price
from nofluke.core.trial import Outcome, Result, Slot, Status, Trial
from nofluke.core.values import quote
from nofluke.providers import prices
from nofluke.providers.trial_cost import may_load_price_lists, needs_pricing, priced
from nofluke.runner.judge_calls import JudgeClient
from nofluke.runner.judge_material import baseline_slot
from nofluke.runner.judge_results import JudgeResults, Judging, RunAccess
from nofluke.runner.outages import Outages
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.ready_case import ReadyCase, VariedCase
from nofluke.runner.rejections import Rejections
from nofluke.runner.result_order import InOrder
from nofluke.runner.spending import Spending
from nofluke.runner.stages import Stages
from nofluke.runner.target_calls import Caller
from nofluke.runner.trial_checker import TrialChecker
from nofluke.targets.calls_in_flight import CALLS_IN_FLIGHT, CallsInFlight, WorkKind, kind_of_work
from nofluke.targets.trial_executor import TrialExecutor

GRACE = 3.0  # seconds for calls in flight, which are paid for, to come back when a run is stopped
# A small run needs no more tasks than it has trials. But the schedule may draw more than it expects to, so
# it gets at least this many, if its concurrency allows.
_FEWEST_TASKS = 64
_LOADING_PRICES = WorkKind("loading prices", size_class=0)
_SECONDS_TO_LOAD_PRICES = 0.5


@frozen
class Work:
    """Everything that the runner needs from a prepared suite."""

    suite: Suite
    executors: Mapping[str, TrialExecutor]  # by target; any other target's stored trials are only checked
    cases: Mapping[str, ReadyCase]  # by id
    seed: int
    judging: Judging = field(default_factory=Judging)
    retries_errors: bool = True  # or else a stored trial stays as it is, with or without evidence
    on_trial_without_cost: Callable[[Trial], None] | None = None
    on_checked: Callable[[Observation], None] | None = None  # called as each trial finishes, in any order
    # The names under which varied trials are kept, each with its target's, and what such a slot is given.
    derived_targets: Mapping[str, str] = field(default_factory=dict)
    varied_case: Callable[[Slot], VariedCase] | None = None


class Runner:
    """Works through one schedule, and writes the trials and their results to the journal."""

    def __init__(
        self,
        work: Work,
        schedule: Schedule,
        journal: Journal,
        stored: Ledger,
        progress: Callable[[int, int], None],
    ) -> None:
        """`stored` is what the run holds already. `progress` is told the trials finished and expected."""
        self._work, self._schedule, self._journal, self._progress = work, schedule, journal, progress
        self._stored = stored.with_varied
        suite = work.suite
        rate_limit = self._rate_limit = RateLimit(suite.requests_per_minute)  # targets and judges share it
        self._callers = {
            name: Caller(executor, Pacer(rate_limit), work.seed) for name, executor in work.executors.items()
        }
        self._live_targets = {name for name, caller in self._callers.items() if caller.target.live}
        self._live_targets |= {name for name, own in work.derived_targets.items() if own in self._callers}
        self._spending = Spending(suite.budget, stored.calls, stored.cost, self._stop_for_budget)
        self._in_flight = CallsInFlight()
        self._in_flight.expect(_LOADING_PRICES, _SECONDS_TO_LOAD_PRICES)

        access = RunAccess(journal.earlier_verdict, self._baseline_trial_for, self._live_targets)
        judges = JudgeResults(work.judging, JudgeClient(rate_limit, suite.timeout), self._spending, access)
        self._checker = TrialChecker(suite.timeout, judges, self._in_flight)
        any_judge_compares = any(
            record.relative for ready in work.cases.values() for record in ready.judge_records
        )
        self._compared_baseline = work.judging.baseline if any_judge_compares else None
        self._baseline_observations: dict[Slot, asyncio.Future[Observation | None]] = {}

        self._outages = Outages(stored, work.derived_targets)
        self._rejections = Rejections(stored, len(work.cases), work.derived_targets)
        self._drawn_slots: deque[Slot] = deque()  # not started yet
        self._order = InOrder()
        self._stages = Stages()
        self._wake_idle_tasks = asyncio.Event()
        self._end: RunEnd | None = None  # once it is set, no further slot is started

    @property
    def calls_made(self) -> int:
        """The calls that the run's budget counts, with those that were stored and those that were cut off."""
        return self._spending.calls - sum(len(caller.never_started) for caller in self._callers.values())

    @property
    def cost(self) -> float:
        """What the run is known to have cost, in dollars."""
        return self._spending.cost

    async def run(self, *, waits_if_cancelled: bool = False) -> RunEnd:
        """Runs until the schedule has no more slots, the budget is spent or a fault stops the run.

        With `waits_if_cancelled`, calls in flight get as long to come back as they do after a fault.
        """
        self._progress(0, self._schedule.expected)
        await asyncio.sleep(0)  # a run that was cancelled while it loaded must end before its first call
        end_start_up()
        task_count = min(self._work.suite.concurrency, max(self._schedule.expected, _FEWEST_TASKS))
        with outside_trials():
            tasks = [asyncio.create_task(self._work_through_slots()) for _ in range(task_count)]
        try:
            finished, unfinished = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            for task in finished:
                task.result()  # raises what the task raised
            self._outages.confirm_each_answered()
        except RunStopped as fault:
            self._stop(RunEnd(Stop.FAULT, str(fault)))
            if unfinished:
                await asyncio.wait(unfinished, timeout=GRACE)
        except asyncio.CancelledError:
            if waits_if_cancelled and tasks:
                self._stop(RunEnd(Stop.INTERRUPTED))
                self._rate_limit.close()
                self._in_flight.run_cancelled.set()
                await asyncio.wait(tasks, timeout=GRACE)
            raise
        finally:
            await self._end_tasks(tasks)
            if reason := self._rejections.withdraw(self._journal):
                self._end = RunEnd(Stop.FAULT, reason)
        return self._end or RunEnd(Stop.FINISHED)

    async def _end_tasks(self, tasks: list[asyncio.Task[None]]) -> None:
        try:
            if not all(task.done() for task in tasks):
                self._stop(self._end or RunEnd(Stop.INTERRUPTED))
                await self._stages.wait_until_none_is_between_stages()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _stop(self, end: RunEnd) -> None:
        self._end = end
        self._wake_idle_tasks.set()

    def _stop_for_budget(self, reason: str) -> None:
        self._stop(self._end or RunEnd(Stop.BUDGET, reason))  # a fault that came first stays the reason

    async def _work_through_slots(self) -> None:
        CALLS_IN_FLIGHT.set(self._in_flight)
        while slot := await self._next_slot():
            position = self._order.start()
            if slot.target == self._compared_baseline:
                observation = await self._observe_baseline_once(slot)
            else:
                observation = await self._observe(slot)
            if observation:
                if self._work.on_checked:
                    self._work.on_checked(observation)
                self._hand_to_schedule(position, observation)
            await self._journal.keep_up()
            await self._end_stage(slot)

    async def _end_stage(self, slot: Slot) -> None:
        # Trials that are only read have no latency, and would each hold their text in memory meanwhile.
        if slot.target in self._live_targets:
            await self._stages.let_others_catch_up()

    async def _next_slot(self) -> Slot | None:
        """The next slot to observe, or None when the run is over."""
        while self._end is None:
            if not self._drawn_slots:
                self._drawn_slots.extend(self._schedule.draw())
            if self._drawn_slots:
                return self._drawn_slots.popleft()
            # An empty draw ends the run only if no result is due, since one could lead to more draws.
            if self._order.handed_over == self._order.started:
                break
            self._wake_idle_tasks.clear()
            await self._wake_idle_tasks.wait()
        return None

    def _hand_to_schedule(self, position: int, observation: Observation) -> None:
        for due in self._order.finish(position, observation):
            self._schedule.consume(due)
            self._wake_idle_tasks.set()
            self._outages.count(due)
            self._rejections.count(due)
        self._progress(self._order.finished, self._schedule.expected)

    async def _observe(self, slot: Slot) -> Observation | None:
        """The slot's trial with its results, or None if the budget does not allow the call."""
        ready, caller = self._case_and_caller(slot)
        stored = self._stored.get(slot)
        if stored and not self._work.retries_errors:
            return stored
        if stored and (caller is None or not _is_worth_retrying(stored)):
            return await self._finish_checking(stored, ready)
        assert caller is not None
        is_live = slot.target in self._live_targets
        if is_live and not self._spending.start_call():
            return None
        self._rejections.starting(slot)
        own_slot = self._own_slot(slot)
        trial = _crashed_if_no_answer(await caller.trial(ready.visible, ready.trial_setup, own_slot), ready)
        if own_slot != slot:
            trial = dataclasses.replace(trial, slot=slot)
        if needs_pricing(trial):
            trial = await self._price(trial, declared_price(caller.target))
        if trial.cost is None and self._work.on_trial_without_cost and own_slot == slot:
            self._work.on_trial_without_cost(trial)
        if is_live:
            self._spending.cost += (trial.cost or 0) + (trial.user_cost or 0) + trial.extra_cost
            self._outages.finished(trial)
        observation = await self._store(trial)
        await self._end_stage(slot)
        observation = await self._check(observation, ready, trial)
        self._rejections.finished(trial, observation, ready.visible)
        return observation

    def _own_slot(self, slot: Slot) -> Slot:
        """The slot under its target's own name, which is the only one that targets and checks know."""
        target = self._work.derived_targets.get(slot.target)
        return slot if target is None else slot._replace(target=target)

    def _case_and_caller(self, slot: Slot) -> tuple[ReadyCase, Caller | None]:
        work = self._work
        if work.varied_case is None or slot.target not in work.derived_targets:
            return work.cases[slot.case], self._callers.get(slot.target)
        ready, seed = work.varied_case(slot)
        caller = self._callers.get(work.derived_targets[slot.target])
        return ready, dataclasses.replace(caller, seed=seed) if caller else None

    async def _price(self, trial: Trial, price: Price | None) -> Trial:
        """The trial with its cost. Loading prices is kept from adding to the latency of calls in flight."""
        if not may_load_price_lists(trial, price):
            return priced(trial, price)

        async def load_and_price() -> Trial:
            prices.load()
            return priced(trial, price)

        try:
            return await self._in_flight.beside_calls(load_and_price, _LOADING_PRICES)
        except asyncio.CancelledError:
            self._journal.add_trial(priced(trial, price))  # it is paid for, so a stopped run keeps it
            raise

    async def _store(self, trial: Trial) -> Observation:
        """Adds a trial to the journal. A large one is kept from adding to the latency of calls in flight."""
        kind = kind_of_work(trial, "storing")

        async def add_trial() -> Observation:
            return self._journal.add_trial(trial)

        try:
            await self._end_stage(trial.slot)
            if kind not in self._in_flight.quick:
                return await self._in_flight.beside_calls(add_trial, kind)
        except asyncio.CancelledError:
            # The run was stopped while the trial waited to be stored. It is paid for, so it is kept.
            self._journal.add_trial(trial)
            raise
        started = time.perf_counter()
        observation = self._journal.add_trial(trial)
        self._in_flight.note_quick_work(kind, time.perf_counter() - started)
        return observation

    async def _finish_checking(self, stored: Observation, ready: ReadyCase) -> Observation:
        """A stored trial with any results that it lacks. Its text is read back only if it lacks some."""
        never_checked_without_answer = stored.status is not Status.ANSWERED and not stored.outcomes
        if never_checked_without_answer or stored.unchecked(ready.checks):
            return await self._check(stored, ready, self._journal.trial(stored.number), is_from_store=True)
        return stored

    async def _check(
        self, observation: Observation, ready: ReadyCase, trial: Trial, *, is_from_store: bool = False
    ) -> Observation:
        """Applies the checks that have given no verdict on this trial, and stores their results."""
        if trial.slot.target in self._work.derived_targets:
            # As for a rerun, a judge that compares then takes one of the baseline's planned trials.
            trial = dataclasses.replace(trial, slot=self._own_slot(trial.slot)._replace(rerun=True))
        if trial.status is not Status.ANSWERED:
            failures = await self._checker.failures_without_answer(ready, trial)
            return self._journal.add_results(observation, failures) if failures else observation
        names = observation.unchecked(ready.checks)
        results: dict[str, Result] = {}
        try:
            await self._checker.add_results(
                results, names, ready, trial, observation, is_from_store=is_from_store
            )
        finally:
            # Also if the run is stopping, so that a resumed run does not pay a judge for them again.
            observation = self._journal.add_results(observation, results)
        return observation

    async def _baseline_trial_for(self, slot: Slot) -> Trial | None:
        """The baseline's trial that a judge compares this slot's with. It is made now if need be."""
        baseline = self._compared_baseline
        repeats = self._work.judging.baseline_repeats.get(slot.case)
        if baseline is None or baseline == slot.target or repeats is None:
            return None
        is_live = baseline in self._live_targets
        wanted = baseline_slot(slot, baseline, repeats, lambda same: is_live or same in self._stored)
        if baseline not in self._callers and wanted not in self._stored:
            return None
        observation = await self._observe_baseline_once(wanted)
        return self._journal.trial(observation.number) if observation else None

    async def _observe_baseline_once(self, slot: Slot) -> Observation | None:
        """A baseline's trial is made for whoever needs it first: the schedule, or a judge that compares."""
        if slot in self._baseline_observations:
            # Without the shield, cancelling one waiting task would cancel the future for all of them.
            return await asyncio.shield(self._baseline_observations[slot])
        future = self._baseline_observations[slot] = asyncio.get_running_loop().create_future()
        observation = None
        try:
            observation = await self._observe(slot)
        finally:
            future.set_result(observation)  # None after an error, so that no task waits for ever
        return observation


def _is_worth_retrying(stored: Observation) -> bool:
    """Whether a stored trial met an outage, so that its target should be called again."""
    # A leak before the outage is a failure, which a retry must not erase.
    return stored.status is Status.UNAVAILABLE and Outcome.FAIL not in stored.outcomes.values()


def _crashed_if_no_answer(trial: Trial, ready: ReadyCase) -> Trial:
    """The trial as a crash, if the provider refused it or cut it off before it began.

    Such a trial has next to no output, which every check that only forbids something would pass.
    """
    if trial.status is not Status.ANSWERED:
        return trial
    was_refused = trial.ending == "refused" or any(
        turn.ending == "refused" and not turn.output for turn in trial.turns
    )
    if was_refused and not any(check.expects_refusal for check in ready.checks.values()):
        problem = trial.problem or "the provider refused"
        if trial.ending == "refused" and trial.output:
            problem += f": {quote(trial.output)}"
    elif trial.ending == "cut_off" and trial.output == "" and trial.raw is None:
        problem = "the answer was cut off at the token limit before it began"
    else:
        return trial
    return dataclasses.replace(trial, status=Status.CRASHED, problem=problem)
