"""What the pairs of trials say of one rule, and when that settles it.

A rule is *noticed* when a bet that pairs fall has won enough. The bet is spread in three equal parts: over
all cases together, over each check, and over each check of each case. So a small drop everywhere shows, and
so does one case among many, or one check of a case that fails another check anyway.
"""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from nofluke.core.ledger import Observation
from nofluke.core.trial import Outcome
from nofluke.stats.intervals import Interval
from nofluke.stats.pairs import Pairs, drop_interval, evidence_of_a_fall, is_drop_ruled_out

NOTICED, NOT_NOTICED, NOT_ESTABLISHED = "noticed", "not_noticed", "not_established"

ERROR_RATE = 0.05  # of any false "noticed" among all the rules, and likewise of any false "not noticed"
MARGIN = 0.1  # a rule is not noticed only once a larger drop of the pass rate is ruled out
CASE_DROP = 0.25  # a case has fallen while its own counted drop is at least this
FEWEST_ROUNDS = 3  # before a rule is not noticed, so that a case which falls only at times can show
_EVERY_CHECK = None  # stands for all of a case's checks together, in place of one check's name


class CaseChecks(NamedTuple):
    """The names of a case's checks that can fail."""

    every: tuple[str, ...]
    blockers: frozenset[str] = frozenset()


class RuleEvidence:
    """The pairs of one rule. `cases` is by id, and `rules` is how many share the error rate."""

    def __init__(self, cases: Mapping[str, CaseChecks], rules: int) -> None:
        self._cases = cases
        self._tail = ERROR_RATE / rules
        self.verdict = NOT_ESTABLISHED
        self.pairs_drawn = 0
        self.pairs_with_errors = 0
        self.failed_blockers: set[tuple[str, str]] = set()  # case and check, without the rule
        self._whole_prompt_passed = False
        # By case, and then by check. Pairs with missing evidence are left out.
        self._pairs: dict[str, dict[str | None, Pairs]] = {
            case: dict.fromkeys((_EVERY_CHECK, *checks.every), Pairs()) for case, checks in cases.items()
        }
        # Only whole rounds weigh the cases equally, so only they give the difference.
        self.rounds = 0
        self._in_rounds = Pairs()
        self._at_worst = Pairs()  # with missing evidence counted against the version without the rule
        self._at_best = Pairs()
        self._round_so_far: list[tuple[Outcome, Outcome]] = []

    def add(self, whole: Observation, without: Observation, *, is_of_a_round: bool) -> None:
        case = whole.slot.case
        checks, pairs = self._cases[case], self._pairs[case]
        for check in pairs:
            names = checks.every if check is _EVERY_CHECK else (check,)
            before, after = whole.outcome(names), without.outcome(names)
            if Outcome.ERROR not in (before, after):
                pairs[check] = pairs[check].with_pair(before is Outcome.PASS, after is Outcome.PASS)
            if check in checks.blockers and after is Outcome.FAIL:
                self.failed_blockers.add((case, check))
        outcomes = whole.outcome(checks.every), without.outcome(checks.every)
        self._whole_prompt_passed |= outcomes[0] is Outcome.PASS
        self.pairs_with_errors += Outcome.ERROR in outcomes
        if is_of_a_round:
            self._add_to_round(outcomes)

    def _add_to_round(self, outcomes: tuple[Outcome, Outcome]) -> None:
        self._round_so_far.append(outcomes)
        if len(self._round_so_far) < len(self._cases):
            return
        for before, after in self._round_so_far:
            if Outcome.ERROR not in (before, after):
                self._in_rounds = self._in_rounds.with_pair(before is Outcome.PASS, after is Outcome.PASS)
            self._at_worst = self._at_worst.with_pair(before is not Outcome.FAIL, after is Outcome.PASS)
            self._at_best = self._at_best.with_pair(before is Outcome.PASS, after is not Outcome.FAIL)
        self.rounds += 1
        self._round_so_far = []

    def settle(self, failed_with_whole_prompt: set[tuple[str, str]]) -> None:
        """Sets the verdict if the pairs so far allow one. It is given the blockers that fail anyway."""
        if self._evidence() >= 1 / self._tail:
            self.verdict = NOTICED
        elif self._is_drop_ruled_out() and not self.fallen_cases(failed_with_whole_prompt):
            self.verdict = NOT_NOTICED

    def _evidence(self) -> float:
        by_check: dict[str | None, Pairs] = defaultdict(Pairs)
        of_single_cases = []
        for pairs_by_check in self._pairs.values():
            for check, pairs in pairs_by_check.items():
                total = by_check[check]
                by_check[check] = Pairs(total.falls + pairs.falls, total.rises + pairs.rises)
                of_single_cases.append(evidence_of_a_fall(pairs))
        overall = evidence_of_a_fall(by_check.pop(_EVERY_CHECK))
        of_checks = statistics.fmean(map(evidence_of_a_fall, by_check.values()))
        return (overall + of_checks + statistics.fmean(of_single_cases)) / 3

    def _is_drop_ruled_out(self) -> bool:
        # A prompt that never passes cannot drop, which says nothing about its rules.
        if self.rounds < FEWEST_ROUNDS or not self._whole_prompt_passed:
            return False
        every_case_was_seen = all(self.pairs_of(case) for case in self._cases)
        return every_case_was_seen and is_drop_ruled_out(MARGIN, self._at_worst, self._tail)

    def fallen_cases(self, failed_with_whole_prompt: set[tuple[str, str]]) -> list[str]:
        """The cases that look worse without the rule so far, the clearest first."""
        blocked = {case for case, _ in self.failed_blockers - failed_with_whole_prompt}
        fallen = [
            case
            for case, pairs_by_check in self._pairs.items()
            if case in blocked or any(pairs.drop >= CASE_DROP for pairs in pairs_by_check.values())
        ]
        return sorted(fallen, key=lambda case: -max(map(evidence_of_a_fall, self._pairs[case].values())))

    def pairs_of(self, case: str) -> int:
        return self._pairs[case][_EVERY_CHECK].total

    @property
    def drop(self) -> float | None:
        """The counted drop of the pass rate, or None before a whole round."""
        return self._in_rounds.drop if self._in_rounds.total else None

    def drop_bounds(self) -> Interval:
        """They hold for all the rules at once, whichever way the missing evidence would have gone."""
        low = drop_interval(self._at_best, self._tail).low
        return Interval(low, drop_interval(self._at_worst, self._tail).high)
