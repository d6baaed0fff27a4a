"""Warnings that a suite is weaker than it looks."""

import dataclasses
from collections.abc import Iterator, Sequence

from nofluke.checks.judges.base import Judged
from nofluke.core.check import Check
from nofluke.core.gate import CaseSample, Gate
from nofluke.core.run import TargetRecord
from nofluke.core.target import traits_of
from nofluke.core.templates import names_in
from nofluke.core.trial import Evidence, Status
from nofluke.core.units import counted, listed, seconds
from nofluke.engine.prepare.giveaways import forgetful_targets
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.measures import stops_early
from nofluke.gates.outcome import NOTHING_TO_READ
from nofluke.gates.samples import checks_read, read_by, samples_of, slices_of

_USUAL_FIELDS = {"state", "route", "documents", "retrieved"}  # kinds whose names ordinary data has too


def warnings_before(prepared: Prepared, targets: Sequence[TargetRecord]) -> list[str]:
    found = [
        *prepared.judges.warnings,
        *_unreachable_gates(prepared, targets),
        *_unread(prepared),
        *_checks_as_data(prepared),
        *forgetful_targets(prepared),
        *_limits(prepared, targets),
    ]
    for name, target in prepared.targets.items():
        found += [f"{name}: {warning}" for warning in traits_of(target).warnings]
    return list(dict.fromkeys(found))


def _unreachable_gates(prepared: Prepared, targets: Sequence[TargetRecord]) -> Iterator[str]:
    if (
        not prepared.gates
        and prepared.suite.drift != "gate"
        and not any(case.blocking_checks for case in prepared.records)
    ):
        yield "There is no gate, so this suite cannot ship. Add one, such as `gates: [pass_rate: 90%]`."
    suite = prepared.suite
    if suite.repeats == "auto" and suite.min_repeats < 3 and any(target.live for target in targets):
        for gate in (gate for gate in prepared.gates if gate.reads_every_draw):
            yield (
                f"The gate {gate.name} may see a case only once under auto, and miss a flaky one. "
                "Raise min_repeats."
            )
    for target in targets:
        samples = samples_of(target, prepared.records, ())
        for gate in prepared.gates:
            groups = {"": read_by(gate, most_samples(gate, prepared, target, samples))}
            if gate.every_slice and gate.by:
                groups.update(
                    {
                        f" for {gate.by} {name}": group
                        for name, group in slices_of(groups[""], gate.by).items()
                    }
                )
            for where, group in groups.items():
                if not group:
                    yield f"The gate {gate.name} cannot pass: {NOTHING_TO_READ}."
                elif why := gate.out_of_reach(group):
                    yield (
                        f"The gate {gate.name} cannot pass{where} at this size: {why}.{_knob(gate, prepared)}"
                    )
                    break


def _knob(gate: Gate, prepared: Prepared) -> str:
    if prepared.suite.repeats != "auto" or gate.basis == "traffic":
        return ""
    return f" Under auto, raise {'max' if gate.can_stop_early else 'min'}_repeats."


def most_samples(
    gate: Gate, prepared: Prepared, target: TargetRecord, samples: list[CaseSample]
) -> list[CaseSample]:
    """The cases, with as many trials planned as the gate could get."""
    suite = prepared.suite
    if suite.repeats != "auto" or not target.live or not stops_early(gate, samples, live_baseline=True):
        return samples
    return [dataclasses.replace(sample, planned=suite.max_repeats) for sample in samples]


def _unread(prepared: Prepared) -> Iterator[str]:
    unread: dict[str, int] = {}
    for case in prepared.records:
        read = {name for gate in prepared.gates for name in checks_read(gate, case) or ()}
        read |= {part for name in read for part in prepared.cases[case.id].checks[name].parts}
        for check in case.checks:
            if check.gives_verdict and check.name not in read and not (check.blocker or case.blocker):
                unread[check.name] = unread.get(check.name, 0) + 1
    if unread:
        names = [f"{name} (on {counted(cases, 'case')})" for name, cases in unread.items()]
        yield f"No gate reads {listed(names)}, so a failure there cannot hold the release."


def _checks_as_data(prepared: Prepared) -> Iterator[str]:
    cases = [ready.case for ready in prepared.cases.values()]
    if suspicious := {name for case in cases for name in case.fields} & (
        Check.kinds().keys() - _USUAL_FIELDS
    ):
        written = [*prepared.suite.checks, *(check for case in cases for check in case.checks)]
        for name in sorted(suspicious - names_in([check.given() for check in written])):
            yield (
                f'The case field "{name}" is plain data and tests nothing. '
                "A case's checks go under its `checks:`."
            )


def _limits(prepared: Prepared, targets: Sequence[TargetRecord]) -> Iterator[str]:
    suite = prepared.suite
    checks = {name: check for ready in prepared.cases.values() for name, check in ready.checks.items()}
    latency_limits = [(check.kind, check.check_traits.latency_limit) for check in checks.values()]
    for gate in prepared.gates:
        is_most_seconds = gate.display.unit == "seconds" and gate.display.limit_is == "maximum"
        if is_most_seconds and isinstance(gate.main_value, int | float):
            latency_limits.append((gate.kind, gate.main_value))
    has_live_target = any(target.live for target in targets)
    for kind, limit in latency_limits:
        if has_live_target and limit is not None and limit >= suite.timeout:
            yield (
                f"{kind} is {seconds(limit)}, "
                f"but calls time out at {seconds(suite.timeout)}. "
                "Raise `timeout` or lower the limit; a number without a unit is seconds."
            )
    calls = sum(
        sum(target.planned.values()) for target in targets if target.live and target.name in prepared.targets
    )
    if suite.budget.calls is not None and suite.budget.calls < calls:
        yield (
            f"The budget of {counted(suite.budget.calls, 'call')}, as the run began, "
            f"ends before the {calls:,} planned, "
            "so it cannot ship without more."
        )
    needs_cost = (
        suite.budget.cost is not None
        or any(Evidence.COST in check.needs for check in checks.values())
        or any(Evidence.COST in gate.needs for gate in prepared.gates)
    )
    judges = (model for check in checks.values() if isinstance(check, Judged) for model in check.voters)
    for model in judges if suite.budget.cost is not None else ():
        if not model.is_priced:
            yield (
                f"No price is known for the judge {model.name}, so the budget misses it. Set `price:` on it."
            )
    for name, target in prepared.targets.items():
        if needs_cost and traits_of(target).reports_cost is False:
            yield (
                f"{name}: no price is known for this model, so limits on cost cannot work. "
                "Set `price:` on it."
            )


def warnings_after(target: TargetRecord, samples: Sequence[CaseSample]) -> Iterator[str]:
    answers = [[trial for trial in sample.trials if trial.status is Status.ANSWERED] for sample in samples]
    repeated = [sample.trials for sample in samples if len(sample.trials) > 1]
    identical = all(len({trial.output_hash for trial in trials}) == 1 for trials in repeated)
    if target.live and 2 * len(repeated) > len(samples) and identical and any(answers):
        yield (
            f"{target.name}: all repeats of each case are identical. If a fixed seed or a cache does that "
            "here but not in production, the intervals are too narrow."
        )
    if cut_off := sum(trial.cut_off for trials in answers for trial in trials):
        yield f"{target.name}: {counted(cut_off, 'answer was', 'answers were')} cut off at the token limit."
    if blank := sum(trial.is_blank for trials in answers for trial in trials):
        yield (
            f"{target.name}: {counted(blank, 'answer was', 'answers were')} empty or null, "
            "which a negative check passes."
        )
