"""Plays a schedule in simulated time, with made-up answers."""

import heapq
from collections import deque
from collections.abc import Callable

from nofluke.core.run import Observation, Schedule
from nofluke.core.trial import Slot
from nofluke.runner.result_order import InOrder


def rehearse(schedule: Schedule, workers: int, answer: Callable[[Slot], tuple[Observation, float]]) -> int:
    """The calls it took, those in flight at the stop included. `answer` also says how long one takes."""
    order, now = InOrder(), 0.0
    waiting: deque[Slot] = deque()
    flying: list[tuple[float, int, Observation]] = []
    while True:
        while len(flying) < workers and (waiting := waiting or deque(schedule.draw())):
            observation, took = answer(waiting.popleft())
            heapq.heappush(flying, (now + took, order.start(), observation))
        if not flying:
            return order.started
        now, turn, observation = heapq.heappop(flying)
        for due in order.finish(turn, observation):
            schedule.consume(due)
