"""Finds the cheapest target whose pass rate is within a margin of the best.

Targets run in rounds, each with every case once. Two targets are compared after one round each, after two,
and so on. Each such *look* is the usual interval for two versions on the same cases, and the first that lies
wholly on one side of the margin settles the pair. A target is *cleared* once it is shown to be within the
margin of every rival, and *dropped* once it is shown to be further than that below one.

A wrong choice takes a bad target that is cleared against the best, or the right one dropped against some
rival. With K targets and R rounds those are 2(K−1)R looks, which share the chance of an error equally.

Look number r reads the first r rounds of both targets, however many either has by now. So the looks are fixed
beforehand, and it does no harm that costs and blockers decide which of them are needed. A target that comes
back into question, because the order by cost changed or a rival failed a blocker, simply catches up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.moments import Moments
from nofluke.stats.intervals import Interval, half_width
from nofluke.stats.scores import worst_and_best

ERROR_RATE = 0.05


@dataclass(frozen=True, slots=True)
class Contender:
    """What is known of one target so far."""

    name: str
    # For each round that is complete, every case's passes up to and including that round.
    rounds: Sequence[Sequence[Moments]]
    most_rounds: int
    expense: float | None  # the mean cost or latency; None if it is not known
    blockers: GateStatus = GateStatus.PASS
    has_blocker_trials_left: bool = False

    @property
    def pass_rate(self) -> float:
        """The mean of the cases' rates, with missing evidence as failures. It is 0 before the first round."""
        if not self.rounds:
            return 0.0
        cases = self.rounds[-1]
        return math.fsum(case.total / (case.size + case.missing) for case in cases) / len(cases)

    def is_ready_for(self, look: int) -> bool:
        """Whether it has the rounds that a look reads. One that has run out gives all that it has."""
        return len(self.rounds) >= min(look, self.most_rounds)

    def cases_at(self, look: int) -> Sequence[Moments]:
        return self.rounds[min(look, self.most_rounds) - 1]


class Side(Enum):
    """Where a target's pass rate lies, from the margin below one rival's."""

    WITHIN = auto()
    BELOW = auto()
    UNKNOWN = auto()


class Look(NamedTuple):
    """The look that settled a target against a rival, or else the latest."""

    number: int
    side: Side
    difference: Interval  # the target's pass rate less the rival's


_BEFORE_ANY_LOOK = Look(0, Side.UNKNOWN, Interval(-1.0, 1.0))


@dataclass(frozen=True, slots=True)
class Ranking:
    """Where the targets stand, and which of them must run next. Those that failed a blocker are in none."""

    looks: dict[str, dict[str, Look]]  # by target and rival
    cleared: list[str]  # cheapest first
    dropped: dict[str, str]  # each with the rival that it is too far below
    good_enough: str | None  # the cheapest cleared target that passed its blockers
    in_question: list[str]  # not dropped, and perhaps cheaper than `good_enough`
    need_a_round: list[str]
    need_blocker_trials: list[str]

    @property
    def choice(self) -> str | None:
        """The target that is good enough, once no cheaper one can be."""
        return None if self.in_question or self.need_blocker_trials else self.good_enough


def tail_of(targets: int, rounds: int) -> float:
    """The chance of an error that each end of each look may take."""
    return ERROR_RATE / (2 * (targets - 1) * rounds)


def narrowest_margin(targets: int, cases: int, rounds: int) -> float:
    """The least margin within which two targets can be shown to be, even if they agree on every trial."""
    return half_width(0.0, cases * rounds, tail_of(targets, rounds))


