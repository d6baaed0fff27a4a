from pathlib import Path

import pytest

from nofluke.core.run import Purpose
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.request import RunRequest


def stored(name=None):
    with stored_run(name, None, None) as (_, run):
        return run


def test_a_request_stores_its_paths_but_no_password():
    request = RunRequest(Path("suite.yaml"), "postgresql://me:made-up@db.example.test/runs", RunFlags(seed=3))
    assert request.flags_to_store() == RunFlags(
        seed=3, suite="suite.yaml", store="postgresql://me@db.example.test/runs"
    )
    assert RunRequest(Suite(target=str.upper)).flags_to_store() == RunFlags()


def test_a_stopped_run_resumes_with_its_flags(project):
    cases = [{"id": "a", "input": "good"}, {"id": "b", "input": "good", "holdout": True}]
    project.suite(cases=cases, budget={"calls": 1}).run("--repeats", 2, "--holdout", "--seed", 0)
    assert project.suite(cases=cases).run("--resume").counts == (4, 0, 0)
    assert stored().flags == RunFlags(repeats="2", holdout=True, seed=0)


def test_another_seed_cannot_resume_a_run(project):
    project.suite(budget={"calls": 1}).run("--seed", 1)
    assert "(its seed)" in project.run("--resume", "--seed", 0).err


@pytest.mark.parametrize(
    ("command", "purpose"), [(["recheck"], Purpose.RECHECK), (["noise", "--runs", 2], Purpose.NOISE)]
)
def test_each_run_is_stored_with_its_purpose(project, command, purpose):
    first = project.suite(repeats=1).run().report["run"]
    project.cli(*command)
    with stored_run(first, None, None) as (store, run):
        others = {store.run(run_id).purpose for run_id in store.run_ids() if run_id != first}
    assert (run.purpose, others) == (Purpose.DECISION, {purpose})
