"""Chooses which cases to draw next for one target under `repeats: auto` or `--more`, and bets on them.

A draw is one more trial of a case, with one of the baseline beside it if a gate compares the two. Each gate
has a betting test (see stats/betting/), and all of a target's tests share its draws. A test's error rate
holds only if its stakes are fixed before the result is seen. So a draw carries its stakes from the moment
that it is planned. "Stopping early" in docs/methods.md has the method.
"""

import random
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from nofluke.core.gate import GateStatus
from nofluke.core.ledger import Observation
from nofluke.core.run import Run, TargetRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.gates.betting_tests import GateTest
from nofluke.stats.betting import Stakes
from nofluke.stats.betting.log import Array

# Draws are planned in batches, since working out the stakes takes time for every case of the suite. Small
# batches learn sooner, so a batch starts at eight calls and grows to a tenth of the draws so far.
_SMALLEST_BATCH = 8
_DRAWS_SO_FAR_PER_NEW_DRAW = 10


class Bet(NamedTuple):
    """What one test has staked on a draw."""

    gate_test: GateTest
    stakes: Stakes


class Draw(NamedTuple):
    """One planned trial of a case, and the bets on its result."""

    target: str
    case: str
    bets: list[Bet]  # one for each open test that covers the case
    is_paired: bool  # whether the baseline runs the case too


class DrawPlanner:
    """The betting tests of one target, and the draws that they share."""

    def __init__(self, run: Run, target: TargetRecord, gate_tests: list[GateTest], max_repeats: int) -> None:
        self.target = target
        self.gate_tests = gate_tests
        self.has_failed = False  # once a gate or a blocker has failed, more draws cannot change the decision

        self._blocking_checks = {
            case.id: [check.name for check in case.blocking_checks] for case in run.cases
        }
        self._blocker_cases = {case.id for case in run.cases if case.blocker}

        # The cases that any test covers, and for each test, where its own cases stand in that list.
        self._cases = list(dict.fromkeys(case for gate_test in gate_tests for case in gate_test.members))
        position_of = {case: position for position, case in enumerate(self._cases)}
        self._positions_by_test = {
            id(gate_test): np.array([position_of[case] for case in gate_test.members])
            for gate_test in gate_tests
        }

        self._random = random.Random(f"{run.seed} {target.name}")
        # Some cases, such as blockers, get more opening trials. Only the rounds that are full are bet on.
        self._opening_rounds = min((target.planned[case] for case in self._cases), default=0)
        self._most_draws = max_repeats * len(self._cases)
        self._draws_planned = 0  # those of the opening rounds included

    @property
    def is_open(self) -> bool:
        """Whether more draws could still change the target's decision."""
        return not self.has_failed and any(gate_test.is_open for gate_test in self.gate_tests)

    @property
    def open_tests(self) -> list[GateTest]:
        return [gate_test for gate_test in self.gate_tests if gate_test.is_open]

    @property
    def slots_per_draw(self) -> int:
        """The most trials that one more draw can take."""
        return 2 if any(gate_test.is_paired for gate_test in self.open_tests) else 1

    @property
    def draws_left(self) -> int:
        """How many more draws may be planned."""
        return max(0, self._draws_below_limit) if self.is_open else 0

    @property
    def slots_left(self) -> int:
        """The most trials that could follow those of the opening rounds and of the draws planned so far."""
        opening_draws = self._opening_rounds * len(self._cases)
        draws = self._most_draws - max(self._draws_planned, opening_draws)
        return max(0, draws) * self.slots_per_draw

    @property
    def _draws_below_limit(self) -> int:
        return self._most_draws - self._draws_planned

    def allow(self, draws: int) -> None:
        """Moves the limit on draws to so many more than have been planned."""
        self._most_draws = self._draws_planned + draws

    def keep_only(self, is_wanted: Callable[[GateTest], bool]) -> None:
        """Drops the other tests, before any bet is placed."""
        self.gate_tests = [gate_test for gate_test in self.gate_tests if is_wanted(gate_test)]

    def watch_blockers(self, observation: Observation) -> None:
        """Ends the target's draws if this trial failed a blocking check."""
        case = observation.slot.case
        checks = self._blocking_checks[case]
        # A crash fails every check, but it ends the draws only if the whole case is a blocker.
        counts = observation.status is Status.ANSWERED or case in self._blocker_cases
        if checks and counts and observation.outcome(checks) is Outcome.FAIL:
            self.has_failed = True

    def settle_opening(self, results: Mapping[Slot, Observation], baseline: str) -> None:
        """Bets on each opening round as a whole. No test may decide before the last round is in."""
        for repeat in range(self._opening_rounds):
            for gate_test in self.gate_tests:
                draws_left_for_test = self._draws_below_limit * len(gate_test.members) / len(self._cases)
                stakes = gate_test.test.stakes(None, draws_left_for_test)
                for case in gate_test.members:
                    candidate_result = results[Slot(self.target.name, case, repeat)]
                    baseline_result = results.get(Slot(baseline, case, repeat))
                    gate_test.observe(candidate_result, baseline_result, stakes)
            self._draws_planned += len(self._cases)

    def decide_on_opening(self) -> None:
        for gate_test in self.gate_tests:
            self._try_to_decide(gate_test)

    def draw_chances(self) -> Array:
        """Each case's chance of being drawn next. The open tests have an equal say in it."""
        open_tests = self.open_tests
        chances = np.zeros(len(self._cases))
        for gate_test in open_tests:
            chances[self._positions_by_test[id(gate_test)]] += gate_test.test.interest() / len(open_tests)
        return chances

    def chances_in(self, gate_test: GateTest, chances: Array) -> Array:
        """Those of the chances that belong to this test's cases, in its own order."""
        return chances[self._positions_by_test[id(gate_test)]]

    def plan_batch(self) -> list[Draw]:
        """Draws the next batch of cases at random, favouring those that the open tests learn most from."""
        batch_size = self._batch_size()
        chances = self.draw_chances()
        bets = []
        for gate_test in self.open_tests:
            chances_in_test = self.chances_in(gate_test, chances)
            draws_left_for_test = self._draws_below_limit * chances_in_test.sum()
            bets.append(Bet(gate_test, gate_test.test.stakes(chances_in_test, draws_left_for_test)))
        self._draws_planned += batch_size

        draws = []
        for case in self._random.choices(self._cases, cum_weights=chances.cumsum().tolist(), k=batch_size):
            bets_on_case = [bet for bet in bets if case in bet.gate_test.members]
            is_paired = any(bet.gate_test.is_paired for bet in bets_on_case)
            draws.append(Draw(self.target.name, case, bets_on_case, is_paired))
        return draws

    def settle(self, draw: Draw, candidate: Observation, baseline: Observation | None) -> None:
        """Gives a draw's results to the tests that bet on it."""
        for bet in draw.bets:
            if bet.gate_test.test.status is GateStatus.INCONCLUSIVE:  # a decided test is frozen
                bet.gate_test.observe(candidate, baseline, bet.stakes)
                self._try_to_decide(bet.gate_test)

    def _batch_size(self) -> int:
        smallest = _SMALLEST_BATCH // self.slots_per_draw
        multiple = max(1, self._draws_planned // (_DRAWS_SO_FAR_PER_NEW_DRAW * smallest))
        return min(smallest * multiple, self.draws_left)

    def _try_to_decide(self, gate_test: GateTest) -> None:
        gate_test.test.look()
        if gate_test.test.status is GateStatus.FAIL:
            self.has_failed = True
