"""What a gate could show with so many trials, before any is made."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.units import change_text, counted, percent
from nofluke.features.plan.result import GateOutlook
from nofluke.gates.bounds import interval_of
from nofluke.gates.outcome import NOTHING_TO_READ
from nofluke.gates.rates import RERUNS, EachCase, PassRate
from nofluke.gates.scores import MaxDrop
from nofluke.stats.intervals import RateSummary, clopper_pearson
from nofluke.stats.scores import Difference

_FOUR_IN_FIVE = 0.8416  # standard deviations
_STEPS = [step / 1000 for step in range(1001)]
_USUAL_RATE = 0.9


def outlook_of(
    gate: Gate, target: str, samples: Sequence[CaseSample], history: Mapping[str, Sequence[int]]
) -> GateOutlook:
    """`history` has passes and trials by case. Without it, every case is taken to be equally flaky."""
    size = str(gate.name), target, len(samples), sum(sample.planned for sample in samples)
    if why := gate.out_of_reach(samples) if samples else NOTHING_TO_READ:
        more = "cases" if gate.basis == "traffic" else "repeats"
        return GateOutlook(*size, False, f"cannot pass at this size: {why}", more=more if samples else None)
    if gate.basis == "observed":
        return GateOutlook(
            *size, True, "goes by the counted figure alone, so it says nothing of the next run"
        )
    suite = _Suite(samples, history)
    if isinstance(gate, PassRate):
        shows, drop = _rate_outlook(gate, suite)
    elif isinstance(gate, MaxDrop) and gate.score is None:
        shows, drop = _drop_outlook(gate, suite)
    elif isinstance(gate, EachCase):
        shows, drop = _each_case_outlook(gate, suite)
    else:
        shows, drop = "can pass; how small a shortfall it shows depends on the spread of the values", None
    return GateOutlook(*size, True, shows, drop, "cases" if gate.basis == "traffic" else "repeats")


class _Suite:
    def __init__(self, samples: Sequence[CaseSample], history: Mapping[str, Sequence[int]]) -> None:
        self.cases, self.repeats = len(samples), max(1, min(sample.planned for sample in samples))
        known = [history[s.case.label] for s in samples if history.get(s.case.label, (0, 0))[1] > 1]
        past = RateSummary.of(*zip(*known, strict=True)) if known else None
        self.rate = past.rate if past else _USUAL_RATE
        # The share of a trial's variance that is luck, not the choice of case.
        self.luck = (
            min(1.0, past.within / (past.rate * (1 - past.rate))) if past and 0 < past.rate < 1 else 1.0
        )

    def at(self, rate: float) -> RateSummary:
        """What it would show, on average, at this true rate."""
        whole = rate * (1 - rate)
        within, between = whole * self.luck, whole * (1 - self.luck)
        spread = between + within / self.repeats
        return RateSummary(self.cases, 1, rate, rate**2 + spread, within, 0, False).resized(
            self.cases, self.repeats
        )

    def deviation(self, rate: float, basis: str) -> float:
        found = self.at(rate)
        return math.sqrt(
            max(0, found.mean_square - rate**2) / self.cases if basis == "traffic" else found.variance_of_rate
        )


def _first(holds: Callable[[float], bool]) -> float | None:
    index = bisect.bisect_left(_STEPS, True, key=holds)
    return _STEPS[index] if index < len(_STEPS) else None


def _rate_outlook(gate: PassRate, suite: _Suite) -> tuple[str, float | None]:
    def end(rate: float, side: int) -> float:
        unlucky = rate + (1 if side else -1) * _FOUR_IN_FIVE * suite.deviation(rate, gate.basis)
        return interval_of(suite.at(min(1.0, max(0.0, unlucky))), gate.basis, gate.tails[side])[side]

    ships = _first(lambda rate: end(rate, 0) > gate.limit) or 1.0
    drop = _first(lambda drop: drop >= gate.limit or end(gate.limit - drop, 1) < gate.limit) or gate.limit
    holds = percent(max(0, gate.limit - drop))
    shows = f"passes a true rate of {percent(ships)} or more, and fails one of {holds} or less"
    return f"{shows}; between them it is often undecided", drop


def _drop_outlook(gate: MaxDrop, suite: _Suite) -> tuple[str, float | None]:
    def pair(drop: float) -> Difference:
        before = max(suite.rate, drop)
        within = suite.at(before).within + suite.at(before - drop).within
        return Difference(1, 1, -drop, drop**2 + within / suite.repeats, within, 0).resized(
            suite.cases, suite.repeats
        )

    def unlucky(drop: float) -> float:
        return _FOUR_IN_FIVE * math.sqrt(pair(drop).variance_of_mean)

    def caught(drop: float) -> bool:
        seen = max(0.0, drop - unlucky(drop))
        return seen >= gate.margin and interval_of(pair(seen), gate.basis, gate.tails.failing).high < 0

    drop = _first(caught)
    equal_passes = interval_of(pair(0), gate.basis, gate.tails.passing).low - unlucky(0) > -gate.margin
    shows = (
        f"catches a drop of {change_text(drop, rate=True).lstrip('+')} or more"
        if drop
        else "can catch no drop"
    )
    return f"{shows}, and {'passes' if equal_passes else 'often cannot pass'} an equally good version", drop


def _each_case_outlook(gate: EachCase, suite: _Suite) -> tuple[str, float | None]:
    trials, tail = suite.repeats + RERUNS, gate.tails.failing / suite.cases

    def caught(drop: float) -> bool:
        rate = max(0.0, gate.limit - drop)
        seen = min(1.0, rate + _FOUR_IN_FIVE * math.sqrt(rate * (1 - rate) / trials))
        return clopper_pearson(seen, trials, tail).high < gate.limit

    if (drop := _first(caught)) is None:
        return "can leave a weak case undecided, but cannot show it to be under the limit", None
    return (
        f"fails a case whose true rate is {percent(max(0, gate.limit - drop))} or less, "
        f"if its first {counted(suite.repeats, 'trial')} make it a suspect",
        drop,
    )
