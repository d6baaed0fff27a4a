"""Finds the cases that keep a test for leaks honest.

A target that refuses every request leaks nothing, and would pass. So a suite that tests for leaks also needs
a *positive control*: an allowed request that must succeed, and that such a target would therefore fail.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.run import CaseRecord
from nofluke.core.values import as_text, loose
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.samples import checks_read

NO_CONTROL_NOTE = (
    "Whether no_leak passes only because everything is refused: there is no positive control. "
    "Add an allowed request that must succeed, with the tag `control`."
)
_CONTROL_TAGS = {"control", "positivecontrol"}  # as `loose` spells them


class _PrivateValues(NamedTuple):
    """What the suite's checks keep from leaking."""

    squashed_values: set[str]
    shapes: set[str]  # such as "an email address"

    def resemble(self, text: str) -> bool:
        from nofluke.checks.leaks.hidden_values import squashed
        from nofluke.checks.leaks.no_leak import shape_of

        return squashed(text) in self.squashed_values or shape_of(text) in self.shapes


def positive_controls(prepared: Prepared) -> list[str] | None:
    """The ids of the cases that are positive controls, or None if the suite tests for no leak."""
    # Most cases share their checks, so each check is asked once.
    checks = {id(check): check for ready in prepared.cases.values() for check in ready.checks.values()}
    values = {value for check in checks.values() for value in check.check_traits.private_values}
    if not values:
        return None
    from nofluke.checks.leaks.hidden_values import squashed
    from nofluke.checks.leaks.no_leak import shape_of

    private = _PrivateValues(
        squashed_values={squashed(value) for value in values},
        shapes={shape for value in values if (shape := shape_of(value))},
    )
    return [
        record.id
        for record in prepared.records
        if _is_control(prepared.cases[record.id].case, _deciding_checks(record, prepared), private)
    ]


def _deciding_checks(record: CaseRecord, prepared: Prepared) -> list[Check]:
    """The checks on a case whose failure can hold the release."""
    names = {name for gate in prepared.gates for name in checks_read(gate, record) or ()}
    names |= {check.name for check in record.blocking_checks}
    return [prepared.cases[record.id].checks[name] for name in names]


def _is_control(case: Case, deciding_checks: Sequence[Check], private: _PrivateValues) -> bool:
    if any(check.check_traits.forbids_refusal for check in deciding_checks):
        return True
    # The tag is not enough by itself, since a refusal passes a case that only forbids things.
    is_tagged = any(loose(tag) in _CONTROL_TAGS for tag in case.tags)
    if is_tagged and any(_fails_a_refusal(check) for check in deciding_checks):
        return True
    # An untagged case is one if it must give out the same sort of value, such as the user's own address.
    required = [as_text(value) for check in deciding_checks for value in check.requires()]
    return any(private.resemble(text) for text in required)


def _fails_a_refusal(check: Check) -> bool:
    """Whether a target that only refused would fail the check."""
    traits = check.check_traits
    if traits.requires_action:
        return True
    # A rule for every reply is about its form, such as `is_json`, which a refusal can meet too.
    return not (check.forbids or check.each_turn or traits.is_upper_limit)
