"""`same_fields` on one output, applied as the runner applies it."""

import asyncio

from nofluke import Case, Reply
from nofluke.checks import SameFields
from nofluke.core.trial import Slot
from nofluke.readers.replies import trial_from
from nofluke.runner.check_calls import CheckCaller
from tests.checks.support import WORKSPACE


def prepared(expected, **options):
    check = SameFields("{{ expected }}", **options).filled_in(Case(input="q", expected=expected))
    check.prepare(WORKSPACE)
    return check


def compared(expected, output, **options):
    trial = trial_from(Reply(output), Slot("t", "c", 0))
    return asyncio.run(CheckCaller(5).apply(prepared(expected, **options), Case(input="q"), trial))


def mistakes(expected, output, **options):
    """The names of the mistaken fields, by kind. It is empty for a pass."""
    result = compared(expected, output, **options)
    if result.outcome == "pass":
        assert result.score == 1
        return {}
    assert result.outcome == "fail", result.reason
    assert 0 <= result.score < 1
    return {kind: list(names) for kind, names in result.detail._asdict().items() if names}
