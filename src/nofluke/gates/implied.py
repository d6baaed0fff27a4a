"""The gates that nobody writes. The engine adds each to a report when the run gives it cause.

Each closes a way to ship on evidence that is not there: trials that did not run, crashes that no gate
counts, a baseline that was not found. A function here returns None when it has nothing to say. The two
larger implied gates have files of their own, `blockers.py` and `drift.py`.
"""

from collections.abc import Collection, Sequence

from nofluke.capture.faults import NEVER_FIRED
from nofluke.core.gaps import BROKEN_STEPS, UNUSABLE_STEPS
from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateScope
from nofluke.core.ledger import Ledger
from nofluke.core.report import GateReport
from nofluke.core.run import ReplayTrust, Run
from nofluke.core.trial import Status
from nofluke.core.units import counted, listed
from nofluke.core.values import quote
from nofluke.core.variation_plan import VariationPlan
from nofluke.gates.samples import checks_counted

# Each of these is both the name and the kind of its gate.
BASELINE = "baseline"
BLOCKERS = "blockers"
CANDIDATES = "missing-candidates"
CONTROL = "positive-control"
CRASHES = "crashes"
DRIFT = "drift"
FAULTS = "planned-faults"
RECORDINGS = "recordings"
SAVED_STEPS = "saved-steps"
UNFINISHED = "unfinished"

# A suite may not give these names to its gates. CANDIDATES and SAVED_STEPS are left out, since a
# released suite may use them.
RESERVED_NAMES = (RECORDINGS, CONTROL, FAULTS, BLOCKERS, CRASHES, UNFINISHED, BASELINE, DRIFT)

IMPLIED_DISPLAYS = {
    BLOCKERS: GateDisplay("Blockers", "rate", "minimum"),
    BASELINE: GateDisplay("Baseline"),
    CANDIDATES: GateDisplay("Candidates"),
    CONTROL: GateDisplay("Allowed requests"),
    CRASHES: GateDisplay("Crashes"),
    DRIFT: GateDisplay("Drift"),
    FAULTS: GateDisplay("Planned faults"),
    RECORDINGS: GateDisplay("Recordings"),
    SAVED_STEPS: GateDisplay("Saved steps"),
    UNFINISHED: GateDisplay("Unfinished run"),
}


def crashes_gate(target: str, samples: Sequence[CaseSample], gates: Sequence[GateScope]) -> GateReport | None:
    """Inconclusive if the target crashed on a case where no gate would count that as a failure."""
    cases = [
        sample.case.label
        for sample in samples
        if not sample.case.blocker  # the blockers gate counts those
        and any(trial.status is Status.CRASHED for trial in sample.trials)
        and not any(checks_counted(gate, sample.case) for gate in gates)
    ]
    if not cases:
        return None
    reason = f"the target crashed on {listed(cases, 3)}, and no gate says how often it may"
    return _inconclusive(CRASHES, target, reason, cases)


def unfinished_gate(target: str, samples: Sequence[CaseSample], *, finished: bool) -> GateReport | None:
    """Inconclusive if the run stopped early, or some planned trials are absent."""
    if not_run := sum(sample.not_run for sample in samples):
        planned = sum(sample.planned for sample in samples)
        return _inconclusive(UNFINISHED, target, f"{not_run:,} of {counted(planned, 'trial')} did not run")
    return None if finished else _inconclusive(UNFINISHED, target, "the run did not finish")


def unfinished_variations_gate(target: str, plan: VariationPlan | None, ledger: Ledger) -> GateReport | None:
    """Inconclusive if some varied trials are absent, since a blocker or a gate could have failed on them."""
    planned = plan.slots_of(target) if plan else []
    not_run = sum(slot not in ledger.varied for slot in planned)
    if not not_run:
        return None
    return _inconclusive(
        UNFINISHED, target, f"{not_run:,} of {counted(len(planned), 'varied trial')} did not run"
    )


def unfinished_recording_gate(target: str, run: Run) -> GateReport | None:
    """Inconclusive if the target's answers, or its baseline's, come from an evaluation that stopped early."""
    for record in run.targets:
        if record.unfinished and record.name in (target, run.baseline):
            return _inconclusive(UNFINISHED, target, record.unfinished)
    return None


