"""Describes a choice as a run: every target an equal, no gates, and an id that marks it as a choice."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.matrix import names_in_groups
from nofluke.core.run import CHOICE_ID_PREFIX, Purpose, Run, TargetRecord
from nofluke.core.run_end import BlockerFailure
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.core.target import declared_price, traits_of
from nofluke.core.trial import Slot
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.gate_warnings import gate_warnings
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.relative_checks import relative_checks, without_checks
from nofluke.engine.prepare.run_record import describe_run
from nofluke.features.choose.evidence import Contest, rated_checks
from nofluke.features.choose.options import DEFAULT_MARGIN, By
from nofluke.features.choose.wording import points
from nofluke.stats.choice import narrowest_margin

DEFAULT_ROUNDS = 10


def describe_choice(suite: Suite, flags: RunFlags, workspace: Workspace) -> tuple[Run, Prepared]:
    """The choice that the suite would start, and the suite as it runs there. Raises SuiteError."""
    # A run adds the baseline to the targets that --target names. Here it is a target like any other.
    wanted = names_in_groups(flags.targets, suite.groups)
    names = [name for name in suite.named_targets() if name in wanted or not wanted]
    _confirm_several_targets(names, suite)
    whole = prepare(
        suite, workspace, flags, with_git_baseline=False, baseline_competes=suite.baseline in names
    )
    changes = {"baseline": None, "drift": "off", "repeats": _most_rounds(suite)}
    prepared = dataclasses.replace(
        whole,
        suite=whole.suite.model_copy(update=changes),
        targets={name: whole.targets[name] for name in names},
        gates=[],
    )
    comparing = relative_checks(prepared.records)
    prepared = without_checks(comparing, prepared)
    _confirm_there_is_a_pass_rate(prepared)

    run = _run_without_gates(prepared, flags, workspace)
    targets = [_with_plan(target, prepared, flags) for target in run.targets]
    run = dataclasses.replace(run, id=CHOICE_ID_PREFIX + run.id, purpose=Purpose.CHOICE, targets=targets)
    # The error rate is shared out by the number of rounds, so a resume must not change even a file's.
    fingerprints = {**run.fingerprints, "repeats": fingerprint([target.planned for target in targets])}
    not_assessed = list(run.not_assessed)
    if comparing:
        not_assessed.append(f"{listed(comparing)}, since a choice has no baseline to compare with.")
    warnings = [*run.warnings, *_warnings(run, prepared)]
    return dataclasses.replace(
        run, fingerprints=fingerprints, not_assessed=not_assessed, warnings=warnings
    ), prepared


def contest_of(run: Run, prepared: Prepared, earlier_failures: Sequence[BlockerFailure] = ()) -> Contest:
    """The terms of a described or stored choice."""
    recorded_attempts = [
        Slot(target.name, case, repeat, attempt)
        for target in run.targets
        for case, positions in traits_of(prepared.targets[target.name]).recorded.answers().items()
        for repeat, attempt in positions
        if attempt > 1 and repeat < target.planned.get(case, 0)
    ]
    margin, by = terms_of(run.flags)
    return Contest(run.targets, run.cases, margin, by, earlier_failures, recorded_attempts)


def terms_of(flags: RunFlags) -> tuple[float, By]:
    """The margin, and what the choice is by, with their defaults."""
    return flags.margin or DEFAULT_MARGIN, By(flags.by or By.COST)


def _most_rounds(suite: Suite) -> int:
    if suite.repeats == "auto":
        return suite.max_repeats
    return suite.repeats if "repeats" in suite.model_fields_set else DEFAULT_ROUNDS


def _confirm_several_targets(names: Sequence[str], suite: Suite) -> None:
    if len(names) > 1:
        return
    if len(suite.declared_names) > 1:
        raise SuiteError("a choice needs two targets or more. Give --target again, or leave it out")
    raise SuiteError(
        "a choice needs two targets or more, and this suite has one. Use `targets:` or `matrix:`",
        suite.place,
    )


def _confirm_there_is_a_pass_rate(prepared: Prepared) -> None:
    if rated_checks(prepared.records):
        return
    checks = [check for case in prepared.records for check in case.checks]
    if scores := sorted({check.name for check in checks if not check.gives_verdict}):
        fix = f"A score cannot fail without a limit, so give {listed(scores)} one, or add a check that can"
    elif checks:
        fix = "Blockers stay out of it, so add a case or a check that is not one"
    else:
        fix = "Add a check under `checks:`"
    raise SuiteError(
        f"a choice compares pass rates, and this suite has none. {fix}", prepared.suite.place_of("checks")
    )


def _run_without_gates(prepared: Prepared, flags: RunFlags, workspace: Workspace) -> Run:
    """The run, less the warnings that it cannot ship: for want of gates, or of calls for every round."""
    budget = prepared.suite.budget.model_copy(update={"calls": None})
    unlimited = dataclasses.replace(prepared, suite=prepared.suite.model_copy(update={"budget": budget}))
    run = describe_run(unlimited, flags, workspace)
    on_gates = set(gate_warnings(prepared, run.targets))
    return dataclasses.replace(run, warnings=[warning for warning in run.warnings if warning not in on_gates])


def _with_plan(target: TargetRecord, prepared: Prepared, flags: RunFlags) -> TargetRecord:
    """The target with the most trials that it may get. A case that only gives scores is not worth a call."""
    can_fail = {case.id for case in prepared.records if any(check.gives_verdict for check in case.checks)}
    planned = {case: repeats if case in can_fail else 0 for case, repeats in target.planned.items()}
    if not target.live:
        recorded = traits_of(prepared.targets[target.name]).recorded.answers()
        planned = {case: rows if case in recorded else 0 for case, rows in planned.items()}
        if flags.repeats is not None:  # as in a run, the suite's own `repeats` is not about recorded answers
            planned = {case: min(rows, int(prepared.suite.repeats)) for case, rows in planned.items()}
    return dataclasses.replace(target, planned=planned)


def _warnings(run: Run, prepared: Prepared) -> Iterator[str]:
    """What the user should hear before any call, on a choice that may well end undecided."""
    rated = rated_checks(run.cases)
    for target in run.targets:
        if absent := sum(target.planned[case] == 0 for case in rated):
            yield (
                f"{target.name} has no row for {absent:,} of {counted(len(rated), 'case')}. "
                "That is missing evidence, which helps no target to be chosen."
            )
        if target.unfinished:
            yield f"{target.name}: {target.unfinished}."

    margin, by = terms_of(run.flags)
    if by is By.COST:
        yield from _shared_price_warnings(run, prepared)
    rounds = max(1, *(target.planned[case] for target in run.targets for case in rated))
    if narrowest_margin(len(run.targets), len(rated), rounds) > margin:
        yield (
            f"With {counted(len(rated), 'case')} and {counted(rounds, 'round')}, even equal targets cannot "
            f"be shown to be within {points(margin)}. Add cases or trials, or widen --margin."
        )

    live_targets = [target for target in run.targets if target.live]
    first_round = sum(repeats > 0 for target in live_targets for repeats in target.planned.values())
    budget = prepared.suite.budget.calls
    if budget is not None and budget < first_round:
        yield f"The budget of {counted(budget, 'call')} ends before the first round, of {first_round:,}."


def _shared_price_warnings(run: Run, prepared: Prepared) -> Iterator[str]:
    """A `price` beside a matrix of models goes to them all, and the choice would then ignore their prices."""
    targets_by_price: dict[tuple[float, float], list[TargetRecord]] = defaultdict(list)
    for target in run.targets:
        price = declared_price(prepared.targets[target.name])
        if price is not None and "model" in target.parts:
            targets_by_price[price.input, price.output].append(target)
    for targets in targets_by_price.values():
        if len({target.parts["model"] for target in targets}) > 1:
            yield (
                f"{listed([target.name for target in targets])} have one `price`, but different models. "
                "If their prices differ, give each model an entry of its own under `targets:`."
            )
