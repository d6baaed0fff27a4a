"""All that a report says of one target: its gates, its comparisons, its figures and its notes."""

import dataclasses
import functools
from collections.abc import Sequence

from nofluke.core.derived_reports import VariationReport
from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Ledger
from nofluke.core.report import Comparison, GateReport
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.target_report import TargetReport
from nofluke.engine.history import blocker_failures
from nofluke.engine.history.past_notes import changes_since_last, thin_history
from nofluke.engine.report.answer_warnings import answer_warnings
from nofluke.engine.report.baseline_side import Baseline
from nofluke.engine.report.comparisons import comparisons_of
from nofluke.engine.report.dependence import Dependence, dependence_of
from nofluke.engine.report.early_results import EarlyResults, early_results_of
from nofluke.engine.report.examples import ReadEvidence, examples_of
from nofluke.engine.report.failure_groups import failure_groups
from nofluke.engine.report.failure_stages import failures_by_stage
from nofluke.engine.report.field_results import field_reports
from nofluke.engine.report.gate_outcomes import outcome_of, samples_for_gates
from nofluke.engine.report.judges import as_shown, judge_reports
from nofluke.engine.report.labels.changes import classification_changes
from nofluke.engine.report.labels.figures import classification_reports
from nofluke.engine.report.not_assessed import gap_notes, variation_notes
from nofluke.engine.report.patterns.find import FindPatterns
from nofluke.engine.report.target_summary import summarise
from nofluke.gates.blockers import blockers_gate
from nofluke.gates.blockers_apart import leaves_out_unmet_blockers
from nofluke.gates.coverage import cases_read
from nofluke.gates.drift import cases_with_history, drift_gate, drift_of, drift_text, samples_for_drift
from nofluke.gates.implied import (
    candidates_gate,
    control_gate,
    crashes_gate,
    faults_gate,
    missing_baseline_gate,
    recordings_gate,
    saved_steps_gate,
    unfinished_gate,
    unfinished_recording_gate,
    unfinished_variations_gate,
)
from nofluke.gates.measures import PASS_RATE
from nofluke.gates.rounds import rounds_for
from nofluke.gates.slice_names import SliceNames
from nofluke.gates.stored import GateOutcome, RunGate


@frozen
class RunEvidence:
    """A stored run, made ready to report. Every target's findings are drawn from this."""

    run: Run
    end: RunEnd
    ledger: Ledger
    read: ReadEvidence
    suite_gates: list[RunGate]
    baseline: Baseline | None
    run_as_made: Run  # differs under `nofluke compare`, which changes the plan that gives the trials' order
    find_patterns: FindPatterns


