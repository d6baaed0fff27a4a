import pytest

from tests.support import Answer, chat, scripted_cases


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
