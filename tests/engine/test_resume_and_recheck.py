import pytest

from tests.support import Answer, chat, scripted_cases


def test_report_redraws_exactly_without_the_suite(project):
    first = project.suite(
        cases=scripted_cases([0, 2, 5]), gates=[{"pass_rate": 0.9}, {"max_p95_latency": "9s"}]
    ).run()
    second = project.suite().run()
    (project.folder / "nofluke.yaml").unlink()
    again = project.cli("report", first.report["run"], "--json", "-")
    assert (again.code, again.report) == (first.code, first.report)
    assert project.cli("report", "--json", "-").report == second.report
    assert project.cli("report", "nope").code == 2


def test_show_prints_every_trial_in_full(project):
    run = project.suite("def answer(text):\n    return 'x' * 5000 + text", repeats=3).run()
    shown = project.cli("show", run.report["run"], "a")
    assert (shown.code, shown.out.count("x" * 5000 + "good")) == (0, 3)
    assert 'no case "b"' in project.cli("show", "b").err


def test_resume_retries_errors_and_never_failures(project, server):
    server.script = lambda request: {"c0:0": Answer("", 500), "c1:0": chat("bad")}.get(
        request.prompt, chat("good")
    )
    assert project.suite(target=server.model(), cases=scripted_cases([0] * 3)).run().counts == (5, 5, 5)
    server.script = lambda request: chat("good")
    server.requests.clear()
    assert project.run("--resume").counts == (10, 5, 0)
    assert [request.prompt for request in server.requests] == ["c0:0"] * 5
    assert "no unfinished run" in project.run("--resume").err


def test_resume_repeats_a_check_that_erred_without_calling_again(project, server, monkeypatch):
    project.write("mine.py", "import os\ndef check(case, trial):\n    return os.environ['UP'] == '1'")
    assert project.suite(target=server.model(), checks=[{"python": "mine.py:check"}]).run().counts == (
        0,
        0,
        5,
    )
    monkeypatch.setenv("UP", "1")
    assert (project.run("--resume").counts, len(server.requests)) == ((5, 0, 0), 5)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"code": "def answer(text): return 'good'"}, "targets"),
        ({"cases": [{"id": "a", "input": "other"}]}, "cases"),
        ({"checks": [{"contains": "good"}]}, "checks"),
        ({"gates": [{"pass_rate": 0.1}]}, "gates"),
        ({"repeats": 2}, "repeats"),
    ],
)
def test_resume_refuses_a_changed_suite(project, change, part):
    project.suite(budget={"calls": 2}).run()
    run = project.suite(**change).run("--resume")
    assert run.code == 2
    assert f"(its {part})" in run.err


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


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"gates": [{"pass_rate": "90%"}]}, "cannot pass at this size: it takes 36 repeats"),
        ({"gates": [{"pass_rate": "90%", "evidence": "traffic"}]}, "it takes 36 cases"),
        ({"model": "openai:gpt-4o"}, "gpt-4o may be an alias"),
        ({"params": {"seed": 1}}, "a fixed `seed`"),
        (
            {"checks": [{"equals": "good"}, "is_json"], "gates": [{"pass_rate": 1, "checks": "equals"}]},
            "No gate reads is_json",
        ),
        ({"cases": [{"input": "a", "not_contains": "x"}]}, "plain data and tests nothing"),
        ({"budget": {"cost": 1}}, "no price is known"),
        ({"checks": [{"max_latency": 500}]}, "without a unit is seconds"),
    ],
)
def test_a_weak_suite_is_warned_of_before_any_call(project, server, keys, warning):
    target = {**server.model(), **{key: keys[key] for key in ("model", "params") if key in keys}}
    run = project.suite(
        target=target, **{key: value for key, value in keys.items() if key not in target}
    ).run()
    assert warning in run.err.partition("Running")[0]
    assert any(warning in found for found in run.report["warnings"])


def test_identical_repeats_are_warned_of_and_a_sound_suite_is_not(project, server):
    project.suite(target=server.model("openai:gpt-4o-2024-08-06"), checks=[{"contains": "good"}])
    assert "identical" in project.run().report["warnings"][0]
    server.script = lambda request: chat(f"good {request.number}")
    assert project.run().report["warnings"] == []
