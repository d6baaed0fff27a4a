"""Drift: a case that passes less often than it did in earlier runs of the same code and checks.

It is found in two steps. A case whose planned trials look worse than its history, by a lenient test, is a
*suspect* and is run again many times. It is *confirmed* only if all of today's trials are worse by a strict
test, which allows for the number of cases that could have looked bad by chance.
"""

from collections.abc import Sequence

from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.report import GateReport
from nofluke.core.target_report import DriftReport
from nofluke.core.units import counted, listed
from nofluke.gates.each_case import RERUNS
from nofluke.gates.implied import DRIFT
from nofluke.stats.drift import FALSE_DISCOVERIES, SUSPECT, discoveries, fall_p_value


def is_suspect(sample: CaseSample, history: CaseHistory) -> bool:
    """Whether the case's planned trials look enough worse than its history to earn reruns."""
    return _p_value(sample, history, with_reruns=False) <= SUSPECT


def _p_value(sample: CaseSample, history: CaseHistory, *, with_reruns: bool) -> float:
    tally = sample.tally(with_reruns=with_reruns)
    if not tally.failed or sample.case.label not in history:
        return 1.0
    passes_before, trials_before = history[sample.case.label]
    return fall_p_value(passes_before, trials_before, tally.passed, tally.passed + tally.failed)


def drift_of(samples: Sequence[CaseSample], history: CaseHistory) -> list[DriftReport]:
    """A report on every suspect, the confirmed ones first."""
    suspects = {sample.case.label: sample for sample in samples if is_suspect(sample, history)}
    p_values = {case: _p_value(sample, history, with_reruns=True) for case, sample in suspects.items()}
    confirmed = set(discoveries(p_values, tests=len(samples)))
    reports = []
    for case in sorted(suspects, key=p_values.__getitem__):
        tally = suspects[case].tally(with_reruns=True)
        passes_before, trials_before = history[case]
        reports.append(
            DriftReport(
                case=case,
                confirmed=case in confirmed,
                passed_before=passes_before,
                trials_before=trials_before,
                passed=tally.passed,
                trials=tally.passed + tally.failed,
                p_value=p_values[case],
            )
        )
    return reports


def drift_text(confirmed: Sequence[DriftReport]) -> str:
    """The confirmed cases in a phrase, with their counts before and now."""
    falls = [
        f"{fall.case} (from {fall.passed_before} of {fall.trials_before} to {fall.passed} of {fall.trials})"
        for fall in confirmed
    ]
    return f"drift confirmed on {listed(falls, 3)}"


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
    if doubt := _why_inconclusive(tested, len(samples), history):
        return GateReport(DRIFT, DRIFT, target, GateStatus.INCONCLUSIVE, doubt)
    reason = f"none of {counted(len(tested), 'case')} is shown to have fallen from its history"
    return GateReport(DRIFT, DRIFT, target, GateStatus.PASS, reason)


def _why_inconclusive(tested: Sequence[CaseSample], cases: int, history: CaseHistory) -> str | None:
    """Why finding no drift would not show that there is none, or None if it would."""
    if len(tested) <= cases / 2:
        return (
            f"only {len(tested):,} of {counted(cases, 'case')} have enough history to show a fall; "
            "it grows with each live run of the same code and checks"
        )
    awaiting_reruns = [
        sample.case.label for sample in tested if is_suspect(sample, history) and len(sample.reruns) < RERUNS
    ]
    if awaiting_reruns:
        return f"{listed(awaiting_reruns, 3)} looks worse than its history, and needs {RERUNS} reruns to tell"
    if incomplete := [sample.case.label for sample in tested if sample.tally(with_reruns=True).missing]:
        return f"evidence is missing on {listed(incomplete, 3)}"
    return None
