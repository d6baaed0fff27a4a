"""The lines under "Not assessed" that come from a run's trials: what it was meant to test, and did not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.derived_reports import VariationReport
from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.report import GateReport
from nofluke.core.returned_data import UNREAD_OBJECT
from nofluke.core.target_report import TargetReport
from nofluke.core.units import counted, listed

_MOST_CASES_NAMED = 3
_MOST_SLICES_NAMED = 20


def gap_notes(target: str, samples: Sequence[CaseSample]) -> Iterator[str]:
    """A line for each distinct gap that a target's trials reported (see `Trial.gap`)."""
    trials_by_gap: dict[str, Counter[str]] = defaultdict(Counter)  # each counted by case
    for sample in samples:
        for trial in sample.trials:
            if trial.gap and not trial.gap.endswith(UNREAD_OBJECT):  # that one is among the warnings
                # A gap's own words could give away what a held-back case asks.
                gap = "a trial was incomplete" if sample.case.holdout else trial.gap
                trials_by_gap[gap][sample.case.label] += 1
    for gap, by_case in trials_by_gap.items():
        cases = listed(list(by_case), _MOST_CASES_NAMED)
        yield f"{target}: in {counted(by_case.total(), 'trial')} of {cases}, {gap}."


def missing_evidence_notes(targets: Mapping[str, TargetReport]) -> Iterator[str]:
    """A line for each target with trials that gave no evidence, with one of the causes."""
    for name, target in targets.items():
        if not target.errors:
            continue
        # In a case that also had failures, the example shows a failure and not the error.
        examples = [case.example for case in target.cases if case.errors and case.example and not case.failed]
        ending = f", such as: {examples[0].reason}" if examples else "."
        yield f"{name}: no evidence from {counted(target.errors, 'trial')}{ending}"


def variation_notes(target: str, variations: Mapping[str, VariationReport]) -> Iterator[str]:
    """A line for each reason why some of a target's variations could not be tested."""
    untested: dict[str, list[str]] = defaultdict(list)
    for name, report in variations.items():
        if report.sensitive is None:
            untested[report.note].append(name)
    for note, names in untested.items():
        yield f"{target}: whether it is sensitive to {listed(names, len(names))}. {note}".rstrip()


def thin_slice_notes(gates: Sequence[GateReport]) -> Iterator[str]:
    """A line for each gate with slices that it could not decide."""
    for gate in gates:
        undecided = [part.name for part in gate.slices if part.status is GateStatus.INCONCLUSIVE]
        if undecided:
            yield (
                f"{gate.target}: {gate.name} has too little evidence to judge these slices: "
                f"{listed(undecided, _MOST_SLICES_NAMED)}."
            )
