"""Makes a case of each `--input`, with those of the suite's checks that need nothing else."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.run import CaseRecord
from nofluke.core.units import listed
from nofluke.core.values import parse_json, same_json
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.axe_setups import ask_for_axe
from nofluke.engine.prepare.check_binder import BoundCheck, CheckBinder, judge_set_by, ready_case
from nofluke.engine.prepare.judge_licences import apply_licences
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.target_fit import confirm_target_fits_cases
from nofluke.engine.prepare.trial_setups import add_trial_setups
from nofluke.targets.browser.goals.ability import TakesGoals


class TypedCases(NamedTuple):
    prepared: Prepared  # with the new cases among its own
    ids: list[str]
    notes: list[str]


def with_typed_inputs(texts: Sequence[str], prepared: Prepared, workspace: Workspace) -> TypedCases:
    """Adds a case for each text. If one of the suite's cases has that input, that case serves."""
    ids, new_cases = [], []
    for text in texts:
        value = _as_input(text, prepared.every_case)
        case = _case_with_input(value, prepared)
        if case is None:
            case = Case(input=value)
            new_cases.append(case)
        ids.append(case.id)
    if not new_cases:
        return TypedCases(prepared, ids, notes=[])
    prepared, unusable_checks = _with_cases(new_cases, prepared, workspace)
    notes = [f"Left out for --input, since they need a case's other fields: {listed(unusable_checks)}."]
    return TypedCases(prepared, ids, notes if unusable_checks else [])


def _as_input(text: str, cases: Sequence[Case]) -> Any:
    """The text, or the JSON in it if the suite's own inputs are data."""
    inputs = [case.input for case in cases if case.input is not None]
    if inputs and not any(isinstance(value, str) for value in inputs):
        with contextlib.suppress(ValueError):
            return parse_json(text)
    return text


def _case_with_input(value: Any, prepared: Prepared) -> Case | None:
    same = [case for case in prepared.every_case if same_json(case.input, value)]
    if any(case.holdout for case in same):
        raise SuiteError("that input is held back, and only `nofluke run --holdout` runs it")
    return next((case for case in same if case.id in prepared.cases), None)


def _with_cases(
    cases: Sequence[Case], prepared: Prepared, workspace: Workspace
) -> tuple[Prepared, list[str]]:
    """The suite with these cases too, and the names of the checks that could not be applied to them."""
    suite = prepared.suite
    if not any(target.live for target in prepared.targets.values()):
        raise SuiteError("--input needs a target that can be called, and recorded answers cannot")
    binder = CheckBinder(suite.checks, judge_set_by(suite), workspace)
    ready, records, unusable = {}, [], []
    for case in cases:
        bound: dict[str, BoundCheck] = {}
        for check in suite.checks:
            if not check.applies_to(case):
                continue
            with_check = dict(bound)
            try:
                binder.add(with_check, check, case)
                bound = with_check
            except SuiteError:  # the check was sound on the suite's own cases, so this one lacks a field
                unusable.append(binder.name_of(check))
        ready[case.id] = ready_case(case, bound, case.visible())
        check_records = tuple(entry.record for entry in bound.values())
        records.append(CaseRecord(case.id, case.values(), blocker=False, checks=check_records))

    judges = apply_licences(ready, records, binder.declared_judges, workspace)
    add_trial_setups(ready, suite, workspace)
    for name, target in prepared.targets.items():
        if target.live:
            confirm_target_fits_cases(name, target, list(ready.values()))
    ask_for_axe(ready, prepared.executors)
    if any(isinstance(executor.target, TakesGoals) for executor in prepared.executors.values()):
        from nofluke.engine.prepare.page_setups import GoalSetup  # it imports the planner

        GoalSetup(ready, suite, workspace).add_targets(prepared.executors, replan=False, saves=False)
    with_cases = dataclasses.replace(
        prepared,
        cases={**prepared.cases, **ready},
        records=[*prepared.records, *records],
        judges=dataclasses.replace(prepared.judges, records={**judges.records, **prepared.judges.records}),
    )
    return with_cases, list(dict.fromkeys(unusable))
