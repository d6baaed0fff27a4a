import pytest

from nofluke.core.errors import SuiteError
from nofluke.mcp_server.tools import Tools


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
