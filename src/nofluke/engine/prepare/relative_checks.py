"""Takes out the checks that compare with the baseline's answer, for a job that has no baseline."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.run import CaseRecord
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.runner.ready_case import ReadyCase


def relative_checks(cases: Sequence[CaseRecord]) -> list[str]:
    """The names of the checks on these cases that compare with the baseline's answer."""
    return sorted({check.name for case in cases for check in case.checks if check.relative})


def without_checks(check_names: Sequence[str], prepared: Prepared) -> Prepared:
    """The suite without these checks on any of its cases."""
    return dataclasses.replace(
        prepared,
        cases={case_id: _ready_without(check_names, ready) for case_id, ready in prepared.cases.items()},
        records=[_record_without(check_names, record) for record in prepared.records],
    )


def _record_without(check_names: Sequence[str], record: CaseRecord) -> CaseRecord:
    checks = tuple(check for check in record.checks if check.name not in check_names)
    return dataclasses.replace(record, checks=checks)


def _ready_without(check_names: Sequence[str], ready: ReadyCase) -> ReadyCase:
    return dataclasses.replace(
        ready,
        checks={name: check for name, check in ready.checks.items() if name not in check_names},
        judges={name: judge for name, judge in ready.judges.items() if name not in check_names},
        judge_records=tuple(record for record in ready.judge_records if record.name not in check_names),
    )
