"""The `each_case` gate, which stops a good average from hiding one broken case.

A few trials cannot show that a case is under the limit, and of many cases some will look bad by chance. So a
case that is counted under the limit is only a suspect. It is run again many times, and fails the gate only
if its own interval, widened for the number of cases, then lies under the limit.
"""

import functools
from collections.abc import Sequence

from pydantic import Field, model_validator

from nofluke.core.gate import CaseSample, Tails, Verdict
from nofluke.core.gate_abilities import CaseHistory, ForecastingGate, Outlook, RerunningGate
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.option_types import Rate
from nofluke.core.units import listed, passes_text, percent
from nofluke.gates.bounds import ROUNDING, status_of
from nofluke.gates.outlooks import SuiteModel, each_case_outlook
from nofluke.stats.intervals import clopper_pearson

RERUNS = 30  # of a suspect case, for this gate and for drift


class EachCase(RerunningGate, ForecastingGate, kind="each_case"):
    """No case passes less often than this. A case counted under it is run 30 more times to be sure.

    ```python
    EachCase("50%")
    ```
    """

    limit: Rate = Field(description="Like 50% or 0.5.")

    @model_validator(mode="after")
    def _is_about_these_cases(self) -> "EachCase":
        if self.evidence == "traffic":
            raise ValueError("each_case speaks only about the suite's own cases. Remove `evidence:`")
        return self

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        display = GateDisplay("Every case", "rate", "minimum")
        return GateTraits(reads_every_draw=True, display=display, limit_text=percent(self.limit))

    def reruns(self, sample: CaseSample) -> int:
        tally = sample.tally()
        is_suspect = self._is_counted_under(tally.passed + tally.missing, tally.total)
        return RERUNS if is_suspect and self.basis != "observed" else 0

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        tail = tails.failing / len(samples)  # any one case can fail the gate
        with_reruns = self.basis != "observed"
        tallies = {sample.case.label: sample.tally(with_reruns=with_reruns) for sample in samples}
        weakest_first = sorted(tallies, key=lambda case: tallies[case].passed / tallies[case].total)

        # One or two lucky reruns, before the budget ran out, must not clear a suspect.
        awaiting_reruns = {
            sample.case.label for sample in samples if len(sample.reruns) < self.reruns(sample)
        }

        counted_under, shown_under, could_fail = [], [], False
        for case in weakest_first:
            tally = tallies[case]
            if case not in awaiting_reruns and not self._is_counted_under(tally.passed, tally.total):
                continue
            counted_under.append(case)
            if self._is_shown_under(tally.passed + tally.missing, tally.total, tail):
                shown_under.append(case)
            could_fail = could_fail or self._is_shown_under(tally.passed, tally.total, tail)

        to_blame = shown_under or counted_under
        by_label = {sample.case.label: sample for sample in samples}

        def counts(case: str) -> str:
            own, whole = by_label[case].tally(), tallies[case]
            return passes_text(own.passed, own.total, whole.passed - own.passed, whole.total - own.total)

        named = listed([f"{case} ({counts(case)})" for case in to_blame], 3)
        weakest = tallies[weakest_first[0]]
        if shown_under:
            reason = f"under {percent(self.limit)}: {named}"
        elif counted_under:
            reason = f"counted under {percent(self.limit)}, but not shown to be: {named}"
        else:
            reason = (
                f"the weakest case passed {counts(weakest_first[0])}, "
                f"which meets {percent(self.limit)} on the counted rate alone"
            )
        status = status_of(passes=not counted_under, fails=bool(shown_under))
        return Verdict(status, reason, weakest.passed / weakest.total, cases=to_blame, could_fail=could_fail)

    def _is_counted_under(self, passes: int, trials: int) -> bool:
        return passes / trials < self.limit - ROUNDING

    def _is_shown_under(self, passes: int, trials: int, tail: float) -> bool:
        if not self._is_counted_under(passes, trials):
            return False
        return self.basis == "observed" or clopper_pearson(passes / trials, trials, tail).high < self.limit

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        return each_case_outlook(SuiteModel.of(samples, history), self.limit, RERUNS, self.tails)
