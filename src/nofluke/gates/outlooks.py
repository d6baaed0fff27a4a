"""How small a shortfall the built-in gates would catch, worked out before any trial is made.

Each function imagines a feature with some true pass rate, works out what a somewhat unlucky run of it
would show, and searches for the rate at which the gate's interval just clears the limit. "Somewhat
unlucky" is chosen so that four real runs in five do at least as well.
"""

import bisect
import math
from collections.abc import Callable, Sequence

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample, Tails
from nofluke.core.gate_abilities import CaseHistory, Outlook
from nofluke.core.gate_traits import EvidenceKind
from nofluke.core.units import change_text, counted, percent
from nofluke.gates.bounds import interval_of
from nofluke.stats.intervals import RateSummary, clopper_pearson
from nofluke.stats.scores import Difference

_FOUR_IN_FIVE = 0.8416  # standard deviations: the 80th percentile of a normal distribution
_RATES = [step / 1000 for step in range(1001)]
_USUAL_RATE = 0.9  # assumed of a suite with no history


@frozen
class SuiteModel:
    """The size of a suite, and how its results vary, as far as earlier runs tell."""

    cases: int
    repeats: int
    past_rate: float
    # The share of a trial's variance that is luck, and not the choice of case. It is 0 where each case
    # always passes or always fails, and 1, the cautious guess, where all cases are equally flaky.
    luck: float

    @classmethod
    def of(cls, samples: Sequence[CaseSample], history: CaseHistory) -> "SuiteModel":
        repeats = max(1, min(sample.planned for sample in samples))
        past = _past_summary(samples, history)
        if past is None:
            return cls(len(samples), repeats, _USUAL_RATE, luck=1.0)
        luck = 1.0
        if 0 < past.rate < 1:
            luck = min(1.0, past.within / (past.rate * (1 - past.rate)))
        return cls(len(samples), repeats, past.rate, luck)

    def average_run(self, rate: float) -> RateSummary:
        """What a run would show, on average, at this true pass rate."""
        variance = rate * (1 - rate)
        within_cases, between_cases = variance * self.luck, variance * (1 - self.luck)
        variance_of_case_rates = between_cases + within_cases / self.repeats
        summary = RateSummary(self.cases, 1, rate, rate**2 + variance_of_case_rates, within_cases, 0, False)
        return summary.resized(self.cases, self.repeats)

    def average_comparison(self, drop: float) -> Difference:
        """What a comparison would show, on average, if the pass rate had truly fallen by this much."""
        before = max(self.past_rate, drop)
        within_cases = self.average_run(before).within + self.average_run(before - drop).within
        difference = Difference(1, 1, -drop, drop**2 + within_cases / self.repeats, within_cases, 0)
        return difference.resized(self.cases, self.repeats)

    def standard_error(self, rate: float, basis: EvidenceKind) -> float:
        """How far a run's pass rate usually falls from this true rate."""
        run = self.average_run(rate)
        if basis == "traffic":
            return math.sqrt(max(0, run.mean_square - rate**2) / self.cases)
        return math.sqrt(run.variance_of_rate)


def _past_summary(samples: Sequence[CaseSample], history: CaseHistory) -> RateSummary | None:
    passes, trials = [], []
    for sample in samples:
        case_passes, case_trials = history.get(sample.case.label, (0, 0))
        if case_trials > 1:  # one trial says nothing of how much a case varies
            passes.append(case_passes)
            trials.append(case_trials)
    return RateSummary.of(passes, trials) if trials else None


def _lowest_rate(holds: Callable[[float], bool]) -> float | None:
    """The lowest rate, to a tenth of a point, from which a condition holds. None if it never does."""
    index = bisect.bisect_left(_RATES, True, key=holds)
    return _RATES[index] if index < len(_RATES) else None


def _clamped(rate: float) -> float:
    return min(1.0, max(0.0, rate))


def pass_rate_outlook(suite: SuiteModel, limit: float, basis: EvidenceKind, tails: Tails) -> Outlook:
    """The true rates above which a limit on the pass rate passes, and below which it fails."""

    def passes(rate: float) -> bool:
        seen = _clamped(rate - _FOUR_IN_FIVE * suite.standard_error(rate, basis))
        return interval_of(suite.average_run(seen), basis, tails.passing).low > limit

    def catches(drop: float) -> bool:
        if drop >= limit:
            return True
        rate = limit - drop
        seen = _clamped(rate + _FOUR_IN_FIVE * suite.standard_error(rate, basis))
        return interval_of(suite.average_run(seen), basis, tails.failing).high < limit

    passing_rate = _lowest_rate(passes) or 1.0
    smallest_drop = _lowest_rate(catches) or limit
    failing_rate = max(0, limit - smallest_drop)
    return Outlook(
        f"passes a true rate of {percent(passing_rate)} or more, "
        f"and fails one of {percent(failing_rate)} or less; between them it is often undecided",
        smallest_drop,
    )


def drop_outlook(suite: SuiteModel, margin: float, basis: EvidenceKind, tails: Tails) -> Outlook:
    """The fall from the baseline's pass rate that is caught, and whether an equal version would pass."""

    def bad_luck(drop: float) -> float:
        return _FOUR_IN_FIVE * math.sqrt(suite.average_comparison(drop).variance_of_mean)

    def catches(drop: float) -> bool:
        seen = max(0.0, drop - bad_luck(drop))
        return seen >= margin and interval_of(suite.average_comparison(seen), basis, tails.failing).high < 0

    smallest_drop = _lowest_rate(catches)
    if smallest_drop:
        caught = f"catches a drop of {change_text(smallest_drop, rate=True).lstrip('+')} or more"
    else:
        caught = "can catch no drop"
    low_end_if_equal = interval_of(suite.average_comparison(0), basis, tails.passing).low - bad_luck(0)
    if_equal = "passes" if low_end_if_equal > -margin else "often cannot pass"
    return Outlook(f"{caught}, and {if_equal} an equally good version", smallest_drop)


def each_case_outlook(suite: SuiteModel, limit: float, reruns: int, tails: Tails) -> Outlook:
    """The true rate at which one weak case is shown, after its reruns, to be under the limit."""
    trials = suite.repeats + reruns
    tail = tails.failing / suite.cases

    def catches(drop: float) -> bool:
        rate = max(0.0, limit - drop)
        seen = min(1.0, rate + _FOUR_IN_FIVE * math.sqrt(rate * (1 - rate) / trials))
        return clopper_pearson(seen, trials, tail).high < limit

    smallest_drop = _lowest_rate(catches)
    if smallest_drop is None:
        return Outlook("can leave a weak case undecided, but cannot show it to be under the limit")
    return Outlook(
        f"fails a case whose true rate is {percent(max(0, limit - smallest_drop))} or less, "
        f"if its first {counted(suite.repeats, 'trial')} make it a suspect",
        smallest_drop,
    )
