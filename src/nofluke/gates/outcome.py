"""A gate's outcome for one target, slices included."""

import dataclasses
from collections.abc import Mapping, Sequence

from nofluke.core.gate import CaseSample, Gate, GateScope, GateStatus, Tails, Verdict
from nofluke.core.report import GateReport, SliceReport
from nofluke.core.run import OVERALL, Sequential
from nofluke.core.trial import Status
from nofluke.core.units import counted, listed
from nofluke.gates.coverage import unless_new_cases_fail
from nofluke.gates.samples import opening_of, read_by, slices_of, unlicensed_note

NOTHING_TO_READ = "it has nothing to read, because its cases or checks are all blockers or held back"


def decide_gate(
    gate: Gate,
    target: str,
    samples: Sequence[CaseSample],
    early: Mapping[str, Sequential],
    gates: Sequence[GateScope] = (),
) -> GateReport:
    """`early` holds what `repeats: auto` found for it, overall and by slice. `gates` are all the suite's."""

    def decide(name: str, group: Sequence[CaseSample], tails: Tails) -> Verdict:
        if name in early:
            return gate.decide_early(group, early[name])
        even = group if gate.reads_every_draw else opening_of(group)
        if even:
            return _unless_contradicted(gate, gate.decide(even, tails), even, group)
        return Verdict(GateStatus.INCONCLUSIVE, "no trial was drawn for it" if group else NOTHING_TO_READ)

    read = read_by(gate, samples)
    verdict = decide(OVERALL, read, gate.tails)
    slices = []
    if gate.by and read:
        groups = slices_of(read, gate.by)
        tails = Tails(gate.tails.passing, gate.tails.failing / len(groups))
        verdicts = {name: decide(name, group, tails) for name, group in groups.items()}
        slices = [
            SliceReport(name, found.status, len(groups[name]), found.value, found.low, found.high)
            for name, found in verdicts.items()
        ]
        verdict = _with_slices(gate, verdict, verdicts)
    verdict = unless_new_cases_fail(gate, verdict, read, gates)
    reason, size, trials = verdict.reason, verdict.to_settle, None
    if size:
        trials = size.cases * size.repeats
        more_trials = max(trials - sum(len(sample.trials) + sample.not_run for sample in read), size.cases)
        more = (
            (size.cases - len(read), "more case") if size.cases > len(read) else (more_trials, "more trial")
        )
        reason += f"; about {counted(*more)} would settle it"
    return GateReport(
        name=gate.name or gate.kind,
        kind=gate.kind,
        target=target,
        status=verdict.status,
        reason=reason + unlicensed_note(read) * (verdict.status is GateStatus.INCONCLUSIVE),
        evidence=gate.basis,
        value=verdict.value,
        low=verdict.low,
        high=verdict.high,
        limit=gate.main_value,
        cases=verdict.cases,
        slices=slices,
        trials_to_settle=trials,
        cases_to_settle=size.cases if size and size.cases > len(read) else None,
        repeats_to_settle=size.repeats if size and size.cases <= len(read) else None,
    )


def is_only_noise(gate: Gate, found: GateReport, samples: Sequence[CaseSample]) -> bool:
    """Whether an undecided gate has all its evidence, so that only more of the same could settle it."""
    read = read_by(gate, samples)
    if gate.needs_baseline:
        if not all(s.baseline and s.baseline.trials and s.baseline.checks == s.checks for s in read):
            return False
        read += [sample.baseline for sample in read if sample.baseline]
        trials = [trial for sample in read[len(read) // 2 :] for trial in sample.trials]
        if 2 * sum(trial.status is Status.CRASHED for trial in trials) > len(trials):
            return False
    has_interval = gate.reruns_suspects or (found.low is not None and gate.basis != "observed")
    return bool(read) and has_interval and not any(sample.tally(with_reruns=True).missing for sample in read)


def _unless_contradicted(
    gate: Gate, verdict: Verdict, read: Sequence[CaseSample], everything: Sequence[CaseSample]
) -> Verdict:
    """Later draws are too uneven to decide a gate on the opening rounds, but they can stop its pass."""
    tried = [sample for sample in everything if sample.trials]
    if (
        verdict.status is GateStatus.FAIL
        or gate.is_corrected
        or sum(len(s.trials) for s in tried) == sum(len(s.trials) for s in read)
    ):
        return verdict
    counted_all = gate.model_copy(update={"evidence": "observed"}).decide(tried, gate.tails)
    if counted_all.status is not GateStatus.FAIL:
        return verdict
    reason = f"in the opening rounds, {verdict.reason}; but over every trial drawn, {counted_all.reason}"
    return dataclasses.replace(
        verdict, status=GateStatus.INCONCLUSIVE, reason=reason, cases=counted_all.cases, could_fail=True
    )


def _with_slices(gate: Gate, overall: Verdict, slices: dict[str, Verdict]) -> Verdict:
    failed = {name: found for name, found in slices.items() if found.status is GateStatus.FAIL}
    undecided = {
        name: found
        for name, found in slices.items()
        if found.status is GateStatus.INCONCLUSIVE and (gate.every_slice or found.could_fail)
    }
    if failed:
        status, named = GateStatus.FAIL, failed
    elif undecided and overall.status is GateStatus.PASS:
        status, named = GateStatus.INCONCLUSIVE, undecided
    else:
        return overall
    first, *others = named
    reason = f"{gate.by} {first}: {named[first].reason}"
    reason += f"; likewise {listed(others)}" if others else ""
    cases = [case for found in named.values() for case in found.cases]
    return dataclasses.replace(
        overall,
        status=status,
        reason=f"{reason}. Overall, {overall.reason}",
        cases=list(dict.fromkeys(cases + overall.cases)),
        to_settle=None,
    )
