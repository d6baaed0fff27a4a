import pytest

from nofluke.core.gate import GateStatus
from nofluke.core.moments import Moments
from nofluke.stats.choice import Contender, Ranker, narrowest_margin, tail_of

CASES, ROUNDS = 100, 10


def contender(name, expense, failing=0, missing=0, rounds=ROUNDS, **fields):
    """Its first cases always fail, the next give no evidence, and the rest always pass."""

    def cases_after(count):
        passing = CASES - failing - missing
        return (
            [Moments(count, 0, 0)] * failing
            + [Moments(0, 0, 0, count)] * missing
            + [Moments(count, count, count)] * passing
        )

    return Contender(name, [cases_after(count + 1) for count in range(rounds)], ROUNDS, expense, **fields)


def rank(*contenders, margin=0.05):
    return Ranker(margin, tail_of(len(contenders), ROUNDS)).rank(contenders)


def test_the_error_rate_is_shared_among_rivals_rounds_and_both_mistakes():
    assert tail_of(targets=6, rounds=10) == pytest.approx(0.0005)


def test_the_cheapest_within_the_margin_is_chosen():
    ranking = rank(contender("big", 6), contender("small", 0.1, failing=30), contender("mid", 1, failing=2))
    assert (ranking.choice, ranking.dropped, ranking.need_a_round) == ("mid", {"small": "big"}, [])


def test_a_target_on_the_margin_is_neither_cleared_nor_dropped():
    ranking = rank(contender("small", 1, failing=5), contender("big", 6))
    assert (ranking.choice, ranking.good_enough, ranking.in_question) == (None, "big", ["small"])


def test_a_dropped_target_runs_no_more_unless_a_rival_needs_it():
    ranking = rank(
        contender("bad", 1, failing=60, rounds=1),
        contender("mid", 2, failing=4, rounds=1),
        contender("big", 3, rounds=1),
    )
    assert (list(ranking.dropped), ranking.need_a_round) == (["bad"], ["mid", "big"])


def test_missing_evidence_neither_clears_nor_drops():
    own = rank(contender("small", 1, missing=30), contender("big", 6))
    assert (own.good_enough, own.dropped) == ("big", {})
    # The rival might have passed the cases that this one fails.
    rivals = rank(contender("small", 1, failing=30), contender("big", 6, missing=30))
    assert (rivals.cleared, rivals.dropped) == (["big"], {})


def test_a_target_that_fell_below_one_that_is_out_comes_back_and_catches_up():
    small, mid = contender("small", 1, failing=40, rounds=1), contender("mid", 2, failing=38, rounds=4)
    assert "small" in rank(small, mid, contender("big", 6)).dropped
    ranking = rank(small, mid, contender("big", 6, blockers=GateStatus.FAIL))
    assert (ranking.dropped, ranking.need_a_round) == ({}, ["small"])


def test_unchecked_blockers_let_a_target_neither_be_chosen_nor_drop_another():
    unchecked = {"blockers": GateStatus.INCONCLUSIVE}
    ranking = rank(contender("small", 1, **unchecked), contender("big", 6))
    assert (ranking.choice, ranking.good_enough) == (None, "big")
    ranking = rank(contender("small", 1, failing=40), contender("big", 6, **unchecked))
    assert (ranking.good_enough, ranking.dropped) == (None, {})


def test_a_choice_waits_for_the_blockers_that_it_rests_on():
    left = {"has_blocker_trials_left": True}
    ranking = rank(
        contender("small", 1, failing=40, **left), contender("mid", 2, 1, **left), contender("big", 6, **left)
    )
    assert (ranking.choice, ranking.need_blocker_trials) == (None, ["mid", "big"])


def test_a_tie_in_cost_needs_only_one_cleared_and_goes_to_the_higher_rate():
    assert rank(contender("edge", 1, failing=5), contender("top", 1)).choice == "top"
    assert rank(contender("close", 1, failing=1), contender("top", 1)).choice == "top"


def test_a_target_that_turns_out_cheaper_comes_into_question():
    other = contender("other", 2)
    assert rank(contender("close", 3, failing=4, rounds=2), other).choice == "other"
    ranking = rank(contender("close", 1, failing=4, rounds=2), other)
    assert (ranking.choice, ranking.need_a_round) == (None, ["close"])


def test_an_unknown_cost_is_neither_zero_nor_passed_over():
    assert rank(contender("unpriced", None), contender("priced", 1)).choice is None


def test_the_narrowest_margin_is_where_equal_targets_are_cleared():
    limit, equals = narrowest_margin(2, CASES, ROUNDS), (contender("a", 1), contender("b", 2))
    assert [rank(*equals, margin=limit * factor).choice for factor in (0.99, 1.01)] == [None, "a"]
