"""The schedule of `mutate --prompt`: rounds of all cases, and between them more pairs of those that fell.

Each step is drawn from all the results before it. Its trials with the whole prompt are new, and are shared by
the rules. An older one would not do: a case is followed up because of how its earlier trials went.
"""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from nofluke.core.derivation import derived_target
from nofluke.core.ledger import Observation
from nofluke.core.trial import Outcome, Slot
from nofluke.features.mutation.prompt.evidence import NOT_ESTABLISHED, CaseChecks, RuleEvidence

# A rule is given up after this many rounds' worth of pairs. A small suite needs more to rule a drop out.
MOST_ROUNDS = 20
FEWEST_PAIRS_ALLOWED = 200
_MOST_FOLLOWED_PAIRS = 40  # of one case, after which it runs only in rounds


def version_name(target: str, rule: int) -> str:
    """The name of the target that lacks the rule at this position, from 0."""
    return derived_target(target, f"without-rule-{rule + 1}")


class RuleSchedule:
    """Draws pairs for each rule until it is settled, or has had its share."""

    def __init__(self, target: str, rules: int, cases: Mapping[str, CaseChecks], seed: int) -> None:
        self.rules = {version_name(target, rule): RuleEvidence(cases, rules) for rule in range(rules)}
        self.trials: Counter[str] = Counter()  # by target's name
        self.failed_blockers: set[tuple[str, str]] = set()  # case and check, with the whole prompt
        self.whole_prompt_outcomes: Counter[Outcome] = Counter()  # in rounds
        self._target, self._cases = target, cases
        self._most_pairs = max(MOST_ROUNDS * len(cases), FEWEST_PAIRS_ALLOWED)
        self.most_calls = (rules + 1) * self._most_pairs
        self.expected = self.most_calls
        self._shuffler = random.Random(seed)
        self._repeats: Counter[str] = Counter()  # drawn so far, by case
        self._is_a_round = False
        self._results_due = 0
        self._unpaired: dict[str, list[Observation]] = {}  # of this step, by case

    def draw(self) -> Sequence[Slot]:
        if self._results_due:
            return []
        follow_ups = self._follow_ups()
        self._is_a_round = not follow_ups
        slots = self._slots_for(follow_ups or self._next_round())
        self._results_due = len(slots)
        return slots

    def consume(self, observation: Observation) -> None:
        slot = observation.slot
        self.trials[slot.target] += 1
        if slot.target == self._target:
            self._note_whole_prompt(observation)
        self._unpaired.setdefault(slot.case, []).append(observation)
        self._results_due -= 1
        if not self._results_due:
            self.end_step()

    def end_step(self) -> None:
        """Pairs the step's trials and settles what they allow. Call it also if the runner stopped early."""
        for observations in self._unpaired.values():
            by_target = {observation.slot.target: observation for observation in observations}
            if whole := by_target.pop(self._target, None):
                for name, without in by_target.items():
                    self.rules[name].add(whole, without, is_of_a_round=self._is_a_round)
        self._unpaired = {}
        for evidence in self._open_rules().values():
            evidence.settle(self.failed_blockers)

    def _note_whole_prompt(self, observation: Observation) -> None:
        case = observation.slot.case
        checks = self._cases[case]
        if self._is_a_round:
            self.whole_prompt_outcomes[observation.outcome(checks.every)] += 1
        failed = [check for check in checks.blockers if observation.outcome([check]) is Outcome.FAIL]
        self.failed_blockers.update((case, check) for check in failed)

    def _open_rules(self) -> dict[str, RuleEvidence]:
        return {name: rule for name, rule in self.rules.items() if rule.verdict == NOT_ESTABLISHED}

    def _follow_ups(self) -> dict[str, list[str]]:
        """By case, the versions in which it has fallen."""
        versions: dict[str, list[str]] = {}
        for name, rule in self._open_rules().items():
            fallen = rule.fallen_cases(self.failed_blockers)
            cases = [case for case in fallen if rule.pairs_of(case) < _MOST_FOLLOWED_PAIRS]
            for case in cases[: self._most_pairs - rule.pairs_drawn]:
                versions.setdefault(case, []).append(name)
        return versions

    def _next_round(self) -> dict[str, list[str]]:
        room_needed = len(self._cases)
        rules = self._open_rules().items()
        names = [name for name, rule in rules if rule.pairs_drawn + room_needed <= self._most_pairs]
        return dict.fromkeys(self._cases, names) if names else {}

    def _slots_for(self, versions_by_case: Mapping[str, list[str]]) -> list[Slot]:
        """The trials of a case stand side by side in a random order, to meet the same conditions."""
        slots = []
        for case in self._shuffled(list(versions_by_case)):
            for name in versions_by_case[case]:
                self.rules[name].pairs_drawn += 1
            names = self._shuffled([self._target, *versions_by_case[case]])
            slots += [Slot(name, case, self._repeats[case]) for name in names]
            self._repeats[case] += 1
        return slots

    def _shuffled(self, items: list[str]) -> list[str]:
        return self._shuffler.sample(items, len(items))
