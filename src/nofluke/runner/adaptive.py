"""The schedule for `repeats: auto`: opening rounds, then draws until the gates are decided.

`draw_planner.py` chooses the draws of one target. This module turns them into slots, and gives each result
back to the draw that asked for it.

Every plan is made inside `consume`, from results taken in order. What is drawn therefore depends on the seed
and the results alone, never on timing, and a resumed run retraces its steps.
"""

from collections import Counter, deque
from collections.abc import Callable, Sequence

from nofluke.core.gate import Gate, GateStatus
from nofluke.core.gate_abilities import RerunningGate
from nofluke.core.ledger import Observation
from nofluke.core.run import Auto, Run, TargetRecord
from nofluke.core.run_end import Settled
from nofluke.core.trial import Slot
from nofluke.gates.betting_tests import betting_tests_of
from nofluke.gates.early_stop import stops_early
from nofluke.gates.outcome import decide_gate
from nofluke.gates.samples import samples_of
from nofluke.runner.draw_planner import Draw, DrawPlanner
from nofluke.runner.schedules import rounds


class AdaptiveSchedule:
    """A `Schedule` that stops as soon as every target is decided, or has used up its draws."""

    def __init__(
        self,
        run: Run,
        planners: Sequence[DrawPlanner],
        concurrency: int,
        fails_on_opening: Callable[[TargetRecord, Sequence[Observation]], bool],
    ) -> None:
        """`fails_on_opening` says whether a gate that is not bet on fails a target's opening results."""
        self.planners = {planner.target.name: planner for planner in planners}
        self.is_over = False  # every target is decided; once set, it stays set
        self._baseline = run.baseline or ""
        self._fails_on_opening = fails_on_opening

        planned = {target.name: target.planned for target in run.targets}
        self._opening_slots = [slot for batch in rounds(planned, run.seed) for slot in batch]
        self._opening_size = len(self._opening_slots)
        self._opening_results: dict[Slot, Observation] = {}
        # By target and case. A draw's trial gets the first repeat number after those of the opening.
        self._next_repeat = Counter(
            {(target, case): count for target, counts in planned.items() for case, count in counts.items()}
        )

        # A draw moves from `_queued` to `_in_flight`, and leaves that when its results are consumed.
        self._queued: deque[Draw] = deque()
        self._in_flight: deque[Draw] = deque()
        self._unsettled_draws = 0
        # About twice the calls in flight, so that one slow answer does not leave the others idle.
        self._draws_to_plan_ahead = 2 * concurrency - 1
        self._candidate_result: Observation | None = None  # of a paired draw that awaits the baseline's
        self._slots_handed_out = 0
        if not self._opening_slots:
            self._finish_opening()

    @property
    def expected(self) -> int:
        """The most trials that the run could come to, or once it is over, the trials that were drawn."""
        so_far = max(self._opening_size, self._slots_handed_out)
        if self.is_over:
            return so_far
        return so_far + len(self._queued) + sum(planner.slots_left for planner in self.planners.values())

    def draw(self) -> Sequence[Slot]:
        """All of the opening at first, and after that the slots of one draw at a time."""
        slots: list[Slot] = []
        if self._opening_slots:
            slots, self._opening_slots = self._opening_slots, []
        elif self._queued and not self._check_if_over():
            draw = self._queued.popleft()
            self._in_flight.append(draw)
            slots.append(self._next_slot(draw.target, draw.case))
            if draw.is_paired:
                slots.append(self._next_slot(self._baseline, draw.case))
        self._slots_handed_out += len(slots)
        return slots

    def consume(self, observation: Observation) -> None:
        if planner := self.planners.get(observation.slot.target):
            planner.watch_blockers(observation)
        if len(self._opening_results) < self._opening_size:
            self._consume_opening_result(observation)
        else:
            self._consume_draw_result(observation)

    def has_failed(self, target: str) -> bool:
        """Whether a gate or a blocker has failed this target, so that no more calls should go to it."""
        return target in self.planners and self.planners[target].has_failed

    def settled(self) -> Settled:
        """The result of each betting test, by target, gate and slice."""
        results: Settled = {}
        for target, planner in self.planners.items():
            for gate_test in planner.gate_tests:
                if result := gate_test.test.result():
                    by_slice = results.setdefault(target, {}).setdefault(str(gate_test.gate.name), {})
                    by_slice[gate_test.slice] = result
        return results

    def _next_slot(self, target: str, case: str) -> Slot:
        repeat = self._next_repeat[target, case]
        self._next_repeat[target, case] += 1
        return Slot(target, case, repeat)

    def _consume_opening_result(self, observation: Observation) -> None:
        self._opening_results[observation.slot] = observation
        if len(self._opening_results) == self._opening_size:
            self._finish_opening()

    def _finish_opening(self) -> None:
        for planner in self.planners.values():
            planner.settle_opening(self._opening_results, self._baseline)
            if self._fails_on_opening(planner.target, list(self._opening_results.values())):
                planner.has_failed = True
        self._plan_ahead()

    def _consume_draw_result(self, observation: Observation) -> None:
        # Results come in the order drawn. So this one is the oldest draw's, and the candidate's comes first.
        draw = self._in_flight[0]
        if not draw.is_paired:
            candidate, baseline = observation, None
        elif self._candidate_result is None:
            self._candidate_result = observation
            return
        else:
            candidate, baseline = self._candidate_result, observation
            self._candidate_result = None

        self._in_flight.popleft()
        if self.is_over:
            return  # the results that were still in flight are stored, but no test bets on them
        self.planners[draw.target].settle(draw, candidate, baseline)
        self._unsettled_draws -= 1
        self._plan_ahead()

    def _plan_ahead(self) -> None:
        while not self._check_if_over() and self._unsettled_draws < self._draws_to_plan_ahead:
            draws: list[Draw] = []
            for planner in self.planners.values():
                if planner.draws_left:
                    draws += planner.plan_batch()
            if not draws:
                return
            self._queued += draws
            self._unsettled_draws += len(draws)

    def _check_if_over(self) -> bool:
        """Brings `is_over` up to date, and returns it."""
        if not self.is_over:
            self.is_over = not any(planner.is_open for planner in self.planners.values())
        return self.is_over


