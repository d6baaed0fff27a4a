"""Decides which checks each case of a suite gets, and refuses a suite in which something could not fail.

`check_binder.py` does the work for one check on one case.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from nofluke.checks.injection.implied import implied_checks
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.files import map_files
from nofluke.core.places import place_of, suggest
from nofluke.core.run import CaseRecord
from nofluke.core.suite import Suite
from nofluke.core.values import Fields
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.check_binder import (
    BoundCheck,
    CheckBinder,
    DeclaredJudge,
    judge_set_by,
    ready_case,
)
from nofluke.engine.prepare.label_spellings import LabelNames
from nofluke.runner.ready_case import ReadyCase

if TYPE_CHECKING:
    from nofluke.checks.composite import Composite


class BoundCases(NamedTuple):
    """A suite's cases with their checks."""

    ready: dict[str, ReadyCase]  # by id, for the runner
    records: list[CaseRecord]  # for the store
    judges: list[DeclaredJudge]
    binder: CheckBinder


def bind_checks(suite: Suite, cases: Sequence[Case], workspace: Workspace) -> BoundCases:
    """Gives each case the suite's checks that apply to it, then its own, then the composite scores."""
    declared_checks = [*suite.checks, *(check for case in cases for check in case.checks)]
    implied = implied_checks(suite.checks, cases)
    all_checks = [*declared_checks, *(check for checks in implied.values() for check in checks)]
    if not all_checks:
        raise SuiteError(
            "there are no checks, so nothing could fail. Add some under `checks:`", suite.place_of("checks")
        )
    composites = _composites_of(suite)
    binder = CheckBinder(
        all_checks,
        judge_set_by(suite),
        workspace,
        held_back=[check for case in cases if case.holdout for check in case.checks],
        composites=composites,
        gated_scores=_gated_scores(suite, declared_checks),
    )

    ready, records = {}, []
    used: set[int] = set()  # the ids of the checks that some case got
    label_names = LabelNames(workspace.secrets.hide)
    for case in cases:
        bound: dict[str, BoundCheck] = {}
        for check in (*suite.checks, *case.checks, *implied.get(case.id, ())):
            if check.applies_to(case):
                used.add(id(check))
                binder.add(bound, check, case)
        for composite in composites:
            # Every check of a blocker case blocks, and no average may cancel one.
            if not case.blocker and composite.applies_to(case) and bound.keys() >= set(composite.parts):
                used.add(id(composite))
                binder.add_composite(bound, composite)
        ready[case.id] = ready_case(case, bound, case.visible())
        records.append(_case_record(case, bound, label_names))

    # A misspelt `when` comes first, since it would explain the other two errors.
    for check in (*all_checks, *composites):
        _confirm_conditions_match(check, cases)
    for check in (*all_checks, *composites):
        if id(check) not in used:
            problem = "no case but a blocker has all its parts" if check.parts else "`when` matches no case"
            raise SuiteError(f"{problem}, so this would never run. Check its spelling", check.place)
    for case, record in zip(cases, records, strict=True):
        _confirm_case_can_fail(case, record)
    return BoundCases(ready, records, binder.declared_judges, binder)


def _case_record(case: Case, bound: Mapping[str, BoundCheck], label_names: LabelNames) -> CaseRecord:
    expected_labels = {
        name: label_names.named(name, label)
        for name, entry in bound.items()
        if (label := entry.expected_label)
    }
    return CaseRecord(
        case.id,
        Fields(map_files(case.values(), str)),
        case.blocker,
        checks=tuple(entry.record for entry in bound.values()),
        holdout=case.holdout,
        expected_labels=expected_labels,
        expected_fields={
            name: entry.expected_fields for name, entry in bound.items() if entry.expected_fields is not None
        },
        files=case.files,
    )


def _gated_scores(suite: Suite, all_checks: Sequence[Check]) -> set[str]:
    """The words by which the gates name the scores that they read."""
    words = {gate.gate_traits.score_name for gate in suite.gates if gate.gate_traits.score_name}
    # A gate need not name the score of a suite with only one check.
    if len(all_checks) == 1 and any(gate.gate_traits.needs_score for gate in suite.gates):
        words.add(all_checks[0].name or all_checks[0].kind)
    return words


def _confirm_conditions_match(check: Check, cases: Sequence[Case]) -> None:
    """Raises SuiteError if the check's `when` names a value that no case has."""
    for field, wanted in (check.when or {}).items():
        known = dict.fromkeys(label for case in cases for label in case.labels(field))
        for label in wanted:
            if label not in known:
                raise SuiteError(
                    f'`when` matches no case with {field} "{label}". {suggest(label, known)}', check.place
                )


def _confirm_case_can_fail(case: Case, record: CaseRecord) -> None:
    if not record.checks:
        applies = "no check"
    elif case.blocker and not record.blocking_checks:
        applies = "only a score with no limit"
    else:
        return
    raise SuiteError(
        f'{applies} applies to the case "{case.id}", so it could not fail. Add a check', case.place
    )


def _composites_of(suite: Suite) -> "list[Composite]":
    if not suite.scores:
        return []
    from nofluke.checks.composite import Composite

    return [
        Composite.declared(name, entry, place_of(suite.scores, name) or suite.place_of("scores"))
        for name, entry in suite.scores.items()
    ]
