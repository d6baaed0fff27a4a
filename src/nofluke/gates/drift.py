"""Drift: a case that passes less often than it did in earlier runs of the same code and checks.

It is found in two steps. A case whose planned trials look worse than its history, by a lenient test, is a
*suspect* and is run again many times. It is *confirmed* only if all of today's trials are worse by a strict
test, which allows for the number of cases that could have looked bad by chance.

Reruns cost calls, so a suspect gets them only where they can confirm it. A history of under `FULL_HISTORY`
trials can confirm only a large fall, so there a suspect is rerun only if today's fall is that large.
"""

from collections.abc import Sequence

from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.report import GateReport
from nofluke.core.run import Run
from nofluke.core.target_report import DriftReport
from nofluke.core.units import counted, listed, passes_text
from nofluke.gates.each_case import RERUNS
from nofluke.gates.implied import DRIFT
from nofluke.gates.samples import opening_of
from nofluke.stats.drift import FALSE_DISCOVERIES, SUSPECT, discoveries, fall_p_value

FULL_HISTORY = 50  # trials of one case


def samples_for_drift(run: Run, samples: Sequence[CaseSample]) -> Sequence[CaseSample]:
    """The trials that drift reads. With fixed repeats, those that `run --more` added are left out.

    Each further look would be another chance for a healthy case to become a suspect.
    """
    return samples if run.auto else opening_of(samples)


def has_short_history(label: str, history: CaseHistory) -> bool:
    """Whether the case has too little history for any but a large fall to be confirmed."""
    _passes, trials = history.get(label, (0, 0))
    return trials < FULL_HISTORY


def is_suspect(sample: CaseSample, history: CaseHistory) -> bool:
    """Whether the case's planned trials look worse than its history, by the lenient test."""
    return _p_value(sample, history, with_reruns=False) <= SUSPECT


def _p_value(sample: CaseSample, history: CaseHistory, *, with_reruns: bool) -> float:
    tally = sample.tally(with_reruns=with_reruns)
    if not tally.failed or sample.case.label not in history:
        return 1.0
    passes_before, trials_before = history[sample.case.label]
    return fall_p_value(passes_before, trials_before, tally.passed, tally.passed + tally.failed)


def worth_rerunning(
    samples: Sequence[CaseSample], history: CaseHistory, *, is_gated: bool
) -> list[CaseSample]:
    """The suspects that reruns could confirm, the strongest first."""
    suspects = {
        sample.case.label: sample
        for sample in samples
        if is_suspect(sample, history) and _has_enough_history(sample, history, len(samples))
    }
    p_values = {}
    for case, sample in suspects.items():
        tally = sample.tally()
        trials = tally.passed + tally.failed
        # A gate cannot pass while a suspect lacks its reruns, so it takes any chance of confirming one.
        if has_short_history(case, history) and not is_gated:
            reruns_passed = RERUNS * tally.passed // trials  # the case goes on as it did today
        else:
            reruns_passed = 0
        passes_before, trials_before = history[case]
        p_values[case] = fall_p_value(
            passes_before, trials_before, tally.passed + reruns_passed, trials + RERUNS
        )
    return [suspects[case] for case in discoveries(p_values, tests=len(samples))]


def drift_of(samples: Sequence[CaseSample], history: CaseHistory) -> list[DriftReport]:
    """A report on every suspect, the confirmed ones first."""
    suspects = {sample.case.label: sample for sample in samples if is_suspect(sample, history)}
    p_values = {case: _p_value(sample, history, with_reruns=True) for case, sample in suspects.items()}
    confirmed = set(discoveries(p_values, tests=len(samples)))
    reports = []
    for case in sorted(suspects, key=p_values.__getitem__):
        own, tally = suspects[case].tally(), suspects[case].tally(with_reruns=True)
        trials = tally.passed + tally.failed
        passes_before, trials_before = history[case]
        reports.append(
            DriftReport(
                case=case,
                confirmed=case in confirmed,
                passed_before=passes_before,
                trials_before=trials_before,
                passed=tally.passed,
                trials=trials,
                p_value=p_values[case],
                reruns=trials - (own.passed + own.failed),
                reruns_passed=tally.passed - own.passed,
            )
        )
    return reports


def drift_text(confirmed: Sequence[DriftReport]) -> str:
    """The confirmed cases in a phrase, with their counts before and now."""
    return f"drift confirmed on {listed([_fall_text(fall) for fall in confirmed], 3)}"


def _fall_text(fall: DriftReport) -> str:
    own_passed, own_trials = fall.passed - fall.reruns_passed, fall.trials - fall.reruns
    today = passes_text(own_passed, own_trials, fall.reruns_passed, fall.reruns)
    return f"{fall.case} (from {fall.passed_before} of {fall.trials_before} to {today})"


def cases_with_history(samples: Sequence[CaseSample], history: CaseHistory) -> list[CaseSample]:
    """The cases that the drift gate reads: those with enough history for a fall to be confirmed."""
    return [sample for sample in samples if _has_enough_history(sample, history, len(samples))]


def _has_enough_history(sample: CaseSample, history: CaseHistory, cases: int) -> bool:
    """Whether it would be confirmed if the case, and no other, failed every trial of this run."""
    passes_before, trials_before = history.get(sample.case.label, (0, 0))
    if not passes_before:  # a case that never passed cannot fall, so any history is enough
        return trials_before > 0
    trials = len(sample.trials)
    if fall_p_value(passes_before, trials_before, 0, trials) > SUSPECT:
        return False
    return fall_p_value(passes_before, trials_before, 0, trials + RERUNS) <= FALSE_DISCOVERIES / cases


def drift_gate(
    target: str, samples: Sequence[CaseSample], history: CaseHistory, suspects: Sequence[DriftReport]
) -> GateReport:
    """The implied gate of a suite with `drift: gate`. `suspects` is what `drift_of` returned."""
    if confirmed := [suspect for suspect in suspects if suspect.confirmed]:
        cases = [suspect.case for suspect in confirmed]
        return GateReport(DRIFT, DRIFT, target, GateStatus.FAIL, drift_text(confirmed), cases=cases)
    tested = cases_with_history(samples, history)
    if doubt := _why_inconclusive(samples, tested, history):
        return GateReport(DRIFT, DRIFT, target, GateStatus.INCONCLUSIVE, doubt)
    reason = f"none of {counted(len(tested), 'case')} is shown to have fallen from its history"
    return GateReport(DRIFT, DRIFT, target, GateStatus.PASS, reason)


def _why_inconclusive(
    samples: Sequence[CaseSample], tested: Sequence[CaseSample], history: CaseHistory
) -> str | None:
    """Why finding no drift would not show that there is none, or None if it would."""
    cases = len(samples)
    if len(tested) <= cases / 2:
        return (
            f"only {len(tested):,} of {counted(cases, 'case')} have enough history to show a fall; "
            "it grows with each live run of the same code and checks"
        )
    not_rerun = [
        sample.case.label for sample in samples if is_suspect(sample, history) and len(sample.reruns) < RERUNS
    ]
    testable = {sample.case.label for sample in worth_rerunning(samples, history, is_gated=True)}
    if awaiting_reruns := [case for case in not_rerun if case in testable]:
        return f"{listed(awaiting_reruns, 3)} looks worse than its history, and needs {RERUNS} reruns to tell"
    if not_rerun:
        return f"{listed(not_rerun, 3)} looks worse than its history, and needs more earlier runs to tell"
    if incomplete := [sample.case.label for sample in tested if sample.tally(with_reruns=True).missing]:
        return f"evidence is missing on {listed(incomplete, 3)}"
    return None
