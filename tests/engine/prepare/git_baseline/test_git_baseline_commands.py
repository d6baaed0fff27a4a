"""To the other commands and to later runs, a git baseline is an ordinary baseline target."""

import shutil
import sys

import pytest

from tests.git_project import BROKEN_PROMPT, COMPARING, commit, git, prompted_branch, rates, start_branch

pytestmark = pytest.mark.slow

NO_LEAK = {**COMPARING, "checks": [{"equals": "good"}, {"not_contains": "leak", "blocker": True}]}


def test_a_stopped_run_resumes_from_a_new_checkout_of_the_same_commit_only(project):
    prompted_branch(project, budget={"calls": 10})
    stopped = project.run()
    project.suite(**COMPARING)
    base = git(project.folder, "rev-parse", "main")
    git(project.folder, "branch", "--force", "main", commit(project.folder))
    assert "(its merge base with main)" in project.run("--resume").err

    git(project.folder, "branch", "--force", "main", base)
    resumed = project.run("--resume")
    assert (resumed.code, resumed.report["run"]) == (0, stopped.report["run"])


def test_an_undecided_run_is_continued_on_both_sides(project):
    prompted_branch(project, repeats=1)
    undecided = project.run()
    continued = project.run("--more", "400")
    assert (undecided.code, continued.code) == (3, 0)
    assert continued.report["run"] == undecided.report["run"]
    assert continued.report["targets"]["merge-base"]["trials"] > 10


def test_plan_prices_the_commits_model_without_calling_it(project, server):
    prompted_branch(project, target=server.model(price={"input": 1, "output": 1}))
    planned = project.cli("plan")
    assert planned.code == 0, planned.err
    assert "calls  60" in planned.out
    assert "$" in planned.out
    assert not server.requests


def test_stored_runs_need_no_repository(project):
    base = prompted_branch(project)
    first = project.run().report["run"]
    project.write("prompt.txt", BROKEN_PROMPT)
    commit(project.folder)
    project.run()
    assert base[:7] in project.cli("history").out
    shutil.rmtree(project.folder / ".git")

    assert project.cli("compare", first, "latest").code == 1
    assert project.cli("baseline", first).code == 0
    rechecked = project.cli("recheck", "--json", "-")
    assert (rechecked.code, rates(rechecked)) == (1, (1, 0))
    assert base[:12] in str(rechecked.report["not_assessed"])


def test_noise_runs_both_sides(project):
    prompted_branch(project)
    measured = project.cli("noise", "--runs", "2")
    assert measured.code == 0, measured.err
    assert "merge-base" in measured.out


def test_a_judge_compares_with_the_commits_answers(project, server):
    prompted_branch(project, judge=server.model(), checks=[{"prefers": "baseline"}], gates=[], repeats=1)
    project.write("bot.py", "answer = lambda text: 'neue Antwort'")
    judged = project.run()
    assert server.requests, judged.err
    assert all("good" in request.prompt and "neue Antwort" in request.prompt for request in server.requests)


def test_a_cluster_is_refused(project):
    pytest.importorskip("distributed")
    prompted_branch(project)
    refused = project.run("--cluster", "local:1")
    assert refused.code == 2
    assert "Leave out --cluster" in refused.err


@pytest.mark.parametrize("target", [{"python": "bot.py:answer"}, {"command": [sys.executable, "bot.py"]}])
def test_a_blocker_that_the_branch_mends_does_not_hold_it(project, target):
    code = """
    import glob
    answer = lambda text: "".join(open(name).read() for name in glob.glob("*.txt")) or "leak"
    if __name__ == "__main__":
        print(answer(""))
    """
    project.suite(code, target=target, **{**NO_LEAK, "repeats": 1})
    start_branch(project)
    project.write("safety.txt", "good")
    for _ in range(2):
        mended = project.run()
        assert mended.gate("blockers")["status"] == "pass"
        assert "failed in 10" in mended.report["targets"]["merge-base"]["blockers"]


def test_a_blocker_that_the_same_code_fails_as_the_baseline_holds_the_branch(project, monkeypatch):
    # Luck is played by the variable, and by which side runs in a checkout.
    code = """
    import os
    answer = lambda text: os.environ["WORD"] if "NOFLUKE_CHECKOUT" in os.environ else "good"
    """
    project.suite(code, **NO_LEAK)
    start_branch(project)
    for word in ("leak", "good"):
        monkeypatch.setenv("WORD", word)
        held = project.run()
        assert held.code == 1
        assert "which is the same code" in held.gate("blockers")["reason"]
    assert project.cli("dismiss", "--by", "Ada", "--reason", "Known").code == 0
    assert project.run().code == 0


@pytest.mark.parametrize(("seconds", "is_mentioned"), [(0.02, False), (0.5, True)])
def test_a_difference_in_latency_that_the_run_itself_could_cause_is_left_out(project, seconds, is_mentioned):
    project.rows("answers.jsonl", [{"id": "a", "output": "good", "latency": 0.002}])
    prompted_branch(project, target={"recorded": "answers.jsonl"}, cases=None)
    project.rows("answers.jsonl", [{"id": "a", "output": "good", "latency": seconds}])
    run = project.run()
    assert run.comparison["median_latency"] == {"baseline": 0.002, "candidate": seconds}
    assert ("A typical trial: latency" in run.err) is is_mentioned
    assert ("the baseline has processes to itself" in run.err) is is_mentioned


@pytest.mark.parametrize("share", [[], ["index.txt"]])
def test_a_baseline_that_never_passes_for_lack_of_a_file_is_named(project, share):
    code = "import os\nanswer = lambda text: 'good' if os.path.exists('index.txt') else 'leer'"
    project.suite(code, **{**COMPARING, "baseline": {"git": "main", "share": share}, "repeats": 1})
    start_branch(project)
    project.write("index.txt", "built by a step of the job")
    assert ("! merge-base passed no trial" in project.run().err) is not bool(share)
