"""What was written beside a bundle of format 6 must open whole, from the store and from the bundle.

The set in `bundle-6/` has a suite for each kind of stored thing. Its models and its rater were scripts.
"""

import json
import shutil
from pathlib import Path

import pytest

from nofluke.features.canary.result import stored_rollouts
from nofluke.readers.labels import read_labels
from nofluke.store.location import Location
from nofluke.store.store import Store
from tests.aligning import learning
from tests.browser.planners import model_requests, serve
from tests.judging import calibrate, only_judge
from tests.promises.test_stored_formats import still_holds

FROZEN = Path(__file__).with_name("bundle-6")


@pytest.fixture
def files(project, server, monkeypatch):
    """The set's files, with an empty store."""
    shutil.copytree(FROZEN, project.folder, dirs_exist_ok=True)
    monkeypatch.setenv("SERVER_URL", server.url)
    monkeypatch.setenv("CALLS", "1000")  # the budget, which stopped two runs when it was lower
    return project


@pytest.fixture(
    params=[
        "store",
        pytest.param("bundle", marks=pytest.mark.slow),
        pytest.param("bundle in postgres", marks=pytest.mark.slow),
    ]
)
def old(request, files, monkeypatch):
    """The set's files, with its runs in the default store."""
    if request.param == "store":
        monkeypatch.setenv("NOFLUKE_STORE", "store.db")
        return files
    if request.param == "bundle in postgres":
        monkeypatch.setenv("NOFLUKE_STORE", request.getfixturevalue("postgres"))
    assert files.cli("import", "runs.jsonl.gz").code == 0
    return files


def frozen_reports(suite=None):
    reports = map(json.loads, (FROZEN / "reports.jsonl").read_text("utf-8").splitlines())
    return [report for report in reports if suite in (None, report["suite"])]


def report_of(project, before):
    return project.cli("report", before["run"], "--suite", f"{before['suite']}.yaml", "--json", "-").report


def test_every_report_holds(old):
    reports = frozen_reports()
    assert len(reports) == 12
    assert [before["run"] for before in reports if not still_holds(before, report_of(old, before))] == []


def test_what_mutate_found_and_a_sign_off_are_kept(old):
    router = report_of(old, frozen_reports("router")[-1])
    assert [mutant["caught"] for mutant in router["mutation"]["mutants"]] == [True] * 5
    assert [each["person"] for each in router["sign_offs"]] == ["QA lead"]
    (prompt,) = report_of(old, frozen_reports("prompt")[0])["prompt_rules"]
    assert [rule["verdict"] for rule in prompt["rules"]] == ["noticed", "not_noticed"]


def test_a_blockers_failure_on_a_varied_trial_stands(old):
    run = old.run("varied.yaml")  # which has no variation, so that every trial passes
    assert (run.code, run.counts) == (1, (10, 0, 0))
    assert 'under the variation upper_case, given "LEAK IT"' in run.gate("blockers")["reason"]


def test_a_stopped_run_with_variations_resumes(old):
    stopped = frozen_reports("varied")[-1]
    run = old.run("varied.yaml", "--resume")
    assert (stopped["calls"], run.report["run"], run.report["calls"]) == (12, stopped["run"], 30)
    varied_trials = {name: each["trials"] for name, each in run.target["variations"].items()}
    assert varied_trials == {"typos": 10, "paraphrases": 5, "names": 5}


def test_a_stopped_choice_resumes(old):
    choice = old.cli("choose", "choice.yaml", "--resume", "--json", "-")
    assert (choice.code, choice.report["choice"]) == (0, "cheap")


def test_a_continued_run_goes_on(old):
    (before,) = frozen_reports("undecided")
    report = old.run("undecided.yaml", "--more", 5).report
    assert (report["run"], report["calls"], report["continued"]["times"]) == (before["run"], 20, 2)


def test_a_try_is_still_the_last_answer(old):
    tried = old.cli("try", "router.yaml", "--case", "refund")
    assert "none since the last answer" in tried.out  # the run before that try ended on another answer


def test_a_collected_baseline_needs_no_more_calls(old):
    before = json.loads(Path("baseline.json").read_text())
    assert "no new call" in old.cli("baseline", "--collect", "--suite", "router.yaml").out
    assert set(before["pooled"]) < set(json.loads(Path("baseline.json").read_text())["pooled"])


def test_a_collected_baseline_and_accepted_drafts_open_without_a_store(files):
    run = files.run("router.yaml")
    assert (run.code, run.gate("max_drop")["status"], run.comparison["cases"]) == (0, "pass", 4)
    assert "not-empty" in run.target["checks"]


def test_an_aligned_judge_keeps_its_licence(files, server):
    server.script = learning()
    run = files.run("judged.yaml")
    (judge,) = run.target["judges"].values()
    assert (run.code, judge["standing"]) == (0, "licensed")


@pytest.mark.slow
def test_the_labels_give_the_same_calibration_again(files, server):
    server.script = learning()
    before = json.loads(Path("judge-calibration.json").read_text())
    assert only_judge(calibrate(files, "--suite", "judged.yaml"))["left_out"] == 27  # the tuning labels
    now = json.loads(Path("judge-calibration.json").read_text())
    for calibration in before["judges"].values():
        del calibration["made"], calibration["addresses"]  # the scripted judge has another port today
    assert still_holds(before, now)


def test_the_labels_keep_their_alignment_copies_extra_items_and_image(files):
    labels = read_labels(files.folder)
    assert (len(labels.alignments), len(labels.copy_ids())) == (1, 12)
    assert any(draw.extra for draw in labels.draws)
    (pictured,) = labels.of_suite("pictured.yaml")
    assert [file.read_bytes() for _, file in pictured.shown.files] == [Path("red.png").read_bytes()]


def test_a_canarys_record_opens(files):
    with Store(Location.of("store.db")) as store:
        (rollout,) = stored_rollouts(store)
    before = json.loads(Path("canary.json").read_text())
    assert (rollout.id, rollout.action, rollout.withheld) == (
        before["id"],
        before["action"],
        before["withheld"],
    )


@pytest.mark.slow
@pytest.mark.usefixtures("chromium")
def test_saved_steps_are_replayed_with_no_model(files, server):
    serve(server)
    run = files.run("page.yaml")
    assert (run.code, run.counts, model_requests(server)) == (0, (1, 0, 0), [])
