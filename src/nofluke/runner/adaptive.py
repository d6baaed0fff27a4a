"""The schedule for `repeats: auto` and `--more`: opening rounds, then draws until the gates are decided.

`draw_planner.py` chooses the draws of one target. This module turns them into slots, and gives each result
back to the draw that asked for it.

Every plan is made inside `consume`, from results taken in order. What is drawn therefore depends on the seed
and the results alone, never on timing, and a resumed run retraces its steps. A continued run does the
same: it comes to the state in which it had stopped, and only then is its limit on draws raised.
"""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence

from nofluke.core.ledger import Observation
from nofluke.core.run import Run
from nofluke.core.run_end import Continuation, Settled
from nofluke.core.trial import Slot
from nofluke.runner.draw_planner import Draw, DrawPlanner
from nofluke.runner.schedules import rounds


class AdaptiveSchedule:
    """A `Schedule` that stops as soon as every target is decided, or has used up its draws."""

    def __init__(
        self,
        run: Run,
        planners: Sequence[DrawPlanner],
        review_opening: Callable[[DrawPlanner, Mapping[Slot, Observation]], None],
        continuations: Sequence[Continuation],
    ) -> None:
        """`review_opening` may fail a planner or drop its tests, by what the opening rounds alone show."""
        self.planners = {planner.target.name: planner for planner in planners}
        self.is_over = False  # every target is decided; once set, it stays set
        self._baseline = run.baseline or ""
        self._review_opening = review_opening
        self._is_auto = run.auto is not None  # or else the opening rounds are the run's fixed repeats
        self._continuations = deque(continuations)  # the one under way, and those after it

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
        self._concurrency = run.auto.concurrency if run.auto else 1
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
        if self._continuations:
            return max(so_far, self._continuations[-1].most_trials)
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
            self._review_opening(planner, self._opening_results)
            planner.settle_opening(self._opening_results, self._baseline)
            if self._is_auto:
                planner.decide_on_opening()
            else:  # the fixed intervals have had their look, and nothing more happens without `--more`
                planner.allow(0)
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
        # About twice the calls in flight, so that one slow answer does not leave the others idle.
        while not self._check_if_over() and self._unsettled_draws < 2 * self._concurrency - 1:
            draws: list[Draw] = []
            for planner in self.planners.values():
                if planner.draws_left:
                    draws += planner.plan_batch()
            self._queued += draws
            self._unsettled_draws += len(draws)
            # A continuation waits for every earlier result, since that is where the run had stopped.
            if not draws and (self._unsettled_draws or not self._allow_more_draws()):
                return

    def _allow_more_draws(self) -> bool:
        """Shares what a continuation has left among the undecided targets. Returns whether there was any."""
        open_planners = [planner for planner in self.planners.values() if planner.is_open]
        slots_for_one_each = sum(planner.slots_per_draw for planner in open_planners)
        while self._continuations:
            continuation = self._continuations[0]
            draws_each = (continuation.most_trials - self._slots_handed_out) // slots_for_one_each
            if draws_each > 0:
                self._concurrency = continuation.concurrency
                for planner in open_planners:
                    planner.allow(draws_each)
                return True
            self._continuations.popleft()
        return False

    def _check_if_over(self) -> bool:
        """Brings `is_over` up to date, and returns it."""
        if not self.is_over:
            self.is_over = not any(planner.is_open for planner in self.planners.values())
        return self.is_over
