"""Warnings about a suite's gates: that there is none, that one cannot pass, or that none reads some check."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.gate_abilities import ForecastingGate, can_stop_early
from nofluke.core.run import TargetRecord
from nofluke.core.units import counted, listed
from nofluke.engine.prepare.planned_repeats import further_rounds_of, most_samples
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.early_stop import stops_early
from nofluke.gates.outcome import NOTHING_TO_READ
from nofluke.gates.rounds import takes_further_rounds, with_shared_chance
from nofluke.gates.samples import (
    checks_counted,
    checks_read,
    read_by,
    samples_of,
    samples_without_trials,
    slices_of,
)
from nofluke.gates.slice_names import SliceNames

_FEWEST_REPEATS_TO_SEE_FLAKINESS = 3


def gate_warnings(prepared: Prepared, candidates: Sequence[TargetRecord]) -> Iterator[str]:
    """The warnings, some of which may come once for each candidate."""
    has_blockers = any(case.blocking_checks for case in prepared.records)
    if not prepared.gates and not has_blockers and prepared.suite.drift != "gate":
        yield "There is no gate, so this suite cannot ship. Add one, such as `gates: [pass_rate: 90%]`."
    if any(target.live for target in candidates):
        yield from _too_few_opening_rounds(prepared)
    yield from (warning for _, warning in _gates_that_cannot_pass(prepared, candidates))
    yield from _checks_that_no_gate_reads(prepared)
    yield from _misses_that_no_gate_counts(prepared)


def size_warnings(prepared: Prepared, candidates: Sequence[TargetRecord]) -> list[str]:
    """Those of the warnings that no longer hold once `--more` has given the gates further trials."""
    live_candidates = [target for target in candidates if target.live]
    samples = samples_without_trials(prepared.records)
    return [
        warning
        for gate, warning in _gates_that_cannot_pass(prepared, live_candidates)
        if stops_early(gate, samples, can_compare=True)
    ]


def _gates_that_cannot_pass(
    prepared: Prepared, candidates: Sequence[TargetRecord]
) -> Iterator[tuple[Gate, str]]:
    for target in candidates:
        samples = samples_of(target, prepared.records, observations=())
        for gate in prepared.gates:
            largest_samples = read_by(gate, most_samples(gate, prepared, target, samples))
            at_last_look = with_shared_chance(gate, further_rounds_of(prepared) if target.live else [])
            if warning := _why_it_cannot_pass(at_last_look, largest_samples, prepared):
                yield gate, warning


def _too_few_opening_rounds(prepared: Prepared) -> Iterator[str]:
    suite = prepared.suite
    if suite.repeats != "auto" or suite.min_repeats >= _FEWEST_REPEATS_TO_SEE_FLAKINESS:
        return
    for gate in prepared.gates:
        if gate.gate_traits.reads_every_draw:
            yield (
                f"The gate {gate.name} may see a case only once under auto, and miss a flaky one. "
                "Raise min_repeats."
            )


def _why_it_cannot_pass(gate: Gate, samples: list[CaseSample], prepared: Prepared) -> str | None:
    """The warning for a gate that would not pass even if no trial failed, or None."""
    if not samples:
        return f"The gate {gate.name} cannot pass: {NOTHING_TO_READ}."
    if not isinstance(gate, ForecastingGate):
        return None
    advice = _advice_under_auto(gate) if prepared.suite.repeats == "auto" else ""
    if why := gate.out_of_reach(samples):
        return f"The gate {gate.name} cannot pass at this size: {why}.{advice}"
    if gate.every_slice and gate.by:
        for label, in_slice in slices_of(samples, gate.by).items():
            if why := gate.out_of_reach(in_slice):
                name = SliceNames(prepared.records).shown(gate.by, label)
                return f"The gate {gate.name} cannot pass for {gate.by} {name} at this size: {why}.{advice}"
    return None


def _advice_under_auto(gate: Gate) -> str:
    if gate.basis == "traffic":  # that takes more cases, and no number of repeats will do
        return ""
    option = "max_repeats" if can_stop_early(gate) or takes_further_rounds(gate) else "min_repeats"
    return f" Under auto, raise {option}."


def _checks_that_no_gate_reads(prepared: Prepared) -> Iterator[str]:
    cases_by_check: Counter[str] = Counter()
    for case in prepared.records:
        checks = prepared.cases[case.id].checks
        read = {name for gate in prepared.gates for name in checks_read(gate, case) or ()}
        read |= {part for name in read for part in checks[name].parts}  # through a composite
        for check in case.checks:
            is_blocker = check.blocker or case.blocker
            if check.gives_verdict and not is_blocker and check.name not in read:
                cases_by_check[check.name] += 1
    if cases_by_check:
        names = [f"{name} (on {counted(cases, 'case')})" for name, cases in cases_by_check.items()]
        yield f"No gate reads {listed(names)}, so a failure there cannot hold the release."


def _misses_that_no_gate_counts(prepared: Prepared) -> Iterator[str]:
    """Warns of cases on which a classifier could give no label, and every gate that reads them still pass."""
    cases = 0
    for case in prepared.records:
        if case.expected_labels:
            read = {name for gate in prepared.gates for name in checks_read(gate, case) or ()}
            counted_fully = {name for gate in prepared.gates for name in checks_counted(gate, case)}
            if read - counted_fully:
                cases += 1
    if cases:
        yield (
            f"On {counted(cases, 'case')}, an answer that is not a label counts against no gate. "
            "Add `min_f1` or `min_recall` without `label:`, or `pass_rate`."
        )
