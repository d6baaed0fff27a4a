"""Each case against its own history."""

from collections.abc import Mapping, Sequence

from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.report import DriftReport, GateReport
from nofluke.core.units import counted, listed
from nofluke.gates.pass_rate import RERUNS
from nofluke.stats.drift import FALSE_DISCOVERIES, SUSPECT, discoveries, fall_p_value

DRIFT = "drift"

History = Mapping[str, Sequence[int]]  # passes and trials, by case


def _p_value(sample: CaseSample, history: History, *, with_reruns: bool) -> float:
    passed, failed, _ = sample.tally(with_reruns=with_reruns)
    if not failed or sample.case.label not in history:
        return 1.0
    passes_before, trials_before = history[sample.case.label]
    return fall_p_value(passes_before, trials_before, passed, passed + failed)


def is_suspect(sample: CaseSample, history: History) -> bool:
    return _p_value(sample, history, with_reruns=False) <= SUSPECT


def drift_of(samples: Sequence[CaseSample], history: History) -> list[DriftReport]:
    """Every suspect, the confirmed ones first."""
    suspects = {sample.case.label: sample for sample in samples if is_suspect(sample, history)}
    p_values = {case: _p_value(sample, history, with_reruns=True) for case, sample in suspects.items()}
    confirmed = set(discoveries(p_values, len(samples)))
    reports = []
    for case in sorted(suspects, key=p_values.__getitem__):
        passed, failed, _ = suspects[case].tally(with_reruns=True)
        before, trials = history[case]
        reports.append(
            DriftReport(case, case in confirmed, before, trials, passed, passed + failed, p_values[case])
        )
    return reports


def drift_text(confirmed: Sequence[DriftReport]) -> str:
    falls = [
        f"{found.case} (from {found.passed_before} of {found.trials_before} to {found.passed} of "
        f"{found.trials})"
        for found in confirmed
    ]
    return f"drift confirmed on {listed(falls, 3)}"


def _could_be_caught(sample: CaseSample, history: History, cases: int) -> bool:
    """Whether failing every time from now on would be confirmed. A case that never passed cannot fall."""
    passes, trials = history.get(sample.case.label, (0, 0))
    if not passes:
        return trials > 0
    suspected = fall_p_value(passes, trials, 0, len(sample.trials)) <= SUSPECT
    return (
        suspected
        and fall_p_value(passes, trials, 0, len(sample.trials) + RERUNS) <= FALSE_DISCOVERIES / cases
    )


def cases_with_history(samples: Sequence[CaseSample], history: History) -> list[CaseSample]:
    """The cases that the drift gate reads."""
    return [sample for sample in samples if _could_be_caught(sample, history, len(samples))]


def drift_gate(
    target: str, samples: Sequence[CaseSample], history: History, found: Sequence[DriftReport]
) -> GateReport:
    if confirmed := [report for report in found if report.confirmed]:
        cases = [report.case for report in confirmed]
        return GateReport(DRIFT, DRIFT, target, GateStatus.FAIL, drift_text(confirmed), cases=cases)
    tested = cases_with_history(samples, history)
    if 2 * len(tested) <= len(samples):
        reason = (
            f"only {len(tested):,} of {counted(len(samples), 'case')} have enough history to show a fall; "
            "it grows with each live run of the same code and checks"
        )
    elif waiting := [
        sample.case.label for sample in tested if is_suspect(sample, history) and len(sample.reruns) < RERUNS
    ]:
        reason = f"{listed(waiting, 3)} looks worse than its history, and needs {RERUNS} reruns to tell"
    elif gaps := [sample.case.label for sample in tested if sample.tally(with_reruns=True).missing]:
        reason = f"evidence is missing on {listed(gaps, 3)}"
    else:
        reason = f"none of {counted(len(tested), 'case')} is shown to have fallen from its history"
        return GateReport(DRIFT, DRIFT, target, GateStatus.PASS, reason)
    return GateReport(DRIFT, DRIFT, target, GateStatus.INCONCLUSIVE, reason)
