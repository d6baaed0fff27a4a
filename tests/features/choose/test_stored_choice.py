import signal

import pytest

from tests.features.choose.support import GUARD, calls, choose, live_suite, model
from tests.support import finish, wait_until

MODELS = {"small": model(0.001, failing=16), "mid": model(0.01, failing=1), "big": model(0.06)}


def without_timings(found):
    targets = {name: {**target, "mean_latency": None} for name, target in found["targets"].items()}
    return found["choice"], found["calls"], targets


@pytest.mark.slow
def test_a_spent_budget_resumes_to_the_same_end_without_paying_twice(project):
    stopped = choose(live_suite(project, MODELS, budget={"calls": 70}))
    assert (stopped.code, stopped.report["stop"], len(calls(project))) == (3, "budget", 70)
    assert "nofluke choose --resume" in stopped.err

    live_suite(project, MODELS)
    assert "no unfinished run" in project.run("--resume").err
    assert "began with --margin 20%" in choose(project, "--resume", margin="30%").err
    assert "(its repeats)" in choose(project, "--resume", "--repeats", 3).err
    resumed = choose(project, "--resume", margin=None).report
    assert (resumed["run"], resumed["margin"]) == (stopped.report["run"], 0.2)
    assert len(calls(project)) == len(set(calls(project)))
    assert without_timings(resumed) == without_timings(choose(project).report)


def test_it_keeps_to_a_budget_in_dollars(project):
    found = choose(live_suite(project, MODELS, budget={"cost": 1}, concurrency=1)).report
    assert (found["choice"], 1 <= found["spent"] < 1.06) == (None, True)


def test_errors_leave_it_undecided_until_a_resume_retries_them(project):
    outage = "if int(text) < 2 and not os.environ.get('BACK'): raise nofluke.Unavailable('down')"
    live_suite(project, {"cheap": model(1, before=outage), "dear": model(2)}, cases=5, repeats=6)
    first = choose(project, margin="35%")
    assert (first.code, first.report["targets"]["cheap"]["errors"]) == (3, 12)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACK", "1")
        assert choose(project, "--resume", margin=None).report["choice"] == "cheap"


def test_a_fault_exits_with_5_and_chooses_nothing(project):
    fault = "raise nofluke.Unavailable('down')"
    finished = choose(live_suite(project, {**MODELS, "big": model(1, before=fault)}))
    assert (finished.code, finished.report["choice"], finished.report["stop"]) == (5, None, "fault")


@pytest.mark.slow
def test_a_choice_is_never_the_evidence_for_a_release(project):
    live_suite(project, {"a": model(1), "b": model(2)}, more_cases=[GUARD], gates=[{"pass_rate": "50%"}])
    assert project.cli("choose", "--margin", "50%", "--json", "choice.json").code == 0
    run = choose(project, margin="50%").report["run"]
    grant = ["grant", "observe", "--approver", "Ada", "--tool", "search", "--target", "a"]
    for words in (["report"], ["recheck"], ["baseline"], ["history"], grant, ["run", "--more"]):
        assert project.cli(*words).code == 2, words
    for words in (
        ["report", run],
        ["recheck", run],
        ["baseline", run],
        ["compare", run, run],
        [*grant, "--run", run],
    ):
        assert "is a choice" in project.cli(*words).err, words
    assert "SHIP" not in project.cli("publish", "--json", "choice.json").out
    assert f"Run {run}: " in project.cli("show").out
    assert "good" in project.cli("show", run, "guard").out
    continued = project.run("--continue", "--repeats", 1).report
    assert (continued["calls"], continued["earlier_runs"]) == (42, [])


@pytest.mark.slow
def test_an_unfinished_choice_survives_pruning_and_travels_in_a_bundle(project):
    choose(live_suite(project, MODELS, budget={"calls": 10}))
    live_suite(project, MODELS).run("--repeats", 1)
    assert project.cli("prune", "--keep", 1).code == 0
    run = choose(project, "--resume").report["run"]
    assert project.cli("export", run, "-o", "bundle").code == 0
    assert project.cli("import", "bundle", "--store", "other").code == 0
    assert "is a choice" in project.cli("report", run, "--store", "other").err


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_resumes_without_paying_twice(project, stop):
    wait = "while context.repeat and not os.path.exists('go'): time.sleep(1); pathlib.Path('waiting').touch()"
    live_suite(project, {name: {**options, "before": wait} for name, options in MODELS.items()})
    process = project.spawn("choose", "--margin", "20%")
    wait_until((project.folder / "waiting").exists)
    process.send_signal(stop)
    assert finish(process).code == (5 if stop == signal.SIGINT else -stop)
    project.write("go", "")
    assert choose(project, "--resume", margin=None).report["choice"] == "mid"
    assert len([call for call in calls(project) if call.endswith(" 0")]) == 60
