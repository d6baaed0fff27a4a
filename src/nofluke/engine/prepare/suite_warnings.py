"""Warnings, before any call, that a suite is weaker than it looks. None of them stops a run."""

from collections.abc import Iterator, Sequence

from nofluke.core.check import Check
from nofluke.core.kinds import kinds_of
from nofluke.core.run import TargetRecord
from nofluke.core.target import traits_of
from nofluke.core.templates import names_in
from nofluke.core.units import counted, seconds
from nofluke.engine.prepare.cost_limits import unknown_price_warnings
from nofluke.engine.prepare.gate_warnings import gate_warnings
from nofluke.engine.prepare.label_spellings import spelling_warnings
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.unsent_files import unsent_file_warnings
from nofluke.gates.labels.answers import label_checks

# Ordinary data has fields with these names, though each is also the name of a check.
_ORDINARY_FIELD_NAMES = {"state", "route", "documents", "retrieved", "label", "accessible", "criteria"}


def suite_warnings(prepared: Prepared, candidates: Sequence[TargetRecord]) -> list[str]:
    """The warnings about the suite's judges, gates, cases, limits and targets, each of them once."""
    checks_by_name = {
        name: check for ready in prepared.cases.values() for name, check in ready.checks.items()
    }
    checks = list(checks_by_name.values())
    warnings = [
        *prepared.judges.warnings,
        *gate_warnings(prepared, candidates),
        *_checks_written_as_fields(prepared),
        *_label_spellings(prepared),
        *_targets_without_memory(prepared),
        *unsent_file_warnings(prepared),
        *_latency_limits_over_timeout(prepared, checks, candidates),
        *_too_few_calls_in_budget(prepared, candidates),
        *unknown_price_warnings(prepared),
    ]
    for name, target in prepared.targets.items():
        warnings += [f"{name}: {warning}" for warning in traits_of(target).warnings]
    return list(dict.fromkeys(warnings))


def _label_spellings(prepared: Prepared) -> Iterator[str]:
    in_view = [prepared.cases[case.id] for case in prepared.records if not case.holdout]
    for check in label_checks(prepared.records):
        yield from spelling_warnings(check, in_view)


def _checks_written_as_fields(prepared: Prepared) -> Iterator[str]:
    """A case may have any field, so `contains:` outside its `checks:` is no error, and tests nothing."""
    cases = [ready.case for ready in prepared.cases.values()]
    fields = {name for case in cases for name in case.fields}
    suspects = (fields & kinds_of(Check).keys()) - _ORDINARY_FIELD_NAMES
    if not suspects:
        return
    declared_checks = [*prepared.suite.checks, *(check for case in cases for check in case.checks)]
    used_in_templates = names_in([check.given() for check in declared_checks])
    for name in sorted(suspects - used_in_templates):
        yield (
            f'The case field "{name}" is plain data and tests nothing. '
            "A case's checks go under its `checks:`."
        )


def _targets_without_memory(prepared: Prepared) -> Iterator[str]:
    if not any(ready.trial_setup.most_turns > 1 for ready in prepared.cases.values()):
        return
    for name, target in prepared.targets.items():
        if not traits_of(target).remembers:
            yield (
                f"{name} is told neither the session nor the history, so each turn stands alone. "
                "Take `context`, or send {{ session }} or {{ messages }}."
            )


def _latency_limits_over_timeout(
    prepared: Prepared, checks: Sequence[Check], candidates: Sequence[TargetRecord]
) -> Iterator[str]:
    """Such a limit can never be broken. It is usually `500` where `500ms` was meant."""
    if not any(target.live for target in candidates):
        return
    limits = [(check.kind, check.check_traits.latency_limit) for check in checks]
    for gate in prepared.gates:
        display = gate.gate_traits.display
        limits_time = display.unit == "seconds" and display.limit_is == "maximum"
        if limits_time and isinstance(gate.main_value, int | float):
            limits.append((gate.kind, gate.main_value))
    timeout = prepared.suite.timeout
    for kind, limit in limits:
        if limit is not None and limit >= timeout:
            yield (
                f"{kind} is {seconds(limit)}, but calls time out at {seconds(timeout)}. "
                "Raise `timeout` or lower the limit; a number without a unit is seconds."
            )


def _too_few_calls_in_budget(prepared: Prepared, candidates: Sequence[TargetRecord]) -> Iterator[str]:
    budget = prepared.suite.budget.calls
    # A recheck describes live targets that it does not load, and will not call.
    called = [target for target in candidates if target.live and target.name in prepared.targets]
    planned_calls = sum(sum(target.planned.values()) for target in called)
    if budget is not None and budget < planned_calls:
        yield (
            f"The budget of {counted(budget, 'call')}, as the run began, ends before the "
            f"{planned_calls:,} planned, so it cannot ship without more."
        )
