"""The workflows and the Action, step by step in real repositories, on simulated services."""

import shutil

import pytest

from nofluke.store.location import Location
from nofluke.store.store import Store
from tests.ci.conftest import SERVICES
from tests.ci.simulated import BOT
from tests.ci.simulated_github import CacheEntry
from tests.git_project import git

pytestmark = pytest.mark.slow

# With no failure, four cases leave it undecided after two repeats, and more calls can decide it.
UNDECIDED = {"repeats": 2, "gates": [{"pass_rate": "95%"}]}
BLOCKER = {"checks": [{"equals": "good", "blocker": True}], "gates": None}
SMALL_SUITE = """
target: bot.py:answer
cases: [input: a]
checks: [equals: good]
repeats: auto
gates: [pass_rate: 10%]
"""


def set_undecided(service, choice):
    service.inputs = {"undecided": choice}
    service.project_variables = {"NOFLUKE_UNDECIDED": choice}


def stored_ids(service):
    """Those of the runs in the last job's store."""
    (file,) = service.machine.rglob("store.db")
    with Store(Location.of(str(file))) as store:
        return sorted(store.run_ids())


def test_a_rerun_adds_evidence_to_an_undecided_run_and_then_repeats_its_decision(host, service_name):
    service = host(service_name, **UNDECIDED)
    service.commit("änderung")
    first = service.request("änderung")
    assert (first.passed, first.report["decision"], first.calls) == (False, "inconclusive", 8), first.log
    jobs = [first]
    service.by_maintainer = True
    while jobs[-1].report["decision"] == "inconclusive" and len(jobs) < 6:
        jobs.append(service.rerun())
        assert (jobs[-1].report["run"], jobs[-1].calls > 0) == (first.report["run"], True), jobs[-1].log
    assert (jobs[-1].passed, jobs[-1].report["calls"]) == (True, sum(job.calls for job in jobs))
    again = service.rerun()
    assert (again.passed, again.calls, again.report) == (True, 0, jobs[-1].report)


def test_neither_a_rerun_nor_an_empty_commit_buys_a_pass(host, service_name):
    service = host(service_name)
    service.commit("change")
    service.start_failing()
    held = service.request("change")
    service.stop_failing()
    set_undecided(service, "warn")
    rerun = service.rerun()
    service.commit()
    for job in (rerun, service.request("change")):
        assert (job.passed, job.outputs["exit-code"], job.calls, job.report) == (False, "1", 0, held.report)
    service.project.write("prompt.txt", "A real fix")
    service.commit()
    assert service.request("change").passed


@pytest.mark.parametrize(
    ("keys", "decision"),
    [
        (UNDECIDED, "inconclusive"),
        ({**UNDECIDED, "canary": {"candidate": "new", "control": "old", "limit": "3%"}}, "canary"),
    ],
)
def test_warn_lets_an_undecided_run_pass_and_the_report_still_says_so(host, service_name, keys, decision):
    service = host(service_name, **keys)
    service.skipped_commands.add("nofluke prune")  # there is no later job to keep history for
    set_undecided(service, "warn")
    job = service.on_main("push")
    assert (job.passed, job.warned, job.report["decision"]) == (True, True, decision), job.log
    if service_name == "github":
        assert job.outputs["exit-code"] == {"inconclusive": "3", "canary": "4"}[decision]


@pytest.mark.parametrize(
    ("choice", "keys", "code"),
    [
        ("warn", {"budget": {"calls": 3}}, "3"),
        ("warn", {"checks": ["no_such_check"]}, "2"),
        ("Warn; true", {}, "2"),
    ],
)
def test_warn_lets_nothing_else_pass(host, service_name, choice, keys, code):
    service = host(service_name, **keys)
    service.skipped_commands.remove("nofluke publish")  # here it has no report to read
    set_undecided(service, choice)
    job = service.on_main("push")
    assert (job.passed, job.outputs["exit-code"], job.calls) == (False, code, 3 if code == "3" else 0), (
        job.log
    )


def test_a_scheduled_job_looks_afresh_and_its_rerun_does_not(host, service_name):
    service = host(service_name)
    first, second, rerun = service.on_main("schedule"), service.on_main("schedule"), service.rerun()
    assert (first.calls, second.calls, rerun.calls) == (20, 20, 0)
    assert first.report["run"] != second.report["run"] == rerun.report["run"]


def test_a_blocker_that_fails_on_main_reaches_a_pull_request_that_was_open_before(host, service_name):
    service = host(service_name, **BLOCKER)
    service.project.write("README.md", "A change")
    service.commit("change")
    shipped = service.request("change")
    service.start_failing()
    nightly = service.on_main("schedule")
    service.stop_failing()
    later = service.request("change")
    assert (shipped.passed, nightly.passed, later.passed) == (True, False, False), later.log
    assert nightly.report["run"] in later.report["gates"][0]["reason"]
    assert stored_ids(service) == sorted(job.report["run"] for job in (shipped, nightly, later))
    last = service.on_main("schedule")
    assert stored_ids(service) == sorted(job.report["run"] for job in (nightly, last))


