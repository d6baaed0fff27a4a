"""The decision, as a function of what is stored. `run`, a resumed run and `report` all come through here."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NoReturn

from nofluke.core.gate import USUAL_TAILS, Gate, GateStatus
from nofluke.core.ledger import Ledger
from nofluke.core.report import Continued, Decision, MoreCalls, Report, Savings
from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd
from nofluke.core.trial import Result, Trial
from nofluke.engine.history.file_changes import unwatched_files_warnings
from nofluke.engine.history.past_notes import earlier_runs, prompt_changes
from nofluke.engine.prepare.git_baseline.notes import merge_base_notes
from nofluke.engine.report import idle_marks
from nofluke.engine.report.advice import advice_for
from nofluke.engine.report.baseline_side import baseline_of
from nofluke.engine.report.candidate_advice import with_advice_on_candidates
from nofluke.engine.report.command_lines import more_command
from nofluke.engine.report.comparisons import overfitting_warnings
from nofluke.engine.report.earlier_wording import without_both_ways_forward
from nofluke.engine.report.examples import ReadEvidence
from nofluke.engine.report.judges import judge_usage, judge_warnings
from nofluke.engine.report.not_assessed import missing_evidence_notes, thin_slice_notes
from nofluke.engine.report.patterns.find import FindPatterns, pattern_finder
from nofluke.engine.report.target_findings import RunEvidence, TargetFindings
from nofluke.gates.early_stop import SHARE_OF_TAIL_AFTER_FIXED
from nofluke.gates.stored import GateOutcome, gates_of
from nofluke.store.store import Store

_RATE_DIGITS = 9  # to drop floating-point error


def stored_report(store: Store, run: Run, ledger: Ledger | None = None, *, reveal: bool = False) -> Report:
    """The report of a run in a store. A caller that has just read its ledger can pass that in."""
    end = store.end_of(run)
    ledger = ledger or store.ledger(run)
    report = build_report(run, end, ledger, reader_of(store, run), pattern_finder(store, run), reveal=reveal)
    return dataclasses.replace(
        report, sign_offs=store.past.sign_offs(run.id), mutation=end.mutation, prompt_rules=end.prompt_rules
    )


def reader_of(store: Store, run: Run) -> ReadEvidence:
    """A reader of the run's trials that gives each screenshot as the path of a file, for people to open."""

    def read(number: int) -> tuple[Trial, Mapping[str, Result]]:
        trial, results = store.checked_trial(run, number)
        if trial.page:
            paths = [path for image in trial.page.screenshots if (path := store.screenshot_file(image))]
            trial = dataclasses.replace(trial, page=trial.page._replace(screenshots=paths))
        return trial, results

    return read


def build_report(
    run: Run,
    end: RunEnd,
    ledger: Ledger,
    read: ReadEvidence,
    find_patterns: FindPatterns,
    *,
    reveal: bool = False,
    as_made: Run | None = None,
) -> Report:
    """Decides a run. `read` fetches the trials to quote, and `reveal` allows held-back ones among them.

    `as_made` is the stored run, where `run` is a changed copy of it.
    """
    evidence = _valid_evidence(run, end, ledger, read, as_made or run, find_patterns)
    ledger = evidence.ledger
    findings = [TargetFindings(evidence, target, reveal=reveal) for target in run.targets]
    outcomes = [outcome for target in findings for outcome in target.gates]
    gates = [outcome.report for outcome in outcomes]
    targets = {target.name: target.report for target in findings}
    comparisons = [comparison for target in findings for comparison in target.comparisons]
    decision = decide(outcomes)
    looks_dependent = any(target.dependence for target in findings)
    advice = advice_for(
        run, end, ledger, decision, gates, evidence.suite_gates, looks_dependent=looks_dependent
    )
    advice = with_advice_on_candidates(advice, run, end, gates, targets)
    report = Report(
        run=run.id,
        suite=run.suite,
        decision=decision,
        owner=run.owner,
        started=run.started,
        seed=run.seed,
        origin=run.origin,
        world=run.world,
        packages=run.packages,
        stop=end.stop,
        stop_reason=end.reason,
        recheck_of=run.recheck_of,
        calls=ledger.started,
        savings=_savings(run, ledger),
        judging=judge_usage(run, ledger),
        gates=gates,
        targets=targets,
        comparisons=comparisons,
        changes=_changes(evidence, findings),
        earlier_runs=earlier_runs(run),
        not_assessed=[
            *_not_assessed_in_run(evidence),
            *(line for target in findings for line in target.not_assessed()),
            *missing_evidence_notes(targets),
            *thin_slice_notes(gates),
        ],
        warnings=[
            *end.notices,
            *overfitting_warnings(comparisons),
            *end.cost_warnings,
            *run.warnings_in_force(is_continued=bool(end.continuations)),
            *(line for target in findings for line in target.warnings()),
            *judge_warnings(run, ledger, targets),
            *unwatched_files_warnings(end),
        ],
        next_steps=[step.sentence for step in advice],
        cases_gated=_cases_gated_for_every_candidate(run, findings),
        more=_more_calls(run, end),
        continued=_continued(evidence),
        advice=advice,
        spent=ledger.cost,
        prompt_changes=prompt_changes(run),
    )
    return report if run.gives_both_ways_forward else without_both_ways_forward(report)


