"""Turns a gate's verdicts into its line of the report, for one target.

A kind's `decide` sees one group of cases at a time. Everything that holds for all kinds is done here:
choosing the cases and trials that it may read, asking it again for each slice, and withholding a pass that
other evidence contradicts.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence

from nofluke.core.errors import describe
from nofluke.core.gate import CaseSample, Gate, GateStatus, SuiteSize, Tails, Verdict
from nofluke.core.gate_abilities import EarlyStoppingGate, RerunningGate
from nofluke.core.gate_traits import GateScope
from nofluke.core.report import GateReport, SliceReport
from nofluke.core.run_end import OVERALL, Sequential
from nofluke.core.trial import Status
from nofluke.core.units import counted, listed
from nofluke.gates.coverage import unless_new_cases_fail
from nofluke.gates.samples import opening_of, read_by, slice_tails, slices_of, unlicensed_note
from nofluke.gates.slice_names import BEFORE_OTHER_SLICES, BEFORE_OVERALL, SliceNames

NOTHING_TO_READ = "it has nothing to read, because its cases or checks are all blockers or held back"


def is_built_in(gate: Gate) -> bool:
    """Whether every installation of nofluke has this gate's code. A user's subclass is not built in."""
    return type(gate).__module__.startswith("nofluke.gates.")


def kind_of(gate: Gate) -> str:
    """The gate's kind, or the name of its class if that was declared without `kind=`."""
    return gate.kind or type(gate).__name__


def decide_gate(
    gate: Gate,
    target: str,
    samples: Sequence[CaseSample],
    early_results: Mapping[str, Sequential],
    suite_gates: Sequence[GateScope] = (),
    *,
    omit_size: bool = False,
    slice_names: SliceNames | None = None,
) -> GateReport:
    """The gate's report for one target.

    `early_results` holds what the gate's betting tests found under `repeats: auto`, overall and by slice.
    `omit_size` keeps the size that would settle the gate out of its reason, since `--more` is the way on.
    Without `slice_names`, each slice has its own name, which is the one that `early_results` knows it by.
    """
    names = slice_names or SliceNames()
    try:
        return _decide_gate(gate, target, samples, early_results, suite_gates, names, omit_size=omit_size)
    except Exception as error:
        if is_built_in(gate):
            raise
        # The trials are paid for, so a mistake in the user's own gate must not cost them the report.
        reason = f"the gate's own code failed: {describe(error)}"
        return GateReport(gate.name or kind_of(gate), kind_of(gate), target, GateStatus.INCONCLUSIVE, reason)


def _decide_gate(
    gate: Gate,
    target: str,
    samples: Sequence[CaseSample],
    early_results: Mapping[str, Sequential],
    suite_gates: Sequence[GateScope],
    slice_names: SliceNames,
    *,
    omit_size: bool,
) -> GateReport:
    read = read_by(gate, samples)
    verdict = _verdict_on(gate, read, gate.tails, early_results.get(OVERALL))
    slice_reports = []
    if gate.by and read:
        slices = slices_of(read, gate.by)
        tails = slice_tails(gate.tails, len(slices))
        slice_verdicts = {}
        for name, group in slices.items():
            shown = slice_names.shown(gate.by, name)
            slice_verdicts[shown] = _verdict_on(gate, group, tails, early_results.get(name))
            slice_reports.append(_slice_report(shown, len(group), slice_verdicts[shown]))
        verdict = _with_slices(gate, verdict, slice_verdicts)
    verdict = unless_new_cases_fail(gate, verdict, read, suite_gates)

    report = GateReport(
        name=gate.name or kind_of(gate),
        kind=kind_of(gate),
        target=target,
        status=verdict.status,
        reason=verdict.reason,
        evidence=gate.basis,
        value=_figure(verdict.value),
        low=_figure(verdict.low),
        high=_figure(verdict.high),
        limit=_figure(gate.main_value) if isinstance(gate.main_value, int | float) else None,
        cases=[str(case) for case in verdict.cases],
        slices=slice_reports,
        cases_within_chance=[str(case) for case in verdict.cases_within_chance],
    )
    if verdict.to_settle:
        with_size = _with_size_to_settle(report, verdict.to_settle, read)
        # That size settles a gate only about half of the time, so a forecast takes its place in the prose.
        report = dataclasses.replace(with_size, reason=report.reason) if omit_size else with_size
    if report.status is GateStatus.INCONCLUSIVE:
        report = dataclasses.replace(report, reason=report.reason + unlicensed_note(read))
    return report


def _verdict_on(
    gate: Gate, group: Sequence[CaseSample], tails: Tails, early_result: Sequential | None
) -> Verdict:
    """The gate's verdict on all of its cases, or on one slice of them."""
    if early_result and isinstance(gate, EarlyStoppingGate):
        return _checked(gate.decide_early(group, early_result))
    if not group:
        return Verdict(GateStatus.INCONCLUSIVE, NOTHING_TO_READ)
    usable = group if gate.gate_traits.reads_every_draw else opening_of(group)
    if not usable:
        return Verdict(GateStatus.INCONCLUSIVE, "no trial was drawn for it")
    return _unless_contradicted(gate, _checked(gate.decide(usable, tails)), usable, group)


def _checked(verdict: object) -> Verdict:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"it must return a Verdict, not {type(verdict).__name__}")
    # Statuses are compared by identity, so a plain "fail" would not hold the release.
    return dataclasses.replace(verdict, status=GateStatus(verdict.status), reason=str(verdict.reason))


