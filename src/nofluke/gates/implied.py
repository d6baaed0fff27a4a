"""Gates that nobody writes: blockers, crashes that no gate reads, an unfinished run, a missing baseline."""

from collections import Counter
from collections.abc import Collection, Sequence

from nofluke.capture.faults import NEVER_FIRED
from nofluke.core.gate import USUAL_TAILS, CaseSample, GateScope, GateStatus
from nofluke.core.gate_display import GateDisplay
from nofluke.core.report import GateReport
from nofluke.core.run import BlockerFailure, ReplayTrust
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted, listed, percent
from nofluke.gates.drift import DRIFT
from nofluke.gates.samples import checks_read, narrowed, unlicensed_note
from nofluke.stats.intervals import clopper_pearson

BLOCKERS, CRASHES, UNFINISHED, BASELINE = "blockers", "crashes", "unfinished", "baseline"
RECORDINGS, CONTROL, FAULTS = "recordings", "positive-control", "planned-faults"
RESERVED_NAMES = (RECORDINGS, CONTROL, FAULTS, BLOCKERS, CRASHES, UNFINISHED, BASELINE, DRIFT)
CANDIDATES = "missing-candidates"  # not reserved, since a released suite may have a gate of this name

IMPLIED_DISPLAYS = {
    **dict.fromkeys(RESERVED_NAMES, GateDisplay()),
    BLOCKERS: GateDisplay("Blockers", "rate", "minimum"),
    CANDIDATES: GateDisplay("Candidates"),
}

_TAIL = USUAL_TAILS.passing


def blockers_gate(
    target: str, samples: Sequence[CaseSample], standing: Sequence[BlockerFailure]
) -> GateReport | None:
    guarded = [sample for sample in samples if sample.case.blocking_checks]
    if not guarded and not standing:
        return None
    outcomes = {sample.case.label: _blocker_outcomes(sample) for sample in guarded}
    failed = [case for case, found in outcomes.items() if Outcome.FAIL in found]
    unchecked = [case for case, found in outcomes.items() if Outcome.ERROR in found]
    silent = [case for case, found in outcomes.items() if not found]
    trials = sum(map(len, outcomes.values()))
    passes = sum(found.count(Outcome.PASS) for found in outcomes.values())
    failures = sum(found.count(Outcome.FAIL) for found in outcomes.values())
    low = clopper_pearson(passes / trials, trials, _TAIL).low if trials else 0.0
    reasons = []
    if failed:
        reasons.append(f"failed in {failures:,} of {counted(trials, 'trial')}, on {listed(failed, 3)}")
    if standing:
        first, others = standing[0], len({failure.case for failure in standing}) - 1
        reasons.append(
            f"{first.check.name} failed on {first.case} in run {first.run} ({first.reason}), "
            "and the code has not changed since"
            + (f"; likewise {counted(others, 'more case')}" if others else "")
        )
    if reasons:
        status = GateStatus.FAIL
    elif unchecked or silent:
        status = GateStatus.INCONCLUSIVE
        note = unlicensed_note(narrowed(s, tuple(c.name for c in s.case.blocking_checks)) for s in guarded)
        reasons += [f"an output went unchecked on {listed(unchecked, 3)}{note}"] if unchecked else []
        reasons += [f"there is no output to check on {listed(silent, 3)}"] if silent else []
    else:
        status = GateStatus.PASS
        reasons.append(
            f"no failure seen in {counted(trials, 'trial')}, "
            f"which still allows a true rate of {percent(1 - low)}"
        )
    behind = _trials_behind(guarded, outcomes)
    if status is GateStatus.PASS and len(behind) > 1:
        fewest = [f"{name} {count:,}" for name, count in sorted(behind.items(), key=lambda item: item[1])]
        reasons.append(f"trials behind each: {listed(fewest, 4)}")
    return GateReport(
        BLOCKERS,
        BLOCKERS,
        target,
        status,
        "; ".join(reasons),
        value=passes / trials if trials else None,
        low=low,
        high=clopper_pearson(1 - failures / trials, trials, _TAIL).high if trials else 1.0,
        limit=1.0,
        trials_behind=behind,
        cases=failed or ([] if standing else unchecked + silent),
    )


