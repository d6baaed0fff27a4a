"""Gates on how often trials pass."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, model_validator

from nofluke.core.gate import (
    CaseHistory,
    CaseSample,
    EvidenceKind,
    Gate,
    GateStatus,
    Outlook,
    Tails,
    Tally,
    Verdict,
)
from nofluke.core.gate_display import GateDisplay
from nofluke.core.run import Sequential
from nofluke.core.units import Flag, Rate, counted, listed, percent, percent_range
from nofluke.gates.bounds import ROUNDING, RateBounds, size_for, status_of
from nofluke.gates.corrected import corrected_rate
from nofluke.gates.outlooks import SuiteModel, each_case_outlook, pass_rate_outlook
from nofluke.stats.intervals import clopper_pearson

RERUNS = 30

_RELATIONS = {
    GateStatus.PASS: "clears {}",
    GateStatus.FAIL: "is below {}",
    GateStatus.INCONCLUSIVE: "could be on either side of {}",
}


def worst_first(samples: Sequence[CaseSample], tallies: Sequence[Tally]) -> list[str]:
    """The cases that did not pass every time."""
    ranked = sorted(zip(samples, tallies, strict=True), key=lambda pair: -pair[1].failed / pair[1].total)
    return [sample.case.label for sample, tally in ranked if tally.passed < tally.total]


def _whole_case(tally: Tally) -> Tally:
    return Tally(0, 1, 0) if tally.failed else Tally(0, 0, 1) if tally.missing else Tally(1, 0, 0)


class PassRate(Gate, kind="pass_rate"):
    """The share of trials that pass every check it reads."""

    limit: Rate = Field(description="Like 90% or 0.9.")
    per: Literal["trial", "case"] = Field("trial", description="`case` counts cases that passed every time.")
    corrected: Flag = Field(False, description="Correct one judged criterion's rate for the judge's errors.")

    @model_validator(mode="after")
    def _evidence_is_possible(self) -> "PassRate":
        if self.evidence not in (None, self.basis):
            what = "100%" if self.limit == 1 else "`per: case`"
            raise ValueError(f"no `{self.evidence}` interval can show {what}. Remove `evidence:`")
        if self.corrected and (self.basis != "suite" or self.by or self.per == "case"):
            raise ValueError("`corrected` takes a limit under 100%, and no `by`, `per` or `evidence`")
        return self

    @property
    def is_corrected(self) -> bool:
        return self.corrected

    @property
    def can_stop_early(self) -> bool:
        return not self.corrected

    @property
    def basis(self) -> EvidenceKind:
        if self.limit == 1 or (self.per == "case" and self.evidence != "traffic"):
            return "observed"
        return self.evidence or "suite"

    @property
    def reads_every_draw(self) -> bool:
        return self.limit == 1 or self.per == "case"

    @property
    def display(self) -> GateDisplay:
        wording = ""
        if self.per == "trial":
            wording = "{value} of the answers passed " + (listed(list(self.checks)) or "the checks")
        return GateDisplay("Pass rate", "rate", "minimum", wording, sets_pass_rate=True)

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        return pass_rate_outlook(SuiteModel.of(samples, history), self.limit, self.basis, self.tails)

    def limit_text(self) -> str:
        return percent(self.limit)

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        if self.corrected:
            return self._decide_corrected(samples, tails)
        tallies = [sample.tally() for sample in samples]
        bounds = RateBounds.of(list(map(_whole_case, tallies)) if self.per == "case" else tallies)
        status, rate = bounds.status(self.limit, self.basis, tails), bounds.worst.rate
        interval = None if self.basis == "observed" else bounds.interval(self.basis, tails)
        reason = percent(rate) + (f" ({percent_range(*interval)})" if interval else "")
        reason += " of cases passed every time, which" if self.per == "case" else ""
        relation = "meets {}" if status is GateStatus.PASS and not interval else _RELATIONS[status]
        reason += " " + relation.format(self.limit_text())
        reason += {
            "suite": "",
            "traffic": " for inputs like these",
            "observed": ", on the counted rate alone",
        }[self.basis]
        missing = sum(tally.missing for tally in tallies)
        if missing == sum(tally.total for tally in tallies):
            reason = "no trial gave evidence"
        elif missing:
            reason += f"; {counted(missing, 'trial')} without evidence counted as not passing"
        undecided = status is GateStatus.INCONCLUSIVE
        if undecided and abs(rate - self.limit) < ROUNDING and not missing:
            reason += "; at exactly the limit, no number of trials would settle it"
        return Verdict(
            status,
            reason,
            rate,
            interval.low if interval else None,
            interval.high if interval else None,
            cases=worst_first(samples, tallies),
            to_settle=bounds.to_settle(self.limit, self.basis, tails) if undecided else None,
            could_fail=bounds.could_fail(self.limit, self.basis, tails),
        )

    def _decide_corrected(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        found = corrected_rate(samples, tails.passing, gating=True, whole=not self.tags)
        if isinstance(found, str):
            return Verdict(GateStatus.INCONCLUSIVE, found, could_fail=True)
        status = status_of(passes=found.low > self.limit, fails=found.high < self.limit)
        rate = "a rate" if found.value is None else percent(found.value)
        reason = (
            f"{rate} ({percent_range(found.low, found.high)}) "
            f"{_RELATIONS[status].format(self.limit_text())}, "
            f"corrected by {counted(found.labels, 'label')} from {found.labels_from}"
        )
        cases = worst_first(samples, [sample.tally() for sample in samples])
        return Verdict(status, reason, found.value, found.low, found.high, cases)

    def decide_early(self, samples: Sequence[CaseSample], result: Sequential) -> Verdict:
        status = status_of(passes=result.low > self.limit, fails=result.high < self.limit)
        reason = f"{percent(result.worst)} ({percent_range(result.low, result.high)}) "
        reason += _RELATIONS[status].format(self.limit_text())
        reason += f"; {counted(result.missing, 'trial')} without evidence counted as not passing" * bool(
            result.missing
        )
        reason += f", after {counted(result.draws, 'trial')}"
        tried = [sample for sample in samples if sample.trials]
        # Sized for fixed repeats, since that is the flag which the report suggests.
        seen = RateBounds.of([sample.tally() for sample in tried]).worst
        rate = result.worst if result.worst > self.limit else result.best
        so_far = dataclasses.replace(seen, rate=rate).resized(
            len(samples), math.ceil(result.draws / len(samples))
        )
        size = size_for(so_far, self.limit, "suite", self.tails)
        return Verdict(
            status,
            reason,
            result.worst,
            result.low,
            result.high,
            cases=worst_first(tried, [sample.tally() for sample in tried]),
            to_settle=size
            if status is GateStatus.INCONCLUSIVE and not result.worst <= self.limit <= result.best
            else None,
            could_fail=bool(result.missing) and result.worst < self.limit,
        )

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        perfect = RateBounds.of([Tally(1 if self.per == "case" else s.planned, 0, 0) for s in samples])
        if perfect.status(self.limit, self.basis, self.tails) is GateStatus.PASS:
            return None
        size = size_for(perfect.worst, self.limit, self.basis, self.tails)
        if size is None:
            return "no practical number of trials can show it"
        if self.basis == "traffic":
            return f"it takes {counted(size.cases, 'case')} without a failure, and has {len(samples):,}"
        return f"it takes {size.repeats:,} repeats of {counted(size.cases, 'case')} without a failure"


class EachCase(Gate, kind="each_case"):
    """No case passes less often than this. A case counted under it is run 30 more times to be sure."""

    reruns_suspects = True

    limit: Rate = Field(description="Like 50% or 0.5.")

    @model_validator(mode="after")
    def _is_about_these_cases(self) -> "EachCase":
        if self.evidence == "traffic":
            raise ValueError("each_case speaks only about the suite's own cases. Remove `evidence:`")
        return self

    def limit_text(self) -> str:
        return percent(self.limit)

    @property
    def display(self) -> GateDisplay:
        return GateDisplay("Every case", "rate", "minimum")

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        return each_case_outlook(SuiteModel.of(samples, history), self.limit, RERUNS, self.tails)

    def _under(self, passes: int, total: int) -> bool:
        return passes / total < self.limit - ROUNDING

    def reruns(self, sample: CaseSample) -> int:
        tally = sample.tally()
        suspect = self._under(tally.passed + tally.missing, tally.total)
        return RERUNS if suspect and self.basis != "observed" else 0

    def _shown_under(self, passes: int, total: int, tail: float) -> bool:
        if not self._under(passes, total):
            return False
        return self.basis == "observed" or clopper_pearson(passes / total, total, tail).high < self.limit

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        tail = tails.failing / len(samples)
        tallies = {
            sample.case.label: sample.tally(with_reruns=self.basis != "observed") for sample in samples
        }
        ranked = sorted(tallies.items(), key=lambda item: item[1].passed / item[1].total)
        under = [(case, tally) for case, tally in ranked if self._under(tally.passed, tally.total)]
        shown = [(case, t) for case, t in under if self._shown_under(t.passed + t.missing, t.total, tail)]
        named = listed([f"{case} ({tally.passed} of {tally.total})" for case, tally in shown or under], 3)
        weakest = ranked[0][1]
        if shown:
            reason = f"under {self.limit_text()}: {named}"
        elif under:
            reason = f"counted under {self.limit_text()}, but not shown to be: {named}"
        else:
            reason = (
                f"the weakest case passed {weakest.passed} of {weakest.total}, "
                f"which meets {self.limit_text()} on the counted rate alone"
            )
        return Verdict(
            status_of(passes=not under, fails=bool(shown)),
            reason,
            weakest.passed / weakest.total,
            cases=[case for case, _ in shown or under],
            could_fail=any(self._shown_under(tally.passed, tally.total, tail) for _, tally in under),
        )
