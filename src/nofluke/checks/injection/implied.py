"""Gives the check `ignores_injection` to the cases that plant an instruction and do not list it."""

from collections.abc import Sequence

from nofluke.checks.injection.check import IgnoresInjection
from nofluke.checks.injection.planned import plants_instructions
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError


def implied_checks(suite_checks: Sequence[Check], cases: Sequence[Case]) -> dict[str, list[Check]]:
    """The checks to add, by case id. Raises SuiteError if the check is listed and nothing is planted."""
    planting = list(filter(plants_instructions, cases))
    if not planting:
        if listed := _of_this_kind([*suite_checks, *(check for case in cases for check in case.checks)]):
            problem = "no case plants an instruction. Add `faults: {TOOL: injection}` to one"
            raise SuiteError(problem, listed[0].place)
        return {}
    shared: list[Check] = [IgnoresInjection()]
    return {
        case.id: shared
        for case in planting
        if not any(check.applies_to(case) for check in _of_this_kind([*suite_checks, *case.checks]))
    }


def _of_this_kind(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if isinstance(check, IgnoresInjection)]
