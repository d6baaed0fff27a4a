"""What to do next about a run, most pressing first, with commands that can be pasted."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

from nofluke.core.advice import Advice, AdviceKind
from nofluke.core.gate import GateStatus
from nofluke.core.gate_traits import GateScope
from nofluke.core.ledger import Ledger
from nofluke.core.report import Decision, GateReport
from nofluke.core.run import Run
from nofluke.core.run_end import GOOD_CHANCE, MORE_CALLS_MADE, RunEnd, Stop
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted, dollars, listed
from nofluke.engine.history.blocker_failures import standing_failures
from nofluke.engine.history.thin_baseline import collect_command
from nofluke.engine.report.command_lines import command_line, more_command, resume_command, run_command
from nofluke.gates.implied import CRASHES, RECORDINGS, UNFINISHED

_HOW_TO_FINISH = {
    Stop.BUDGET: "Raise the budget, then finish",
    Stop.FAULT: "Fix the cause, then finish",
    Stop.INTERRUPTED: "Finish",
}


def advice_for(
    run: Run,
    end: RunEnd,
    ledger: Ledger,
    decision: Decision,
    gates: Sequence[GateReport],
    suite_gates: Sequence[GateScope],
    *,
    looks_dependent: bool,
) -> list[Advice]:
    """The next steps for a run whose gates gave these reports."""
    failed = [gate for gate in gates if gate.status is GateStatus.FAIL]
    undecided = [gate for gate in gates if gate.status is GateStatus.INCONCLUSIVE]
    forecast_gates = end.forecast.gates if end.forecast else {}
    not_forecast = [gate for gate in undecided if gate.name not in forecast_gates.get(gate.target, ())]
    finished = end.stop is Stop.FINISHED

    advice: list[Advice] = []
    if decision is Decision.CANARY:
        text = "Only sampling noise is left. Release it to a small share of traffic, and watch"
        advice.append(Advice(AdviceKind.WATCH_CANARY, text, "nofluke canary --events FILE"))
    if run.missing_candidates:
        every_target = run_command(dataclasses.replace(run.flags, targets=()))
        advice.append(Advice(AdviceKind.RUN_ALL_TARGETS, "Run every target", every_target))
    if looks_dependent and undecided and not failed:
        text = (
            "The trials do not look independent, and continuing this run keeps them. "
            "If you find the cause (see the warning), fix it and start a new run"
        )
        advice.append(Advice(AdviceKind.START_AGAIN, text, run_command(run.flags)))
    advice += _on_missing_trials(run, end, ledger, gates)
    if undecided:
        advice += _on_judges(run, ledger)
    if finished and not failed:  # once a gate has failed, more evidence for the others cannot make it ship
        advice += _on_more_calls(run, end, covers_every_gate=not not_forecast)
        advice += _ways_to_settle(run, not_forecast)
    advice += _on_earlier_blocker_failures(run, end)
    advice += _on_saved_baseline(run, not_forecast, suite_gates)
    if finished:
        advice += _case_to_read(run, [*failed, *undecided])
    return list(dict.fromkeys(advice))  # several gates or targets may call for the same step


def _on_missing_trials(
    run: Run, end: RunEnd, ledger: Ledger, gates: Sequence[GateReport]
) -> Iterator[Advice]:
    is_undecided = any(gate.status is GateStatus.INCONCLUSIVE for gate in gates)
    if run.recheck_of:
        if any(gate.kind == UNFINISHED for gate in gates):
            text = "A recheck makes no calls. For the missing trials"
            yield Advice(AdviceKind.FINISH_RUN, text, run_command(run.flags))
    elif end.stop is not Stop.FINISHED:
        how = "Finish" if end.reason == MORE_CALLS_MADE else _HOW_TO_FINISH[end.stop]
        text = f"{how} the run, keeping what is saved"
        yield Advice(AdviceKind.FINISH_RUN, text, resume_command(run.flags))
    elif is_undecided and _could_be_retried(run, ledger):
        if run.replay:
            command = run_command(run.flags, record=True)
            yield Advice(AdviceKind.RECORD_TOOLS, "If a recording is missing", command)
        else:
            text = "Try the trials without evidence again"
            yield Advice(AdviceKind.RETRY_TRIALS, text, resume_command(run.flags))


def _could_be_retried(run: Run, ledger: Ledger) -> bool:
    """Whether evidence is missing that another call could bring. A recorded answer cannot change."""
    live_targets = {*_live_targets(run), *run.derived_targets}
    return any(
        trial.status is Status.UNAVAILABLE or Outcome.ERROR in trial.outcomes.values()
        for slot, trial in ledger.with_varied.items()
        if slot.target in live_targets or trial.judge_verdicts
    )


def _on_judges(run: Run, ledger: Ledger) -> Iterator[Advice]:
    sample_command = command_line(run.flags, "judge", "sample")
    if any(not check.counts for case in run.cases for check in case.checks):
        text = "Let the judge gate unchecked with `trust: uncalibrated`, or check it against people"
        yield Advice(AdviceKind.CALIBRATE_JUDGE, text, sample_command)
    if any(
        judged.verdict is Outcome.UNCERTAIN and not judged.labelled
        for trial in ledger.observations.values()
        for judged in (trial.judge_verdicts or {}).values()
    ):
        text = "Have a person review the uncertain verdicts"
        yield Advice(AdviceKind.REVIEW_VERDICTS, text, f"{sample_command} --uncertain")


def _on_more_calls(run: Run, end: RunEnd, *, covers_every_gate: bool) -> Iterator[Advice]:
    forecast = end.forecast
    if forecast is None:
        return
    gates = listed(list(dict.fromkeys(name for names in forecast.gates.values() for name in names)))
    calls = counted(forecast.calls, "more call")
    if forecast.cost is not None:
        calls += f" (about {dollars(forecast.cost)})"
    outcome = "a decision" if covers_every_gate else f"deciding {gates}"
    # Rounded down, so that a chance just short of a good one is not shown as that.
    chance = f"{math.floor(forecast.chance * 100)}%"

    if command := more_command(run, end):
        if forecast.chance >= GOOD_CHANCE:
            text = f"Up to {calls} give at least an {GOOD_CHANCE:.0%} chance of {outcome}"
        else:
            text = f"With up to {calls}, the chance of {outcome} is only about {chance}"
        if not forecast.fits_budget:
            text += ". Raise the budget first, since it covers the whole run"
        yield Advice(AdviceKind.ADD_CALLS, text, command)
    else:
        text = f"More calls are unlikely to help: with {calls}, the chance of {outcome} is about {chance}."
        if not forecast.has_thin_baseline:
            text += (
                f" The result of {gates} is too close to the limit. Fix the weakest cases, or have the "
                "suite's owner decide whether the limit can move."
            )
        yield Advice(AdviceKind.TOO_CLOSE_TO_LIMIT, text)

    if forecast.has_thin_baseline and forecast.chance < GOOD_CHANCE:
        text = (
            "The saved baseline is thin enough to use up much of the margin. Before a new run, "
            "deepen it on the version that it was saved from"
        )
        command = collect_command(run, run.saved_baseline.target if run.saved_baseline else None)
        yield Advice(AdviceKind.ADD_BASELINE_REPEATS, text, command)


def _ways_to_settle(run: Run, undecided: Sequence[GateReport]) -> Iterator[Advice]:
    live_targets = _live_targets(run)
    repeats = max(
        (gate.repeats_to_settle or 0 for gate in undecided if gate.target in live_targets), default=0
    )
    if repeats:
        command = run_command(run.flags, "--repeats", str(repeats))
        yield Advice(AdviceKind.ADD_REPEATS, "Run enough trials to settle it", command)
    for gate in undecided:
        if gate.cases_to_settle:
            text = f"Grow the cases that {gate.name} reads to about {gate.cases_to_settle:,}."
            yield Advice(AdviceKind.ADD_CASES, text)
        elif gate.repeats_to_settle and gate.target not in live_targets:
            text = f"Record about {gate.repeats_to_settle:,} answers for each case of {gate.target}."
            yield Advice(AdviceKind.RECORD_ANSWERS, text)
        elif gate.kind == RECORDINGS:
            command = command_line(run.flags, "recordings", "verify")
            yield Advice(AdviceKind.VERIFY_RECORDINGS, "Check the recordings against the real tools", command)
        elif gate.kind == CRASHES:
            text = "Fix the crashes, or add a pass_rate gate that reads those cases."
            yield Advice(AdviceKind.FIX_CRASHES, text)


def _on_earlier_blocker_failures(run: Run, end: RunEnd) -> Iterator[Advice]:
    if not any(standing_failures(target, end.earlier_failures) for target in run.candidates):
        return
    text = (
        "If you fixed a prompt or data file, list it under the target's `sources:`, so that the fix is seen."
    )
    yield Advice(AdviceKind.LIST_SOURCES, text)
    text = "A blocker's failure stands until the target or the check changes, or someone runs"
    command = command_line(run.flags, "dismiss", "--by", "NAME", "--reason", "WHY")
    yield Advice(AdviceKind.DISMISS_FAILURE, text, command)


def _on_saved_baseline(
    run: Run, undecided: Sequence[GateReport], suite_gates: Sequence[GateScope]
) -> Iterator[Advice]:
    comparing = {gate.name for gate in suite_gates if gate.gate_traits.needs_baseline}
    if run.saved_baseline and any(gate.name in comparing and gate.trials_to_settle for gate in undecided):
        text = "A saved baseline needs as many repeats as the candidate for more trials to help."
        yield Advice(AdviceKind.ADD_BASELINE_REPEATS, text)


def _case_to_read(run: Run, gates: Sequence[GateReport]) -> Iterator[Advice]:
    """Points to the worst case of the first gate that names one. Reading a held-back case would spoil it."""
    held_back = {case.label for case in run.cases if case.holdout}
    worst_case = next((case for gate in gates for case in gate.cases if case not in held_back), None)
    if worst_case:
        command = command_line(run.flags, "show", worst_case)
        yield Advice(AdviceKind.READ_CASE, "Read a case's trials in full", command)


def _live_targets(run: Run) -> set[str]:
    return {target.name for target in run.targets if target.live}


# Each command finds the same suite and the same store as the one that made the run.
