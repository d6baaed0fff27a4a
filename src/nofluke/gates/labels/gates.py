"""The `min_precision`, `min_recall` and `min_f1` gates."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field, model_validator

from nofluke.core.breakdown import NO_EVIDENCE
from nofluke.core.gate import CaseSample, GateStatus, SuiteSize, Tails, Verdict
from nofluke.core.gate_abilities import CaseHistory, ForecastingGate, Outlook
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits, LabelReading
from nofluke.core.option_types import Label, Rate
from nofluke.core.units import counted, percent, percent_range
from nofluke.core.values import plain_scalar
from nofluke.gates.bounds import ROUNDING, status_of
from nofluke.gates.labels.answers import CaseAnswers, Labels, label_table
from nofluke.gates.sizes import smallest_size
from nofluke.gates.wording import BASIS_NOTES, relation_to_minimum
from nofluke.stats.classification import LabelCounts, LabelTable, Metric, interval, mean

_METRIC_WORDS = {"precision": "precision", "recall": "recall", "f1": "F1"}
_LACKS_LABEL = "none of its cases has the label"
_HAS_ONE_LABEL = "its cases all have one label, so it could not see that label wrongly given"


class LabelGate(ForecastingGate):
    """The base of the gates on a `label` check. A subclass names its metric.

    It also declares `limit` again, because a kind's main value is the first field of its own class.
    """

    metric: ClassVar[Metric]

    limit: Rate
    label: Annotated[Label | None, BeforeValidator(plain_scalar)] = Field(
        None, description="The one label that it is about. By default, their mean."
    )

    @model_validator(mode="after")
    def _evidence_is_possible(self) -> "LabelGate":
        if self.limit == 1 and self.evidence not in (None, "observed"):
            raise ValueError(f"no `{self.evidence}` interval can show 100%. Remove `evidence:`")
        return self

    @functools.cached_property
    def gate_traits(self) -> GateTraits:
        heading = self._subject[0].upper() + self._subject[1:]
        return GateTraits(
            labels=LabelReading(
                self.label,
                counts_wrongly_given=self.metric != "recall",
                counts_misses=self.metric != "precision",
            ),
            reads_every_draw=self.limit == 1,
            default_evidence="observed" if self.limit == 1 else "suite",
            takes_further_rounds=True,
            display=GateDisplay(heading, "rate", "minimum", f"the {self._subject} is {{value}}"),
            limit_text=percent(self.limit),
        )

    @property
    def _subject(self) -> str:
        word = _METRIC_WORDS[self.metric]
        if self.label is not None:
            return f"{word} of {self.label}"
        return "macro-F1" if self.metric == "f1" else f"macro {word}"

    def decide(self, samples: Sequence[CaseSample], tails: Tails) -> Verdict:
        cases = [case for case in _answers(samples) if case.trials_by_answer]
        if not self._has_its_label(cases):
            return Verdict(GateStatus.INCONCLUSIVE, _LACKS_LABEL)
        missing = sum(case.trials_by_answer[NO_EVIDENCE] for case in cases)
        if missing == sum(case.trials_by_answer.total() for case in cases):
            return Verdict(GateStatus.INCONCLUSIVE, "no trial gave evidence", could_fail=True)
        table = label_table(cases)
        if table.counted(self.metric, self.label) is None:
            reason = f"{self.label} was never given, so it has no precision"
            own_cases = [case.sample.case.label for case in cases if case.expected == self.label]
            return Verdict(GateStatus.INCONCLUSIVE, reason, cases=own_cases, could_fail=missing > 0)

        verdict = self._verdict_on_counts(table, len(cases), tails)
        if verdict.status is GateStatus.PASS and self._cannot_see_wrongly_given(cases):
            return Verdict(GateStatus.INCONCLUSIVE, _HAS_ONE_LABEL)
        missing_note = f"; {counted(missing, 'trial')} without evidence counted as wrong" if missing else ""
        return dataclasses.replace(
            verdict, reason=verdict.reason + missing_note, cases=self._cases_against(cases)
        )

    # A gate whose cases lack its label, or all have one label, is refused before the run. A slice
    # can still be so, and so can those that are left once some are held back.

    def _has_its_label(self, cases: Sequence[CaseAnswers]) -> bool:
        return any(self.label in (None, case.expected) for case in cases)

    def _cannot_see_wrongly_given(self, cases: Sequence[CaseAnswers]) -> bool:
        return self.metric != "recall" and len({case.expected for case in cases}) == 1

    def _verdict_on_counts(self, table: LabelTable, cases: int, tails: Tails) -> Verdict:
        """Missing evidence counts against the classifier for a pass, and in its favour for a fail."""
        worst, best = table.worst(self.metric, self.label), table.best(self.label)
        least, most = mean(self.metric, worst), mean(self.metric, best)
        if self.basis == "observed":
            could_fail = least < self.limit - ROUNDING
            status = status_of(passes=not could_fail, fails=most < self.limit - ROUNDING)
            return Verdict(status, self._reason(percent(least), status), least, could_fail=could_fail)

        weight = self._weight(table.repeats)
        low = interval(self.metric, worst, weight, tails.passing).low
        high = interval(self.metric, best, weight, tails.failing).high
        status = status_of(passes=low > self.limit, fails=high < self.limit - ROUNDING)
        to_settle = None
        if status is GateStatus.INCONCLUSIVE and not least <= self.limit <= most:
            nearer_the_limit = worst if least > self.limit else best
            to_settle = self._size_to_settle(nearer_the_limit, cases, table.repeats, tails)
        return Verdict(
            status,
            self._reason(f"{percent(least)} ({percent_range(low, high)})", status),
            value=least,
            low=low,
            high=high,
            to_settle=to_settle,
            could_fail=interval(self.metric, worst, weight, tails.failing).high < self.limit - ROUNDING,
        )

    def _reason(self, figure: str, status: GateStatus) -> str:
        relation = relation_to_minimum(status, has_interval=self.basis != "observed")
        return f"{self._subject} {figure} {relation} {percent(self.limit)}{BASIS_NOTES[self.basis]}"

    def _weight(self, repeats: int) -> int:
        """The independent trials that one case is worth. Repeats say nothing more about other inputs."""
        return 1 if self.basis == "traffic" else repeats

    def _size_to_settle(
        self, counts: Sequence[LabelCounts], cases: int, repeats: int, tails: Tails
    ) -> SuiteSize | None:
        def settles(more_cases: int, more_repeats: int) -> bool:
            weight = self._weight(more_repeats) * more_cases / cases
            passes = interval(self.metric, counts, weight, tails.passing).low > self.limit
            return passes or interval(self.metric, counts, weight, tails.failing).high < self.limit

        return smallest_size(settles, cases, repeats, self.basis)

    def _cases_against(self, cases: Sequence[CaseAnswers]) -> list[str]:
        """What reports call the cases that lower the figure, the most often wrong first."""
        shares = {
            case.sample.case.label: trials / case.trials_by_answer.total()
            for case in cases
            if (trials := self._trials_against(case))
        }
        return sorted(shares, key=lambda case: -shares[case])

    def _trials_against(self, case: CaseAnswers) -> int:
        answers = case.trials_by_answer
        misses = answers.total() - answers[case.expected]
        if self.label is None:
            return misses
        if self.label != case.expected:
            return answers[self.label]
        return 0 if self.metric == "precision" else misses

    def out_of_reach(self, samples: Sequence[CaseSample]) -> str | None:
        cases = _answers(samples)
        if not self._has_its_label(cases):
            return _LACKS_LABEL
        if self._cannot_see_wrongly_given(cases):
            return _HAS_ONE_LABEL
        perfect = _without_a_mistake(cases)
        if self.basis == "observed" or self._low_end(perfect) > self.limit:
            return None
        size = self._size_to_settle(perfect.best(self.label), len(cases), perfect.repeats, self.tails)
        if size is None:
            return "no practical number of trials can show it"
        if self.basis == "traffic":
            return (
                f"it takes {counted(size.cases, 'case')} like these without a mistake, and has {len(cases):,}"
            )
        return f"it takes {size.repeats:,} repeats of {counted(size.cases, 'case')} without a mistake"

    def outlook(self, samples: Sequence[CaseSample], history: CaseHistory) -> Outlook:
        most = percent(self._low_end(_without_a_mistake(_answers(samples))))
        return Outlook(f"can pass; without a mistake it would show the {self._subject} to be at least {most}")

    def _low_end(self, table: LabelTable) -> float:
        weight = self._weight(table.repeats)
        return interval(self.metric, table.best(self.label), weight, self.tails.passing).low


def _without_a_mistake(cases: Sequence[CaseAnswers]) -> LabelTable:
    """The counts if every planned trial of these cases were right."""
    support = Counter(case.expected for case in cases)
    counts = {label: LabelCounts(right=count, missed=0, wrongly_given=0) for label, count in support.items()}
    return LabelTable(counts, repeats=min(case.sample.planned for case in cases))


def _answers(samples: Sequence[CaseSample]) -> list[CaseAnswers]:
    """The answers under the one check that the gate reads."""
    labels = Labels(samples[0].checks[0], (sample.case for sample in samples))
    return [labels.answers_of(sample) for sample in samples]


class MinPrecision(LabelGate, kind="min_precision"):
    """When the classifier gives a label, it is right at least this often.

    ```python
    MinPrecision("95%", label="fraud")
    ```
    """

    yields_to_plugins = True
    metric = "precision"

    limit: Rate = Field(description="Like 90% or 0.9.")


class MinRecall(LabelGate, kind="min_recall"):
    """The classifier finds at least this share of a label's cases.

    ```python
    MinRecall("90%", label="fraud")
    ```
    """

    yields_to_plugins = True
    metric = "recall"

    limit: Rate = Field(description="Like 90% or 0.9.")


class MinF1(LabelGate, kind="min_f1"):
    """The classifier's F1, the harmonic mean of its precision and its recall, is above this.

    ```python
    MinF1("85%")
    ```
    """

    yields_to_plugins = True
    metric = "f1"

    limit: Rate = Field(description="Like 90% or 0.9.")
