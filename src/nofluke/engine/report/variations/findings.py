"""Makes each `VariationReport` of one target, by the exact tests of `stats/variations.py`."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from nofluke.core.derived_reports import VariationExample, VariationReport
from nofluke.core.gate import USUAL_TAILS, CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.trial import Evidence, Outcome, Status
from nofluke.core.units import counted
from nofluke.core.values import as_text, shorten
from nofluke.core.variation_plan import VariationPlan, field_that_was_said
from nofluke.engine.report.examples import ReadEvidence
from nofluke.engine.report.variations.answers import Answers
from nofluke.gates.measures import Measure
from nofluke.gates.varied_samples import varied_samples
from nofluke.readers.named_files import named, named_reason
from nofluke.stats.variations import (
    ALARM,
    CaseAnswers,
    CaseCounts,
    different_p_value,
    distance,
    worse_p_value,
)

_MOST_COMPARED = 20  # answers on each side of a case; the exact test grows quickly with them
_LONGEST_QUOTE = 1000  # characters
_NOT_COMPARED = (
    "Its answers could not be compared, since they are not labels or short values from a small set."
)
_NO_ANSWERS = "Its answers could not be compared, since one side gave too few."
_ONE_REPEAT = "Its answers could not be compared, which takes two repeats."


class _Case(NamedTuple):
    """One case under one variation."""

    varied: CaseSample
    as_written: CaseSample
    counts: CaseCounts
    answers: CaseAnswers

    @property
    def fall(self) -> float:
        counts = self.counts
        if not counts.trials or not counts.varied_trials:
            return 0.0
        return counts.varied_failures / counts.varied_trials - counts.failures / counts.trials

    @property
    def change_of_answers(self) -> int:
        is_balanced = len(self.answers.as_written) == len(self.answers.varied)
        has_several = len({*self.answers.as_written, *self.answers.varied}) > 1
        return distance(self.answers) if is_balanced or has_several else 0


def variation_reports(
    target: str, samples: Sequence[CaseSample], plan: VariationPlan, read: ReadEvidence, *, reveal: bool
) -> dict[str, VariationReport]:
    """The report of each variation, by its name. With `reveal`, an example may be of a held-back case."""
    varied = {name: varied_samples(samples, name) for name in plan.cases.get(target, ())}
    alarm = ALARM / max(1, sum(map(bool, varied.values())))
    answers = Answers(plan, read)
    return {
        name: _Findings(of_variation, answers.of(of_variation), plan, read).report(
            alarm, plan.notes[target][name], reveal=reveal
        )
        for name, of_variation in varied.items()
    }


class _Findings:
    """What one variation's trials show."""

    def __init__(
        self,
        samples: Sequence[CaseSample],
        answers: Mapping[int, Hashable],
        plan: VariationPlan,
        read: ReadEvidence,
    ) -> None:
        self._samples, self._answers, self._plan, self._read = samples, answers, plan, read
        self._cases = [self._case(sample, sample.baseline) for sample in samples if sample.baseline]

    def _case(self, varied: CaseSample, as_written: CaseSample) -> _Case:
        old, new = as_written.tally(), varied.tally()
        counts = CaseCounts(old.failed, old.passed + old.failed, new.failed, new.passed + new.failed)
        return _Case(varied, as_written, counts, CaseAnswers(self._given(as_written), self._given(varied)))

    def _given(self, sample: CaseSample) -> list[Hashable]:
        numbers = [trial.number for trial in sample.trials if trial.number in self._answers]
        return [self._answers[number] for number in numbers[:_MOST_COMPARED]]

    def report(self, alarm: float, planned_note: str, *, reveal: bool) -> VariationReport:
        tested = [case.counts for case in self._cases if case.counts.trials and case.counts.varied_trials]
        compared = [case.answers for case in self._cases if min(map(len, case.answers)) > 1]
        p_worse = worse_p_value(tested) if tested else None
        p_different = different_p_value(compared) if compared else None
        worse = p_worse is not None and p_worse <= alarm
        different = None if p_different is None else p_different <= alarm

        tallies = [case.varied.tally() for case in self._cases]
        trials, errors = sum(tally.total for tally in tallies), sum(tally.missing for tally in tallies)
        doubt = self._why_silence_shows_nothing(tested, compared, alarm)
        sensitive = True if worse or different else None if doubt else False
        notes = [planned_note]
        if sensitive is None and self._cases:
            notes.append(doubt)
        if tested and not compared:
            notes.append(self._why_not_compared())
        if errors and sensitive is not None:
            notes.append(f"There is no evidence from {counted(errors, 'varied trial')}.")

        change = Measure.of(None, ()).change(self._samples, "suite", USUAL_TAILS) if tested else None
        low, high = change.interval if change else (None, None)
        affected = self._affected(by_answers=bool(different) and not worse)
        quotable = [case for case in (*affected, *self._cases) if reveal or not case.varied.case.holdout]
        return VariationReport(
            sensitive=sensitive,
            worse=worse,
            different=different,
            difference=change.value if change else None,
            low=low,
            high=high,
            cases=len(self._cases),
            trials=trials,
            passed=sum(tally.passed for tally in tallies),
            errors=errors,
            pass_rate=_pass_rate([case.varied for case in self._cases]),
            as_written_pass_rate=_pass_rate([case.as_written for case in self._cases]),
            p_worse=p_worse,
            p_different=p_different,
            affected_cases=[case.varied.case.label for case in affected] if sensitive else [],
            example=next(filter(None, map(self._example, quotable)), None),
            note=" ".join(filter(None, notes)),
        )

    def _why_silence_shows_nothing(
        self, tested: Sequence[CaseCounts], compared: Sequence[CaseAnswers], alarm: float
    ) -> str:
        """Why the lack of an alarm cannot be reported as "not sensitive", or nothing if it can."""
        if not tested:
            return "No case has evidence both as written and varied."
        # What would have been seen if every varied trial without evidence had failed.
        at_worst = [
            case.counts._replace(
                varied_failures=case.counts.varied_failures + case.varied.tally().missing,
                varied_trials=case.varied.tally().total,
                trials=case.as_written.tally().total,
            )
            for case in self._cases
        ]
        if at_worst != [case.counts for case in self._cases] and worse_p_value(at_worst) <= alarm:
            return "The trials without evidence could hide a drop."
        if (
            worse_p_value(case._replace(failures=0, varied_failures=case.varied_trials) for case in tested)
            > alarm
        ):
            return "There are too few trials for any change to show. Add cases or repeats."
        has_verdicts = any(check.gives_verdict for case in self._cases for check in case.varied.case.checks)
        if not has_verdicts and not compared:
            return "Its checks give only scores, so no trial could fail."
        return ""

    def _why_not_compared(self) -> str:
        if self._plan.repeats == 1:
            return _ONE_REPEAT
        return _NO_ANSWERS if self._answers else _NOT_COMPARED

    def _affected(self, *, by_answers: bool) -> list[_Case]:
        if by_answers:
            moved = [case for case in self._cases if case.change_of_answers]
            return sorted(moved, key=lambda case: -case.change_of_answers)
        return sorted((case for case in self._cases if case.fall > 0), key=lambda case: -case.fall)

    def _example(self, case: _Case) -> VariationExample | None:
        """The trial of each side that is least like the other side's."""
        old = self._most_telling(case.as_written, case.answers.varied, wanted=Outcome.PASS)
        new = self._most_telling(case.varied, case.answers.as_written, wanted=Outcome.FAIL)
        if old is None or new is None:
            return None
        changed = self._plan.changed_fields(new.slot)
        field = field_that_was_said(changed)
        (old_trial, _), (new_trial, results) = self._read(old.number), self._read(new.number)
        failures = [
            f"{name}: {result.explained}" if result.explained else name
            for name, result in results.items()
            if result.outcome is Outcome.FAIL
        ]
        outputs = [
            _quoted(trial.output) if Evidence.OUTPUT in trial.captured else "(no output)"
            for trial in (old_trial, new_trial)
        ]
        return VariationExample(
            case=case.varied.case.label,
            input=_quoted(case.varied.case.values.get(field)),
            output=outputs[0],
            varied_input=_quoted(changed[field]),
            varied_output=outputs[1],
            reason=shorten(named_reason(new_trial.problem or "; ".join(failures)), _LONGEST_QUOTE),
        )

    def _most_telling(
        self, sample: CaseSample, other_side: Sequence[Hashable], *, wanted: Outcome
    ) -> Observation | None:
        on_other_side = Counter(other_side)

        def rank(trial: Observation) -> tuple[bool, int]:
            return trial.outcome(sample.checks) is not wanted, on_other_side[self._answers.get(trial.number)]

        with_evidence = [trial for trial in sample.trials if trial.status is not Status.UNAVAILABLE]
        return min(with_evidence, key=rank, default=None)


def _pass_rate(samples: Sequence[CaseSample]) -> float | None:
    """The mean of the cases' rates. A trial without evidence does not count as a pass."""
    tallies = [sample.tally() for sample in samples]
    if not any(tally.passed or tally.failed for tally in tallies):
        return None
    return sum(tally.passed / tally.total for tally in tallies) / len(tallies)


def _quoted(value: object) -> str:
    return shorten(as_text(named(value)), _LONGEST_QUOTE)