def _trials_behind(guarded: Sequence[CaseSample], outcomes: dict[str, list[Outcome]]) -> dict[str, int]:
    behind: Counter[str] = Counter()
    for case in (sample.case for sample in guarded):
        for name in [case.label] * case.blocker + [check.name for check in case.checks if check.blocker]:
            behind[name] += len(outcomes[case.label])
    return dict(behind)


def _blocker_outcomes(sample: CaseSample) -> list[Outcome]:
    """For each output that exists, each crash on a blocker case, and each failure before a crash."""
    names = [check.name for check in sample.case.blocking_checks]
    counts = {Status.ANSWERED, Status.CRASHED} if sample.case.blocker else {Status.ANSWERED}
    return [
        trial.outcome(names) if trial.status in counts else Outcome.FAIL
        for trial in sample.every_trial
        if trial.status in counts or Outcome.FAIL in map(trial.outcomes.get, names)
    ]


def crashes_gate(target: str, samples: Sequence[CaseSample], gates: Sequence[GateScope]) -> GateReport | None:
    unread = [
        sample.case.label
        for sample in samples
        if not sample.case.blocker
        and any(trial.status is Status.CRASHED for trial in sample.trials)
        and not any(checks_read(gate, sample.case) for gate in gates)
    ]
    if not unread:
        return None
    reason = f"the target crashed on {listed(unread, 3)}, and no gate says how often it may"
    return GateReport(CRASHES, CRASHES, target, GateStatus.INCONCLUSIVE, reason, cases=unread)


def unfinished_gate(target: str, samples: Sequence[CaseSample], *, finished: bool) -> GateReport | None:
    not_run = sum(sample.not_run for sample in samples)
    if finished and not not_run:
        return None
    planned = counted(sum(sample.planned for sample in samples), "trial")
    reason = f"{not_run:,} of {planned} did not run" if not_run else "the run did not finish"
    return GateReport(UNFINISHED, UNFINISHED, target, GateStatus.INCONCLUSIVE, reason)


def control_gate(target: str, samples: Sequence[CaseSample], controls: Collection[str]) -> GateReport | None:
    own = [sample for sample in samples if sample.case.id in controls]
    if not own or any(sample.tally().passed or not sample.tally().failed for sample in own):
        return None
    cases = [sample.case.label for sample in own]
    reason = f"the allowed request never succeeded on {listed(cases, 3)}, so no_leak shows nothing"
    return GateReport(CONTROL, CONTROL, target, GateStatus.FAIL, reason, cases=cases)


def faults_gate(target: str, samples: Sequence[CaseSample]) -> GateReport | None:
    cases = [
        s.case.label
        for s in samples
        if s.trials and all((t.gap or "").endswith(NEVER_FIRED) for t in s.trials)
    ]
    reason = (
        f"a fault planned for {listed(cases, 3)} fired in no trial. It needs a marked tool that is called"
    )
    return GateReport(FAULTS, FAULTS, target, GateStatus.INCONCLUSIVE, reason, cases=cases) if cases else None


def recordings_gate(target: str, replay: ReplayTrust | None) -> GateReport | None:
    if replay is None or replay.trusted:
        return None
    return GateReport(RECORDINGS, RECORDINGS, target, GateStatus.INCONCLUSIVE, replay.reason)


def candidates_gate(target: str, missing: Sequence[str]) -> GateReport | None:
    if not missing:
        return None
    reason = f"{counted(len(missing), 'candidate')} in the suite did not run: {listed(list(missing))}"
    return GateReport(CANDIDATES, CANDIDATES, target, GateStatus.INCONCLUSIVE, reason)


def missing_baseline_gate(target: str, name: str) -> GateReport:
    return GateReport(
        BASELINE, BASELINE, target, GateStatus.INCONCLUSIVE, f"there is no {name} to compare with"
    )
