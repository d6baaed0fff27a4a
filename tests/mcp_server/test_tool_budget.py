import pytest

from nofluke.core.errors import SuiteError
from nofluke.mcp_server.run_job import RunJob
from nofluke.mcp_server.tools import Tools
from tests.support import WAITING, scripted_cases


def test_runs_share_the_servers_budget_and_a_wrong_suite_spends_none(project):
    project.suite()
    tools = Tools(calls=7, cost=None)
    with pytest.raises(SuiteError, match="profile"):
        tools.run(profile="missing")
    assert tools.run().endswith("2 calls left in this server's budget.")
    assert tools.run().startswith("INCONCLUSIVE")
    with pytest.raises(SuiteError, match="budget is spent"):
        tools.run()


def test_the_suites_own_budget_still_holds(project):
    project.suite(budget={"calls": 2})
    assert Tools(calls=7, cost=None).run().endswith("5 calls left in this server's budget.")


@pytest.mark.slow
def test_more_continues_the_run_and_spends_only_what_it_adds(project):
    project.suite(cases=scripted_cases([0] * 4), repeats=2, gates=[{"pass_rate": "90%"}])
    tools = Tools(calls=30, cost=None)
    assert tools.run().startswith("INCONCLUSIVE")
    assert tools.run(more=4).endswith("18 calls left in this server's budget.")
    assert tools.run(more=True).endswith("0 calls left in this server's budget.")
    assert project.cli("report", "--json", "-").report["calls"] == 30


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"more": 0}, "from 1 to"),
        ({"more": True}, "no undecided run"),
        ({"resume": True}, "no unfinished run"),
        ({"more": 5, "resume": True}, "choose one"),
    ],
)
def test_a_wrong_request_to_take_up_a_run_is_refused(project, arguments, problem):
    project.suite()
    with pytest.raises(SuiteError, match=problem):
        Tools(calls=7, cost=None).run(**arguments)


@pytest.mark.slow
def test_trials_that_wait_for_the_rate_limit_neither_start_nor_count_after_a_cancel(project):
    project.suite(WAITING, repeats=10, concurrency=10, requests_per_minute=30)

    class CancelledAfterOne(RunJob):
        def progress(self, done, expected):
            if done == 1:
                self.cancel()

    answer = Tools(calls=20, cost=None).run(job=CancelledAfterOne())
    started = len((project.folder / "calls").read_text().split())
    assert started == project.cli("report", "--json", "-").report["calls"] < 10
    assert answer.endswith(f"{20 - started} calls left in this server's budget.")


def test_a_job_that_is_cancelled_in_the_queue_stores_no_run(project):
    project.suite()
    job = RunJob()
    job.cancel()
    assert Tools(calls=7, cost=None).run(job=job).endswith("7 calls left in this server's budget.")
    assert not (project.folder / ".nofluke").exists()
