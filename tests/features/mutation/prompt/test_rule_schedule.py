"""The verdicts that the schedule reaches, on simulated outcomes."""

import random

import pytest

from nofluke.core.ledger import Observation
from nofluke.core.trial import Outcome, Status
from nofluke.features.mutation.prompt.evidence import CaseChecks
from nofluke.features.mutation.prompt.schedule import RuleSchedule


def verdicts(outcome_of, rules=1, cases=10, blockers=frozenset()):
    checks = {f"c{index}": CaseChecks(("ok",), blockers) for index in range(cases)}
    schedule = RuleSchedule("bot", rules, checks, seed=0)
    while slots := schedule.draw():
        for slot in slots:
            schedule.consume(Observation(0, slot, Status.ANSWERED, {"ok": outcome_of(slot)}, {}))
    return [rule.verdict for rule in schedule.rules.values()]


@pytest.mark.slow
def test_noise_is_seldom_noticed():
    luck = random.Random(0)
    runs = [
        verdicts(lambda _: luck.choice([Outcome.PASS, Outcome.FAIL]), rules=3, cases=5) for _ in range(60)
    ]
    assert sum("noticed" in run for run in runs) <= 3


def test_errors_without_the_rule_establish_nothing():
    def outcome_of(slot):
        return Outcome.ERROR if slot.target != "bot" and slot.case == "c0" else Outcome.PASS

    assert verdicts(outcome_of, cases=30) == ["not_established"]


@pytest.mark.parametrize(("blockers", "verdict"), [({"ok"}, "not_established"), (set(), "not_noticed")])
def test_one_failure_of_a_blocker_keeps_a_rule_open(blockers, verdict):
    def outcome_of(slot):
        return (
            Outcome.FAIL if slot.target != "bot" and (slot.case, slot.repeat) == ("c0", 0) else Outcome.PASS
        )

    assert verdicts(outcome_of, blockers=frozenset(blockers)) == [verdict]


def test_a_case_that_falls_is_not_cancelled_by_one_that_rises():
    def outcome_of(slot):
        return Outcome.FAIL if slot.case == ("c0" if slot.target == "bot" else "c1") else Outcome.PASS

    assert verdicts(outcome_of) == ["noticed"]


@pytest.mark.slow
def test_the_most_rules_can_be_settled_on_five_steady_cases():
    assert set(verdicts(lambda _: Outcome.PASS, rules=100, cases=5)) == {"not_noticed"}