class Ranker:
    """Ranks the same targets again and again as their rounds grow. It works out each look only once.

    ```python
    ranking = Ranker(margin=0.05, tail=tail_of(targets=3, rounds=10)).rank(contenders)
    ```
    """

    def __init__(self, margin: float, tail: float) -> None:
        self._margin = margin
        self._tail = tail
        self._differences: dict[tuple[str, str, int], Interval] = {}  # by target, rival and look

    def rank(self, contenders: Sequence[Contender]) -> Ranking:
        # One that failed a blocker is nobody's rival, so what was shown against it no longer counts.
        allowed = [target for target in contenders if target.blockers is not GateStatus.FAIL]
        allowed.sort(key=_cheapest_first)
        by_name = {target.name: target for target in allowed}
        looks = {
            target.name: {rival.name: self._look(target, rival) for rival in allowed if rival is not target}
            for target in allowed
        }
        # Where nothing passes, being close to the best says nothing.
        something_passes = any(target.pass_rate for target in allowed)
        cleared = [
            target for target in allowed if something_passes and _is_cleared(target, looks[target.name])
        ]
        good_enough = next(filter(_may_be_chosen, cleared), None)
        cheaper = [target for target in allowed if _may_be_cheaper(target, good_enough)]

        far_below = {
            target.name: rival
            for target in allowed
            if (rival := _rival_far_above(looks[target.name], by_name))
        }
        # A rival whose blockers are unchecked may yet be out, so nobody is dropped against it.
        dropped = {name: rival.name for name, rival in far_below.items() if rival.blockers is GateStatus.PASS}
        in_question = [target for target in cheaper if target.name not in dropped]

        need_a_round = _needing_a_round(in_question, looks, by_name)
        # A choice rests on the blockers of the chosen target, and of those that cheaper ones fell below.
        relied_on = [far_below[target.name] for target in cheaper if target.name in far_below]
        relied_on += [target for target in cleared if target is good_enough or target in in_question]
        with_trials_left = {target.name for target in relied_on if target.has_blocker_trials_left}
        return Ranking(
            looks=looks,
            cleared=[target.name for target in cleared],
            dropped=dropped,
            good_enough=good_enough.name if good_enough else None,
            in_question=[target.name for target in in_question],
            need_a_round=[target.name for target in contenders if target.name in need_a_round],
            need_blocker_trials=[target.name for target in contenders if target.name in with_trials_left],
        )

    def _look(self, target: Contender, rival: Contender) -> Look:
        look = _BEFORE_ANY_LOOK
        for number in range(1, _most_looks(target, rival) + 1):
            if not (target.is_ready_for(number) and rival.is_ready_for(number)):
                break
            difference = self._difference(target, rival, number)
            if difference.low >= -self._margin:
                return Look(number, Side.WITHIN, difference)
            if difference.high < -self._margin:
                return Look(number, Side.BELOW, difference)
            look = Look(number, Side.UNKNOWN, difference)
        return look

    def _difference(self, target: Contender, rival: Contender, look: int) -> Interval:
        if (target.name, rival.name, look) not in self._differences:
            low, high = _paired_interval(target.cases_at(look), rival.cases_at(look), self._tail)
            self._differences[target.name, rival.name, look] = Interval(low, high)
            self._differences[rival.name, target.name, look] = Interval(-high, -low)
        return self._differences[target.name, rival.name, look]


def _paired_interval(target: Sequence[Moments], rival: Sequence[Moments], tail: float) -> Interval:
    """The target less the rival. Missing evidence is against it at the low end, and for it at the high."""
    worst, best = worst_and_best(list(zip(rival, target, strict=True)))
    return Interval(worst.suite(tail).low, best.suite(tail).high)


def _most_looks(target: Contender, rival: Contender) -> int:
    return max(target.most_rounds, rival.most_rounds)


def _cheapest_first(target: Contender) -> tuple[float, float]:
    """An unknown expense might be the least. Among equals, the higher pass rate comes first."""
    expense = -math.inf if target.expense is None else target.expense
    return expense, -target.pass_rate


def _is_cleared(target: Contender, looks: dict[str, Look]) -> bool:
    return bool(target.rounds) and all(look.side is Side.WITHIN for look in looks.values())


def _may_be_chosen(target: Contender) -> bool:
    return target.blockers is GateStatus.PASS and target.expense is not None


def _may_be_cheaper(target: Contender, other: Contender | None) -> bool:
    """Whether the target could undercut the other. One that costs the same would save nothing."""
    if other is None or other.expense is None or target.expense is None:
        return True
    return target.expense < other.expense


def _rival_far_above(looks: dict[str, Look], by_name: dict[str, Contender]) -> Contender | None:
    """The best rival that a target is too far below. One that has passed its blockers is preferred."""
    rivals = [by_name[name] for name, look in looks.items() if look.side is Side.BELOW]
    return max(rivals, key=lambda rival: (rival.blockers is GateStatus.PASS, rival.pass_rate), default=None)


def _needing_a_round(
    in_question: Sequence[Contender], looks: dict[str, dict[str, Look]], by_name: dict[str, Contender]
) -> set[str]:
    """The targets that lack a round for the next look at some unsettled pair."""
    names = {target.name for target in in_question if not target.rounds}
    for target in in_question:
        for rival_name, look in looks[target.name].items():
            rival = by_name[rival_name]
            if look.side is Side.UNKNOWN and look.number < _most_looks(target, rival):
                names.update(side.name for side in (target, rival) if not side.is_ready_for(look.number + 1))
    return names
