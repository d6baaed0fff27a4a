"""`repeats: auto`: opening rounds, then draws where they teach most, until the gates are decided.

Every plan is made inside `consume`, from results taken in order. What is drawn therefore depends on the seed
and the results alone, never on timing, and a resumed run retraces its steps.
"""

import random
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nofluke.core.gate import Gate, GateStatus
from nofluke.core.run import Auto, Observation, Run, Settled, TargetRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.gates.betting_tests import GateTest, betting_tests_of
from nofluke.gates.early_stop import stops_early
from nofluke.gates.outcome import decide_gate
from nofluke.gates.samples import samples_of
from nofluke.runner.schedules import rounds
from nofluke.stats.betting import Stakes


class Draw(NamedTuple):
    steering: "Steering"
    case: str
    bets: list[tuple[GateTest, Stakes]]
    paired: bool


class Steering:
    """One target's tests, which share its draws."""

    def __init__(self, run: Run, target: TargetRecord, gate_tests: list[GateTest], most_repeats: int) -> None:
        self.target, self.gate_tests = target, gate_tests
        self.has_failed = False
        self._blocking = {case.id: [check.name for check in case.blocking_checks] for case in run.cases}
        self._blocker_cases = {case.id for case in run.cases if case.blocker}
        self._cases = list({case: None for gate_test in gate_tests for case in gate_test.members})
        index = {case: place for place, case in enumerate(self._cases)}
        self._places = {
            id(gate_test): np.array([index[case] for case in gate_test.members]) for gate_test in gate_tests
        }
        self._luck = random.Random(f"{run.seed} {target.name}")
        self._planned = 0
        self._rounds = min((target.planned[case] for case in self._cases), default=0)
        self._slots_a_draw = 1 + any(gate_test.gate.needs_baseline for gate_test in gate_tests)
        self.cap = most_repeats * len(self._cases)

    @property
    def is_open(self) -> bool:
        return not self.has_failed and any(gate_test.is_open for gate_test in self.gate_tests)

    @property
    def draws_left(self) -> int:
        return max(0, self.cap - self._planned) if self.is_open else 0

    @property
    def slots_left(self) -> int:
        return max(0, self.cap - max(self._planned, self._rounds * len(self._cases))) * self._slots_a_draw

    def watch_blockers(self, found: Observation) -> None:
        names = self._blocking[found.slot.case]
        counts = found.status is Status.ANSWERED or found.slot.case in self._blocker_cases
        self.has_failed |= bool(names) and counts and found.outcome(names) is Outcome.FAIL

    def open_with(self, results: dict[Slot, Observation], baseline: str) -> None:
        """Bet on each opening round as a whole, and look once they are all in."""
        for repeat in range(self._rounds):
            for gate_test in self.gate_tests:
                stakes = gate_test.test.stakes(
                    None, (self.cap - self._planned) * len(gate_test.members) / len(self._cases)
                )
                for case in gate_test.members:
                    pair = (
                        results[Slot(self.target.name, case, repeat)],
                        results.get(Slot(baseline, case, repeat)),
                    )
                    gate_test.observe(*pair, stakes)
            self._planned += len(self._cases)
        for gate_test in self.gate_tests:
            self._look(gate_test)

    def plan(self) -> list[Draw]:
        gate_tests = [gate_test for gate_test in self.gate_tests if gate_test.is_open]
        least = 4 if any(gate_test.gate.needs_baseline for gate_test in gate_tests) else 8
        size = min(least * max(1, self._planned // (10 * least)), self.draws_left)
        chances = np.zeros(len(self._cases))
        for gate_test in gate_tests:
            chances[self._places[id(gate_test)]] += gate_test.test.interest() / len(gate_tests)
        bets = []
        for gate_test in gate_tests:
            own = chances[self._places[id(gate_test)]]
            bets.append((gate_test, gate_test.test.stakes(own, (self.cap - self._planned) * own.sum())))
        self._planned += size
        draws = []
        for case in self._luck.choices(self._cases, cum_weights=chances.cumsum().tolist(), k=size):
            own_bets = [bet for bet in bets if case in bet[0].members]
            draws.append(
                Draw(self, case, own_bets, any(gate_test.gate.needs_baseline for gate_test, _ in own_bets))
            )
        return draws

    def settle(self, draw: Draw, candidate: Observation, baseline: Observation | None) -> None:
        for gate_test, stakes in draw.bets:
            if gate_test.test.status is GateStatus.INCONCLUSIVE:  # a decided test is frozen
                gate_test.observe(candidate, baseline, stakes)
                self._look(gate_test)

    def _look(self, gate_test: GateTest) -> None:
        gate_test.test.look()
        self.has_failed |= gate_test.test.status is GateStatus.FAIL


class AdaptiveSchedule:
    def __init__(
        self,
        run: Run,
        steerings: Sequence[Steering],
        concurrency: int,
        fails_already: Callable[[TargetRecord, Sequence[Observation]], bool],
    ) -> None:
        """`fails_already` says whether a gate that reads only the opening rounds has failed on them."""
        self.steerings = {steering.target.name: steering for steering in steerings}
        self._baseline, self._fails_already = run.baseline or "", fails_already
        planned = {target.name: target.planned for target in run.targets}
        self._opening = [slot for batch in rounds(planned, run.seed) for slot in batch]
        self._opening_size = len(self._opening)
        self._opened: dict[Slot, Observation] = {}
        self._repeats = Counter(
            {(name, case): count for name in planned for case, count in planned[name].items()}
        )
        # Twice the calls in flight, so that one slow answer does not idle the others.
        self._window = 2 * concurrency - 1
        self._queue: deque[Draw] = deque()  # planned, and not yet handed out
        self._running: deque[Draw] = deque()
        self._first_of_pair: Observation | None = None
        self._unconsumed = 0  # planned draws
        self._handed_out = 0
        self.is_over = False
        if not self._opening:
            self._open()

    @property
    def expected(self) -> int:
        """The most it could come to, until the gates are decided."""
        left = len(self._queue) + sum(steering.slots_left for steering in self.steerings.values())
        return max(self._opening_size, self._handed_out) + (0 if self.is_over else left)

    def draw(self) -> Sequence[Slot]:
        slots, self._opening = self._opening, []
        if not slots and self._queue and self._undecided():
            draw = self._queue.popleft()
            names = [draw.steering.target.name, *([self._baseline] if draw.paired else [])]
            slots = [Slot(name, draw.case, self._repeats[name, draw.case]) for name in names]
            self._repeats.update((name, draw.case) for name in names)
            self._running.append(draw)
        self._handed_out += len(slots)
        return slots

    def _undecided(self) -> bool:
        """Once false it stays so. Results still in flight are stored, and bet on by no one."""
        self.is_over = self.is_over or not any(steering.is_open for steering in self.steerings.values())
        return not self.is_over

    def consume(self, observation: Observation) -> None:
        if steering := self.steerings.get(observation.slot.target):
            steering.watch_blockers(observation)
        if len(self._opened) < self._opening_size:
            self._opened[observation.slot] = observation
            if len(self._opened) == self._opening_size:
                self._open()
        elif self._running[0].paired and self._first_of_pair is None:
            self._first_of_pair = observation
        else:
            draw, first, self._first_of_pair = self._running.popleft(), self._first_of_pair, None
            if not self.is_over:
                draw.steering.settle(draw, first or observation, observation if first else None)
                self._unconsumed -= 1
                self._plan_ahead()

    def _open(self) -> None:
        for steering in self.steerings.values():
            steering.open_with(self._opened, self._baseline)
            steering.has_failed |= self._fails_already(steering.target, list(self._opened.values()))
        self._plan_ahead()

    def _plan_ahead(self) -> None:
        while self._undecided() and self._unconsumed < self._window:
            draws = [
                draw
                for steering in self.steerings.values()
                if steering.draws_left
                for draw in steering.plan()
            ]
            if not draws:
                return
            self._queue += draws
            self._unconsumed += len(draws)

    def has_failed(self, target: str) -> bool:
        return target in self.steerings and self.steerings[target].has_failed

    def settled(self) -> Settled:
        found: Settled = {}
        for name, steering in self.steerings.items():
            for gate_test in steering.gate_tests:
                if result := gate_test.test.result():
                    found.setdefault(name, {}).setdefault(str(gate_test.gate.name), {})[gate_test.slice] = (
                        result
                    )
        return found


def adaptive_schedule(run: Run, auto: Auto, gates: Sequence[Gate]) -> AdaptiveSchedule:
    live_baseline = any(target.live and target.name == run.baseline for target in run.targets)
    steerings, fixed = [], {}
    for target in (target for target in run.judged if target.live):
        samples, history = samples_of(target, run.cases, ()), run.past.steering.get(target.name, {})
        early = [gate for gate in gates if stops_early(gate, samples, live_baseline=live_baseline)]
        fixed[target.name] = [
            g for g in gates if g not in early and not (g.reruns_suspects or g.needs_baseline)
        ]
        gate_tests = [gate_test for gate in early for gate_test in betting_tests_of(gate, samples, history)]
        steerings.append(Steering(run, target, gate_tests, auto.max_repeats))

    def fails_already(target: TargetRecord, opening: Sequence[Observation]) -> bool:
        samples = samples_of(target, run.cases, opening) if fixed[target.name] else []
        return any(
            decide_gate(g, target.name, samples, {}).status is GateStatus.FAIL for g in fixed[target.name]
        )

    return AdaptiveSchedule(run, steerings, auto.concurrency, fails_already)
