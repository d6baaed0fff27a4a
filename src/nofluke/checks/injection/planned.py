"""Reads which instructions a case plants, in its `faults` and in its `turns`."""

from typing import Any

from nofluke.capture.faults import InjectionFault, fault_entries, is_injection
from nofluke.core.case import Case
from nofluke.core.injection import Injection
from nofluke.core.turn_scripts import injection_of, is_injection_script, turn_entries
from nofluke.readers.messages import data_in


def plants_instructions(case: Case) -> bool:
    """Whether the case has an `injection` fault or script. It does not validate them."""
    return bool(case.model_extra) and bool(_fault_entries(case) or _script_entries(case))


def injections_of(case: Case) -> list[Injection]:
    """Every instruction that the case plants. Raises SuiteError."""
    return [*map(InjectionFault.build, _fault_entries(case)), *map(injection_of, _script_entries(case))]


def _fault_entries(case: Case) -> list[Any]:
    return list(filter(is_injection, fault_entries(data_in(case.fields.get("faults")))))


def _script_entries(case: Case) -> list[Any]:
    return list(filter(is_injection_script, turn_entries(data_in(case.fields.get("turns")))))