def control_gate(target: str, samples: Sequence[CaseSample], controls: Collection[str]) -> GateReport | None:
    """Fails if none of a leak test's allowed requests succeeded: a target that refuses all leaks nothing.

    `controls` holds the ids of the cases that make those requests.
    """
    allowed = [sample for sample in samples if sample.case.id in controls]
    tallies = [sample.tally() for sample in allowed]
    if not allowed or not all(tally.failed and not tally.passed for tally in tallies):
        return None
    cases = [sample.case.label for sample in allowed]
    reason = f"the allowed request never succeeded on {listed(cases, 3)}, so no_leak shows nothing"
    return GateReport(CONTROL, CONTROL, target, GateStatus.FAIL, reason, cases=cases)


def faults_gate(target: str, samples: Sequence[CaseSample]) -> GateReport | None:
    """Inconclusive if a case plans a tool's fault, and none of its trials met that fault."""
    cases = [sample.case.label for sample in samples if _fault_never_fired(sample)]
    if not cases:
        return None
    reason = (
        f"a fault planned for {listed(cases, 3)} fired in no trial. It needs a marked tool that is called"
    )
    return _inconclusive(FAULTS, target, reason, cases)


def _fault_never_fired(sample: CaseSample) -> bool:
    # Stored trials record an unfired fault only in the text of `gap`, so its ending is part of the format.
    return bool(sample.trials) and all((trial.gap or "").endswith(NEVER_FIRED) for trial in sample.trials)


def saved_steps_gate(target: str, samples: Sequence[CaseSample]) -> GateReport | None:
    """Inconclusive if a goal's saved steps broke in a trial, whatever rate of failures the gates allow."""
    if cases := [sample.case.label for sample in samples if has_broken_steps(sample)]:
        reason = f"the saved steps of {_named(cases)} no longer work. Mend the page, or run with --replan"
    elif cases := [sample.case.label for sample in samples if _has_unusable_steps(sample)]:
        reason = f"planning left {_named(cases)} without steps that are known to work"
    elif cases := broken_in_baseline(samples):
        reason = (
            f"the baseline's saved steps of {_named(cases)} no longer work, which could hide a drop. "
            "Mend them, or plan them again"
        )
    else:
        return None
    return _inconclusive(SAVED_STEPS, target, reason, cases)


def _named(cases: Sequence[str]) -> str:
    noun = "case" if len(cases) == 1 else "cases"
    return f"{noun} {listed([quote(case) for case in cases], 3)}"


def broken_in_baseline(samples: Sequence[CaseSample]) -> list[str]:
    """The labels of the cases in which the baseline's saved steps broke."""
    return [sample.case.label for sample in samples if sample.baseline and has_broken_steps(sample.baseline)]


def has_broken_steps(sample: CaseSample) -> bool:
    """Whether a goal's saved steps broke in one of the case's trials."""
    return any(trial.gap == BROKEN_STEPS for trial in sample.trials)


def _has_unusable_steps(sample: CaseSample) -> bool:
    return any(trial.gap == UNUSABLE_STEPS for trial in sample.trials)


def recordings_gate(target: str, replay: ReplayTrust | None) -> GateReport | None:
    """Inconclusive if the run replayed recordings that may no longer match the real tools."""
    if replay is None or replay.trusted:
        return None
    return _inconclusive(RECORDINGS, target, replay.reason)


def candidates_gate(target: str, missing: Sequence[str]) -> GateReport | None:
    """Inconclusive if the run left out candidates that must be decided before the suite can ship."""
    if not missing:
        return None
    reason = f"{counted(len(missing), 'candidate')} in the suite did not run: {listed(list(missing))}"
    return _inconclusive(CANDIDATES, target, reason)


def missing_baseline_gate(target: str, name: str) -> GateReport:
    """Inconclusive, for a suite whose baseline was not found and that has no gate of its own to say so."""
    return _inconclusive(BASELINE, target, f"there is no {name} to compare with")


def _inconclusive(name: str, target: str, reason: str, cases: Sequence[str] = ()) -> GateReport:
    return GateReport(name, name, target, GateStatus.INCONCLUSIVE, reason, cases=list(cases))