def test_a_run_that_main_continued_reaches_a_pull_request_whole_and_once(host, service_name):
    service = host(service_name, **UNDECIDED)
    service.project.write("README.md", "A change")
    service.commit("change")
    service.on_main("schedule")
    nightly = service.last_event
    own = service.request("change")
    service.last_event = nightly
    continued = service.rerun()
    service.request("change")
    assert continued.calls > 0
    assert stored_ids(service) == sorted(job.report["run"] for job in (continued, own))
    (store,) = service.machine.rglob("store.db")
    imported = service.project.cli("report", continued.report["run"], "--store", store, "--json", "-")
    assert imported.report == continued.report


def test_a_run_that_both_sides_continued_does_not_shut_out_mains_later_runs(host, service_name):
    service = host(service_name, **UNDECIDED)
    service.commit("same-files")
    shared = service.on_main("schedule")
    nightly = service.last_event
    assert service.request("same-files").report["run"] == shared.report["run"]
    service.last_event = nightly
    service.start_failing()
    service.rerun()
    later = service.on_main("schedule")
    job = service.request("same-files")
    assert ("went on differently" in job.log, later.report["run"] in stored_ids(service)) == (True, True)


def test_a_cancelled_job_saves_its_trials_and_the_rerun_finishes_them(host):
    service = host("github")
    service.commit("change")
    (service.outside / "pause").touch()
    service.cancels = True
    set_undecided(service, "warn")
    cancelled = service.request("change")
    assert (cancelled.passed, cancelled.outputs["exit-code"]) == (False, "5")
    (service.outside / "pause").unlink()
    service.cancels = False
    rerun = service.rerun()
    (saved,) = [target["trials"] for target in cancelled.report["targets"].values()]
    assert (rerun.passed, rerun.report["run"], rerun.calls) == (True, cancelled.report["run"], 20 - saved)
    assert saved > 0


def test_a_cache_that_the_released_action_saved_is_read_and_trimmed(host, monkeypatch):
    service = host("github", name="shop", **BLOCKER)
    service.start_failing()
    monkeypatch.setenv("OUTSIDE", str(service.outside))
    old = service.project.run("--store", service.root / "nofluke-store")
    service.stop_failing()
    for _ in range(101):
        service.project.cli("run", "--repeats", 1, "--store", service.root / "nofluke-store")
    archive = shutil.make_archive(service.root / "old", "tar", service.root, "nofluke-store")
    service.cache.append(CacheEntry("main", "nofluke--0-1", f"{service.machine}/temp/nofluke-store", archive))
    service.project.write("README.md", "A change")
    service.commit("change")
    job = service.request("change")
    assert (job.passed, old.report["run"] in job.report["gates"][0]["reason"]) == (False, True)
    assert (len(stored_ids(service)), old.report["run"] in stored_ids(service)) == (100 + 1, True)


def test_a_merge_request_never_uses_the_projects_webhook(host, server):
    service = host("gitlab")
    service.skipped_commands.remove("nofluke publish")
    service.project_variables = {"NOFLUKE_WEBHOOK": f"{server.url}/hook"}
    service.project.suite(
        "import os\ndef answer(text):\n    return os.environ.get('NOFLUKE_WEBHOOK', 'good')"
    )
    service.project.suite(profiles={"pr": {}})
    service.commit("change")
    job = service.request("change")
    assert (job.passed, "alert" in job.log, "alert" in service.on_main("push").log) == (True, False, True)


def test_from_the_first_pull_request_to_a_held_one(project, tmp_path_factory, service_name):
    service = SERVICES[service_name](project, tmp_path_factory.mktemp("service"))
    service.skipped_commands.remove("nofluke publish")
    folder = "evals/Tom's Qualität 评估"
    project.write(f"{folder}/prompt.txt", "Antworte höflich. 请礼貌回答。")
    project.write(f"{folder}/bot.py", BOT)
    project.write(f"{folder}/nofluke.yaml", SMALL_SUITE)
    git(project.folder, "add", folder)
    project.cli("init", folder, "--ci", service_name)
    service.commit("adds-suite")
    first = service.request("adds-suite")
    assert (first.passed, first.report["comparisons"], "adds the suite" in first.log) == (True, [], True)

    base = "release/$(touch${IFS}x)'ü"
    git(project.folder, "branch", base)
    project.write("README.md", "A change")
    service.commit("untouched")
    untouched = service.request("untouched", base)
    assert (untouched.passed, len(untouched.report["comparisons"])) == (True, 1), untouched.log
    assert service.rerun().calls == 0

    project.write(f"{folder}/prompt.txt", "kaputt")
    service.commit("broken")
    broken = service.request("broken", base)
    statuses = {gate["name"]: gate["status"] for gate in broken.report["gates"]}
    assert (broken.outputs["exit-code"], statuses["max_drop"]) == ("1", "fail")
