import asyncio
from pathlib import Path

import pytest

from nofluke import Suite
from nofluke.core.run_flags import RunFlags
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.run_record import describe_run

CASES = [{"id": "a", "input": "q"}, {"id": "b", "input": "q", "blocker": True}]
GATES = [{"pass_rate": "80%"}]


def described(**keys):
    async def describe():
        workspace = Workspace(Path())
        suite = Suite(target=lambda question: question, checks=[{"equals": "q"}], **keys)
        async with workspace.cleanup:
            return describe_run(prepare(suite, workspace, RunFlags()), RunFlags(), workspace)

    return asyncio.run(describe())


@pytest.mark.parametrize(
    ("keys", "planned"),
    [
        ({"repeats": 3, "gates": GATES}, {"a": 3, "b": 3}),
        ({"repeats": "auto", "min_repeats": 2, "gates": GATES}, {"a": 2, "b": 10}),
        ({"repeats": "auto", "min_repeats": 0, "gates": GATES}, {"a": 0, "b": 10}),
        ({"repeats": "auto", "min_repeats": 0, "gates": [{"each_case": "50%"}]}, {"a": 1, "b": 10}),
    ],
)
def test_the_trials_that_are_planned(project, keys, planned):
    assert described(cases=CASES, **keys).targets[0].planned == planned


def test_an_opening_round_that_was_added_keeps_the_fingerprint_of_stored_runs(project):
    run = described(cases=CASES[:1], repeats="auto", min_repeats=0)
    assert run.fingerprints["repeats"] == "0ab0ef6ec4c6544a20"
