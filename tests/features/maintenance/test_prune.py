import pytest

from nofluke.engine.prepare.open_suite import store_location
from nofluke.store.store import Store
from tests.support import scripted_cases


def test_prune_drops_outputs_and_keeps_counts(project):
    bot = "def answer(text):\n    return text * 20_000"
    old = project.suite(bot, cases=[{"id": "a", "input": "old-text"}], checks=[{"max_length": 9}]).run()
    project.suite(cases=[{"id": "a", "input": "n"}]).run()
    history, size = project.cli("history").out, len(project.stored_bytes())
    assert "1 run." in project.cli("prune", "--keep", 1).out
    assert len(project.stored_bytes()) < size / 3
    again = project.cli("report", old.report["run"], "--json", "-")
    assert (again.report["gates"], again.counts, project.cli("history").out) == (
        old.report["gates"],
        old.counts,
        history,
    )
    assert "pruned" in project.cli("show", old.report["run"], "a").out
    assert project.cli("recheck", old.report["run"]).code == 2
    assert "nnnn" in project.cli("show", "a").out


def stored_ids(project):
    with Store(store_location(None, None)) as store:
        return store.run_ids()[::-1]


@pytest.mark.slow
@pytest.mark.usefixtures("any_store")
def test_old_runs_are_deleted_unless_a_later_decision_rests_on_them(project):
    blocker = [{"equals": "good", "blocker": True}]
    blocked = project.suite(cases=scripted_cases([1]), checks=blocker, gates=None).run().report["run"]
    baseline, _forgotten, _also = (project.suite().run().report["run"] for _ in range(3))
    compared = project.suite(baseline={"run": baseline}).run().report["run"]
    latest = project.suite().run().report["run"]
    assert "Deleted 2 runs." in project.cli("prune", "--keep", 1, "--delete-beyond", 2).out
    assert stored_ids(project) == [blocked, baseline, compared, latest]
    assert project.suite(cases=scripted_cases([0]), checks=blocker, gates=None).run().code == 1


@pytest.mark.parametrize(("keep", "beyond"), [(0, 0), (10, 9), (0, -1)])
def test_no_run_is_deleted_that_was_to_be_kept(project, keep, beyond):
    done = project.cli("prune", "--keep", keep, "--delete-beyond", beyond)
    assert (done.code, "--delete-beyond takes" in done.err) == (2, True)


@pytest.mark.slow
def test_the_latest_run_of_the_checked_out_commit_stays_whole(project, monkeypatch):
    runs = []
    for commit in ("aaa111", "aaa111", "bbb222", "ccc333"):
        monkeypatch.setenv("GITHUB_SHA", commit)
        runs.append(project.suite().run().report["run"])
    monkeypatch.setenv("GITHUB_SHA", "aaa111")
    project.cli("prune", "--keep", 1, "--delete-beyond", 1)
    assert stored_ids(project) == [runs[1], runs[3]]
    assert "pruned" not in project.cli("show", runs[1], "a").out