def adaptive_schedule(run: Run, auto: Auto, gates: Sequence[Gate]) -> AdaptiveSchedule:
    """The schedule for this run, with a planner for each live target that the gates judge."""
    has_live_baseline = any(target.live and target.name == run.baseline for target in run.targets)
    planners = []
    opening_gates: dict[str, list[Gate]] = {}  # by target, the gates that the opening rounds alone can fail
    for target in run.candidates:
        if not target.live:
            continue
        samples = samples_of(target, run.cases, ())
        betting_gates = [
            gate for gate in gates if stops_early(gate, samples, live_baseline=has_live_baseline)
        ]
        history = run.past.steering.get(target.name, {})
        gate_tests = [test for gate in betting_gates for test in betting_tests_of(gate, samples, history)]
        planners.append(DrawPlanner(run, target, gate_tests, auto.max_repeats))

        other_gates = [gate for gate in gates if gate not in betting_gates]
        opening_gates[target.name] = [
            gate
            for gate in other_gates
            if not isinstance(gate, RerunningGate) and not gate.gate_traits.needs_baseline
        ]

    def fails_on_opening(target: TargetRecord, results: Sequence[Observation]) -> bool:
        if not opening_gates[target.name]:
            return False
        samples = samples_of(target, run.cases, results)
        outcomes = (decide_gate(gate, target.name, samples, {}) for gate in opening_gates[target.name])
        return any(outcome.status is GateStatus.FAIL for outcome in outcomes)

    return AdaptiveSchedule(run, planners, auto.concurrency, fails_on_opening)
