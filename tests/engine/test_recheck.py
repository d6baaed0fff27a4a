import pytest


def test_recheck_applies_todays_checks_and_calls_nothing(project, server):
    cases = [{"id": "a", "input": "q", "expected": "wrong"}]
    keys = {"target": server.model(), "checks": [{"equals": "{{ expected }}"}]}
    first = project.suite(cases=cases, **keys).run()
    project.suite(cases=[{**cases[0], "expected": "good", "note": "fixed"}], **keys)
    again = project.cli("recheck", "--json", "-")
    assert (first.code, again.code, again.report["calls"], len(server.requests)) == (1, 0, 0, 5)
    assert again.report["recheck_of"] == first.report["run"]
    assert project.cli("report", first.report["run"]).code == 1


@pytest.mark.parametrize("second", [{"id": "b", "input": "edited"}, {"id": "new", "input": "good"}])
def test_recheck_cannot_ship_a_case_that_was_never_asked(project, second):
    first = {"id": "a", "input": "good"}
    project.suite(cases=[first, {"id": "b", "input": "good"}]).run()
    again = project.suite(cases=[first, second], gates=[{"pass_rate": 0.1}]).cli("recheck")
    assert again.code == 3
    assert f"added or edited since that run: {second['id']}" in again.out


def test_recheck_still_sees_a_secret_that_leaked(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "tok-1234567890")
    project.suite("import os\ndef answer(text):\n    return os.environ['SHOP_TOKEN']").run()
    project.suite(checks=[{"not_matches": r"tok-\d+"}])
    assert project.cli("recheck").code == 1
    monkeypatch.delenv("SHOP_TOKEN")
    assert project.cli("recheck").code == 3