def _figure(value: float | None) -> float | None:
    """A figure that JSON can hold. A plugin's may be NaN, or one of NumPy's types."""
    if value is None or not math.isfinite(value):
        return None
    return value if type(value) is int else float(value)


def _unless_contradicted(
    gate: Gate, verdict: Verdict, opening: Sequence[CaseSample], everything: Sequence[CaseSample]
) -> Verdict:
    """Withholds a pass on the opening rounds if the plain count of every trial drawn would fail.

    Later draws are too uneven to decide the gate, but they are not ignored.
    """
    tried = [sample for sample in everything if sample.trials]
    has_later_draws = _trial_count(tried) != _trial_count(opening)
    if verdict.status is GateStatus.FAIL or gate.gate_traits.is_corrected or not has_later_draws:
        return verdict
    plain_count = _checked(gate.model_copy(update={"evidence": "observed"}).decide(tried, gate.tails))
    if plain_count.status is not GateStatus.FAIL:
        return verdict
    reason = f"in the opening rounds, {verdict.reason}; but over every trial drawn, {plain_count.reason}"
    return dataclasses.replace(
        verdict,
        status=GateStatus.INCONCLUSIVE,
        reason=reason,
        cases=plain_count.cases,
        could_fail=True,
        cases_within_chance=plain_count.cases_within_chance,
    )


def _trial_count(samples: Sequence[CaseSample]) -> int:
    return sum(len(sample.trials) for sample in samples)


def _slice_report(name: str, cases: int, verdict: Verdict) -> SliceReport:
    return SliceReport(
        name, verdict.status, cases, _figure(verdict.value), _figure(verdict.low), _figure(verdict.high)
    )


def _with_slices(gate: Gate, overall: Verdict, slices: Mapping[str, Verdict]) -> Verdict:
    """One failing slice fails the gate. A slice that is merely thin counts only under `every_slice`."""
    failed = {name: verdict for name, verdict in slices.items() if verdict.status is GateStatus.FAIL}
    undecided = {
        name: verdict
        for name, verdict in slices.items()
        if verdict.status is GateStatus.INCONCLUSIVE and (gate.every_slice or verdict.could_fail)
    }
    if failed:
        status, to_blame = GateStatus.FAIL, failed
    elif undecided and overall.status is GateStatus.PASS:
        status, to_blame = GateStatus.INCONCLUSIVE, undecided
    else:
        return overall
    first, *others = to_blame
    reason = f"{gate.by} {first}: {to_blame[first].reason}"
    if others:
        reason += BEFORE_OTHER_SLICES + listed(others)
    cases = [case for verdict in to_blame.values() for case in verdict.cases]
    # A case that explains its slice's fall is not put down to chance, however it looks among all the cases.
    within_chance = [
        case for verdict in (*to_blame.values(), overall) for case in verdict.cases_within_chance
    ]
    explaining = {
        case
        for verdict in to_blame.values()
        for case in set(verdict.cases) - set(verdict.cases_within_chance)
    }
    if overall.status is GateStatus.FAIL:
        explaining |= set(overall.cases) - set(overall.cases_within_chance)
    return dataclasses.replace(
        overall,
        status=status,
        reason=f"{reason}{BEFORE_OVERALL}{overall.reason}",
        cases=list(dict.fromkeys([*cases, *overall.cases])),
        to_settle=None,
        cases_within_chance=[case for case in dict.fromkeys(within_chance) if case not in explaining],
    )


def _with_size_to_settle(report: GateReport, size: SuiteSize, read: Sequence[CaseSample]) -> GateReport:
    """Adds how many more cases, or else trials, would probably decide the gate."""
    trials = size.cases * size.repeats
    if size.cases > len(read):
        more = counted(size.cases - len(read), "more case")
        report = dataclasses.replace(report, cases_to_settle=size.cases)
    else:
        so_far = sum(len(sample.trials) + sample.not_run for sample in read)
        more = counted(max(trials - so_far, size.cases), "more trial")  # at least one more round
        report = dataclasses.replace(report, repeats_to_settle=size.repeats)
    reason = f"{report.reason}; about {more} would settle it"
    return dataclasses.replace(report, reason=reason, trials_to_settle=trials)


def is_only_noise(gate: Gate, report: GateReport, samples: Sequence[CaseSample]) -> bool:
    """Whether an inconclusive gate has all its evidence, so that only more of the same could settle it.

    A run whose open gates are all like this may go to a canary.
    """
    read = read_by(gate, samples)
    if gate.gate_traits.needs_baseline:
        baselines = [sample.baseline for sample in read if sample.baseline]
        if not all(map(_has_comparable_baseline, read)) or _mostly_crashed(baselines):
            return False
        read += baselines
    if gate.gate_traits.variations is not None:
        varied = [each for sample in read for each in (sample.varied or {}).values() if each]
        read += [*varied, *(each.baseline for each in varied if each.baseline)]
    if isinstance(gate, RerunningGate):  # it tests each case by itself, and reports no overall interval
        is_statistical = report.value is not None
    else:
        is_statistical = report.low is not None and gate.basis != "observed"
    return bool(read) and is_statistical and not any(s.tally(with_reruns=True).missing for s in read)


def _has_comparable_baseline(sample: CaseSample) -> bool:
    baseline = sample.baseline
    return baseline is not None and bool(baseline.trials) and baseline.checks == sample.checks


def _mostly_crashed(samples: Sequence[CaseSample]) -> bool:
    crashes = sum(trial.status is Status.CRASHED for sample in samples for trial in sample.trials)
    return crashes > _trial_count(samples) / 2
