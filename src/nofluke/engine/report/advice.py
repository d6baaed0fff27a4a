"""What a report leaves open, and what to do next."""

import dataclasses
import shlex
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.gate import GateScope, GateStatus
from nofluke.core.report import Decision, GateReport, TargetReport
from nofluke.core.run import Ledger, Run, RunEnd, Stop
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted, listed
from nofluke.engine.history.blocker_failures import standing_failures
from nofluke.gates.implied import CRASHES, RECORDINGS, UNFINISHED


def not_assessed(gates: Sequence[GateReport], targets: Mapping[str, TargetReport]) -> Iterator[str]:
    for name, target in targets.items():
        if target.errors:
            examples = [
                case.example for case in target.cases if case.errors and case.example and not case.failed
            ]
            why = f", such as: {examples[0].reason}" if examples else "."
            yield f"{name}: no evidence from {counted(target.errors, 'trial')}{why}"
    for gate in gates:
        if thin := [found.name for found in gate.slices if found.status is GateStatus.INCONCLUSIVE]:
            yield (
                f"{gate.target}: {gate.name} has too little evidence to judge these slices: "
                f"{listed(thin, 20)}."
            )


def _command(run: Run, verb: str, *words: str) -> str:
    """A command that finds the same suite and store as the one that made the run."""
    given, flags = run.flags, []
    if given.suite is not None:
        flags += [given.suite] if verb == "run" else ["--suite", given.suite]
    if verb == "run" and "--resume" not in words:
        flags += ["--holdout"] if given.holdout else []
        flags += ["--replay"] if given.replay else []
        flags += ["--profile", given.profile] if given.profile is not None else []
        flags += [word for target in given.targets for word in ("--target", target)]
    flags += ["--store", given.store] if given.store is not None else []
    return shlex.join(["nofluke", verb, *(flags + list(words) if verb == "run" else list(words) + flags)])


def next_steps(
    run: Run,
    end: RunEnd,
    gates: Sequence[GateReport],
    ledger: Ledger,
    decision: Decision,
    declared: Sequence[GateScope],
) -> Iterator[str]:
    if decision is Decision.CANARY:
        yield (
            "Only sampling noise is left. Release it to a small share of traffic, and watch: nofluke "
            "canary --events FILE"
        )
    if run.missing_candidates:
        unfiltered = dataclasses.replace(run.flags, targets=())
        yield f"Run every target: {_command(dataclasses.replace(run, flags=unfiltered), 'run')}"
    resume = _command(run, "run", "--resume")
    live = {target.name for target in run.targets if target.live}
    open_gates = [gate for gate in gates if gate.status is GateStatus.INCONCLUSIVE]
    failed = [gate for gate in gates if gate.status is GateStatus.FAIL]
    if run.recheck_of:
        if any(gate.kind == UNFINISHED for gate in gates):
            yield f"A recheck makes no calls. For the missing trials: {_command(run, 'run')}"
    elif end.stop is not Stop.FINISHED:
        first = {Stop.BUDGET: "Raise the budget, then finish", Stop.FAULT: "Fix the cause, then finish"}
        yield f"{first.get(end.stop, 'Finish')} the run, keeping what is saved: {resume}"
    elif open_gates and run.replay and _could_be_retried(ledger, live):
        yield f"If a recording is missing: {_command(run, 'run').replace('--replay', '--record')}"
    elif open_gates and _could_be_retried(ledger, live):
        yield f"Try the trials without evidence again: {resume}"
    yield from _for_judges(run, ledger) if open_gates else ()
    if end.stop is Stop.FINISHED and not failed:
        yield from _ways_to_settle(run, open_gates, live)
    if any(standing_failures(target, end.earlier_failures) for target in run.judged):
        dismiss = _command(run, "dismiss", "--by", "NAME", "--reason", "WHY")
        yield (
            "If you fixed a prompt or data file, list it under the target's `sources:`, "
            "so that the fix is seen."
        )
        yield f"A blocker's failure stands until the target or the check changes, or someone runs: {dismiss}"
    comparing = {gate.name for gate in declared if gate.needs_baseline}
    if run.saved_baseline and any(gate.name in comparing and gate.trials_to_settle for gate in open_gates):
        yield "A saved baseline needs as many repeats as the candidate for more trials to help."
    held_back = {case.label for case in run.cases if case.holdout}
    case = next(
        (case for gate in [*failed, *open_gates] for case in gate.cases if case not in held_back), None
    )
    if case and end.stop is Stop.FINISHED:
        yield f"Read a case's trials in full: {_command(run, 'show', case)}"


def _could_be_retried(ledger: Ledger, live: set[str]) -> bool:
    return any(
        found.status is Status.UNAVAILABLE or Outcome.ERROR in found.outcomes.values()
        for slot, found in ledger.observations.items()
        if slot.target in live or found.said
    )


def _for_judges(run: Run, ledger: Ledger) -> Iterator[str]:
    sample = _command(run, "judge", "sample")
    if any(not check.counts for case in run.cases for check in case.checks):
        yield f"Have people label some outputs, to calibrate the judge: {sample}"
    if any(
        said == (Outcome.UNCERTAIN, False)
        for found in ledger.observations.values()
        for said in (found.said or {}).values()
    ):
        yield f"Have a person review the uncertain verdicts: {sample} --uncertain"


def _ways_to_settle(run: Run, gates: Sequence[GateReport], live: set[str]) -> Iterator[str]:
    if repeats := max((gate.repeats_to_settle or 0 for gate in gates if gate.target in live), default=0):
        yield f"Run enough trials to settle it: {_command(run, 'run', '--repeats', str(repeats))}"
    for gate in gates:
        if gate.cases_to_settle:
            yield f"Grow the cases that {gate.name} reads to about {gate.cases_to_settle:,}."
        elif gate.repeats_to_settle and gate.target not in live:
            yield f"Record about {gate.repeats_to_settle:,} answers for each case of {gate.target}."
        elif gate.kind == RECORDINGS:
            yield f"Check the recordings against the real tools: {_command(run, 'recordings', 'verify')}"
        elif gate.kind == CRASHES:
            yield "Fix the crashes, or add a pass_rate gate that reads those cases."
