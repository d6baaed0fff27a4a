"""Runs a schedule in simulated time with made-up results, to see how many trials `repeats: auto` would draw.

That number has no formula, since each draw depends on the results before it and on how many calls are in
flight. So the real schedule is driven as the runner would drive it, several times, and the counts averaged.
"""

import dataclasses
import heapq
import random
import statistics
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.ledger import Observation
from nofluke.core.run import PastResults, Run
from nofluke.core.schedule import Schedule
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.runner.result_order import InOrder

_MOST_SIMULATED_TRIALS = 30_000  # over all the simulated runs, which bounds the time that planning takes
_MOST_SIMULATED_RUNS = 30
_ALWAYS_PASSED = (1, 1)  # the history assumed of a new case


class _Call(NamedTuple):
    """A call in flight. A heap of these gives the one that ends first."""

    ends_at: float
    position: int  # in the order drawn
    result: Observation


def simulate(
    schedule: Schedule,
    workers: int,
    answer: Callable[[Slot], tuple[Observation, float]],
    on_finish: Callable[[Observation], None] | None = None,
) -> int:
    """How many trials the schedule starts, counting those that are in flight when it is decided.

    `answer` gives a trial's result, and how long its call takes. `on_finish` is told each as its call ends.
    """
    order, now = InOrder(), 0.0
    waiting: deque[Slot] = deque()
    in_flight: list[_Call] = []
    while True:
        while len(in_flight) < workers:
            if not waiting:
                waiting.extend(schedule.draw())
            if not waiting:  # the schedule needs more results first, or is done
                break
            result, duration = answer(waiting.popleft())
            heapq.heappush(in_flight, _Call(now + duration, order.start(), result))
        if not in_flight:
            return order.started
        call = heapq.heappop(in_flight)
        now = call.ends_at
        if on_finish:
            on_finish(call.result)
        for result in order.finish(call.position, call.result):
            schedule.consume(result)


def expected_trials(run: Run, prepared: Prepared, history: Mapping[str, CaseHistory], most_calls: int) -> int:
    """The mean number of trials if each case passes as often as it did. `history` is by target."""
    chance = random.Random(0)  # so that the same suite and history always give the same plan
    cases = {case.id: case for case in run.cases}

    def answer(slot: Slot) -> tuple[Observation, float]:
        case = cases[slot.case]
        passes, trials = history[slot.target].get(case.label, _ALWAYS_PASSED)
        outcome = Outcome.PASS if chance.random() * trials <= passes else Outcome.FAIL
        # Blockers always pass here. One failure would stop the run, and make the estimate too low.
        outcomes = {
            check.name: Outcome.PASS if check.blocker or case.blocker else outcome for check in case.checks
        }
        return Observation(0, slot, Status.ANSWERED, outcomes, scores={}), 1.0

    steering = {
        target: {case: list(counts) for case, counts in by_case.items()}
        for target, by_case in history.items()
    }
    runs = max(1, min(_MOST_SIMULATED_RUNS, _MOST_SIMULATED_TRIALS // most_calls))
    counts = []
    for seed in range(runs):
        simulated = dataclasses.replace(run, seed=seed, past=PastResults(steering=steering))
        counts.append(simulate(main_schedule(simulated, prepared.gates), prepared.suite.concurrency, answer))
    return round(statistics.fmean(counts))