class TargetFindings:
    """One target's share of a report.

    A candidate is gated, and compared with the baseline. A baseline that ran only gets its figures.
    """

    def __init__(self, evidence: RunEvidence, target: TargetRecord, *, reveal: bool) -> None:
        """With `reveal`, held-back cases get examples too, and their slices keep their names."""
        run = evidence.run
        self.name = target.name
        self._evidence = evidence
        self._target = target
        self._is_candidate = target.name != run.baseline
        # Gates read `_samples`. Figures read `_shown_samples`, in which judges without a licence count too.
        self._samples = samples_for_gates(run, target, evidence.ledger, evidence.baseline)
        self._shown_samples = [as_shown(sample) for sample in self._samples]
        self._slice_names = SliceNames(() if reveal else run.cases)
        self._history = run.past.history.get(target.name, {})
        self._drift_samples = samples_for_drift(run, self._samples)
        self._drift = drift_of(self._drift_samples, self._history)
        self._drift_is_gated = self._is_candidate and run.drift == "gate"

        self.gates: list[GateOutcome] = self._decide_gates() if self._is_candidate else []
        self._reveal = reveal

    # These are worked out on demand, since `nofluke mutate` needs only the gates.

    @functools.cached_property
    def comparisons(self) -> list[Comparison]:
        return self._compare(self._early, reveal=self._reveal) if self._is_candidate else []

    @functools.cached_property
    def report(self) -> TargetReport:
        return self._summarise(self._early, reveal=self._reveal)

    @functools.cached_property
    def _early(self) -> EarlyResults:
        settled = self._evidence.end.settled.get(self.name, {})
        return early_results_of(self._evidence.suite_gates, self._samples, settled)

    def cases_gated(self) -> set[str]:
        """The ids of the cases that some gate read."""
        cases = cases_read(self._evidence.suite_gates, self._samples)
        if self._drift_is_gated:
            cases = cases | {
                sample.case.id for sample in cases_with_history(self._drift_samples, self._history)
            }
        return cases

    def changes(self) -> list[str]:
        """The lines on what is different from earlier runs or from the baseline."""
        lines = []
        confirmed_drift = [case for case in self._drift if case.confirmed]
        if confirmed_drift and not self._drift_is_gated:  # a gate on drift says this itself
            lines.append(f"{self.name}: {drift_text(confirmed_drift)}.")
        if self._is_candidate and self._evidence.baseline:
            lines += self._evidence.baseline.other_model_notes(self._target, self.report.models)
        lines += changes_since_last(self._evidence.run, self.name, self.report)
        return lines

    def not_assessed(self) -> list[str]:
        """The lines on what the run could not tell about this target."""
        return [
            *gap_notes(self.name, self._samples),
            *thin_history(self._evidence.run, self.name, self.report),
            *variation_notes(self.name, self.report.variations),
        ]

    def warnings(self) -> list[str]:
        lines: list[str] = []
        if self._is_candidate:
            lines += blocker_failures.set_aside_warnings(self._target, self._evidence.end.earlier_failures)
        lines += answer_warnings(self._target, self._samples, self.dependence)
        return lines

    @functools.cached_property
    def dependence(self) -> Dependence | None:
        """Why the target's trials do not look independent, or None if they do."""
        run = self._evidence.run_as_made
        target = next(target for target in run.targets if target.name == self.name)
        return dependence_of(run, target, self._samples, self._evidence.end.continuations)

    def _decide_gates(self) -> list[GateOutcome]:
        """The suite's gates among those that every run implies, in the order that the report lists them."""
        run, end, suite_gates = self._evidence.run, self._evidence.end, self._evidence.suite_gates
        name, samples, ledger = self.name, self._samples, self._evidence.ledger
        standing_failures = blocker_failures.standing_failures(self._target, end.earlier_failures)
        before = [
            candidates_gate(name, run.missing_candidates),
            blockers_gate(name, samples, standing_failures, run.variations, ledger.varied.values()),
        ]
        declared = [self._declared_outcome(gate) for gate in suite_gates]
        after = [
            crashes_gate(name, samples, suite_gates),
            recordings_gate(name, run.replay),
            control_gate(name, samples, run.controls),
            faults_gate(name, samples),
            saved_steps_gate(name, samples),
            unfinished_gate(name, samples, finished=end.stop is Stop.FINISHED)
            or unfinished_variations_gate(name, run.variations, ledger)
            or unfinished_recording_gate(name, run),
        ]
        # A gate that needs the baseline reports its absence by itself.
        baseline_is_missing = self._evidence.baseline is None
        a_gate_needs_it = any(gate.gate_traits.needs_baseline for gate in suite_gates)
        if run.baseline and baseline_is_missing and not a_gate_needs_it:
            after.append(missing_baseline_gate(name, run.baseline))
        if self._drift_is_gated:
            after.append(drift_gate(name, self._drift_samples, self._history, self._drift))
        return [*_those_that_apply(before), *declared, *_those_that_apply(after)]

    def _declared_outcome(self, gate: RunGate) -> GateOutcome:
        run, end, suite_gates = self._evidence.run, self._evidence.end, self._evidence.suite_gates
        outcome = outcome_of(gate, self.name, self._samples, run, end, suite_gates, self._slice_names)
        if leaves_out_unmet_blockers(gate, self._samples):
            return outcome._replace(report=dataclasses.replace(outcome.report, blockers_apart=True))
        return outcome

    def _compare(self, early: EarlyResults, *, reveal: bool) -> list[Comparison]:
        run, baseline = self._evidence.run, self._evidence.baseline
        if baseline is None:
            return []
        # A saved baseline holds only what counted as evidence, and both sides must be read alike.
        samples: Sequence[CaseSample] = self._samples if run.saved_baseline else self._shown_samples
        gates = self._evidence.suite_gates
        by_label = classification_changes(samples, rounds_for(run, self.name), reveal=reveal)
        return [
            dataclasses.replace(compared, classification=by_label)
            if compared.metric == PASS_RATE
            else compared
            for compared in comparisons_of(
                run, self.name, baseline, samples, gates, early.changes, self._slice_names
            )
        ]

    def _summarise(self, early: EarlyResults, *, reveal: bool) -> TargetReport:
        evidence = self._evidence
        quotable = [sample for sample in self._shown_samples if reveal or not sample.case.holdout]
        gate_reports = [outcome.report for outcome in self.gates]
        examples = examples_of(quotable, evidence.suite_gates, gate_reports, self.comparisons, evidence.read)
        rounds = rounds_for(evidence.run, self.name)
        summary = summarise(self._target, self._shown_samples, examples, evidence.end.looks, early, rounds)
        # No gate judges a baseline, but a reader should still hear how it did on the blockers.
        baseline_blockers = None if self._is_candidate else blockers_gate(self.name, self._samples, ())
        return dataclasses.replace(
            summary,
            judges=judge_reports(evidence.run, self.name, self._samples),
            patterns=evidence.find_patterns(self._target, self._shown_samples),
            drift=self._drift,
            failure_groups=failure_groups(self._shown_samples, evidence.read, reveal=reveal),
            classification=classification_reports(self._samples, rounds, evidence.read, reveal=reveal),
            fields=field_reports(self._shown_samples, rounds, reveal=reveal),
            at_fault=failures_by_stage(self._shown_samples),
            blockers=baseline_blockers.reason if baseline_blockers else None,
            variations=self._variations(reveal=reveal),
        )

    def _variations(self, *, reveal: bool) -> dict[str, VariationReport]:
        plan = self._evidence.run.variations
        if plan is None:
            return {}
        from nofluke.engine.report.variations.findings import variation_reports  # it brings in NumPy

        return variation_reports(self.name, self._shown_samples, plan, self._evidence.read, reveal=reveal)


def _those_that_apply(implied: Sequence[GateReport | None]) -> list[GateOutcome]:
    """An implied gate gives None where it has nothing to say."""
    return [GateOutcome(report) for report in implied if report]