def _valid_evidence(
    run: Run, end: RunEnd, ledger: Ledger, read: ReadEvidence, as_made: Run, find_patterns: FindPatterns
) -> RunEvidence:
    """The run without the passes that were found, once it had ended, to prove nothing."""
    ledger = idle_marks.without_void_passes(run, end, ledger)
    end = idle_marks.without_void_early_results(run, end)
    return RunEvidence(
        run=run,
        end=end,
        ledger=ledger,
        read=idle_marks.without_void_results(run, end, read),
        suite_gates=gates_of(run, end),
        baseline=baseline_of(run, ledger),
        run_as_made=as_made,
        find_patterns=find_patterns,
    )


def gate_outcomes_by_target(run: Run, end: RunEnd, ledger: Ledger) -> dict[str, list[GateOutcome]]:
    """What the gates say of each candidate, without the rest of a report. It reads no trial."""

    def never_called(*_: object) -> NoReturn:
        raise AssertionError("gates read only the ledger")

    evidence = _valid_evidence(run, end, ledger, never_called, run, never_called)
    return {target.name: TargetFindings(evidence, target, reveal=False).gates for target in run.candidates}


def decide(outcomes: Sequence[GateOutcome]) -> Decision:
    """The decision that these gates come to together."""
    if any(outcome.report.status is GateStatus.FAIL for outcome in outcomes):
        return Decision.HOLD
    if not outcomes:
        return Decision.INCONCLUSIVE  # nothing was required, so nothing was shown
    undecided = [outcome for outcome in outcomes if outcome.report.status is not GateStatus.PASS]
    if not undecided:
        return Decision.SHIP
    if all(outcome.is_only_noise for outcome in undecided):
        return Decision.CANARY
    return Decision.INCONCLUSIVE


def _changes(evidence: RunEvidence, findings: Sequence[TargetFindings]) -> list[str]:
    baseline = evidence.baseline
    lines = [*baseline.crash_notes(), *baseline.missing_file_notes()] if baseline else []
    for target in findings:
        lines += target.changes()
    return lines


def _not_assessed_in_run(evidence: RunEvidence) -> list[str]:
    run = evidence.run
    lines = [*merge_base_notes(run), *run.not_assessed, *idle_marks.idle_mark_notes(run, evidence.end)]
    if evidence.baseline:
        lines += evidence.baseline.unpaired_notes()
    if run.replay:
        lines.append(f"The real tools, which were replayed: {run.replay.reason}.")
    return lines


def _cases_gated_for_every_candidate(run: Run, findings: Sequence[TargetFindings]) -> int:
    cases = {case.id for case in run.cases}
    for target in findings:
        if target.name != run.baseline:
            cases &= target.cases_gated()
    return len(cases)


def _more_calls(run: Run, end: RunEnd) -> MoreCalls | None:
    forecast = end.forecast
    if forecast is None:
        return None
    return MoreCalls(forecast.calls, forecast.chance, forecast.cost, more_command(run, end))


def _continued(evidence: RunEvidence) -> Continued | None:
    continuations = evidence.end.continuations
    if not continuations:
        return None
    gates_bet_on = {name for by_gate in evidence.end.settled.values() for name in by_gate}
    gates = [gate for gate in evidence.suite_gates if isinstance(gate, Gate) and gate.name in gates_bet_on]
    error_rate = max((gate.tails.passing for gate in gates), default=USUAL_TAILS.passing)
    if evidence.run.auto is None:
        error_rate *= 1 + SHARE_OF_TAIL_AFTER_FIXED
    calls = evidence.ledger.started - continuations[0].calls_before
    return Continued(len(continuations), calls, round(error_rate, _RATE_DIGITS))


def _savings(run: Run, ledger: Ledger) -> Savings | None:
    """What `repeats: auto` used, beside what fixed repeats would have cost at the same price a call."""
    if run.auto is None:
        return None
    fixed_calls = run.auto.max_repeats * sum(len(target.planned) for target in run.targets if target.live)
    if run.variations:
        fixed_calls += len(run.variations.slots_of())
    cost = ledger.cost or None  # zero means that no price is known
    return Savings(
        calls=ledger.calls,
        cost=cost,
        fixed_repeats=run.auto.max_repeats,
        fixed_calls=fixed_calls,
        fixed_cost=cost / ledger.calls * fixed_calls if cost else None,
    )
