import pytest

from tests.support import scripted_cases

TEN = {"cases": scripted_cases([0] * 10), "repeats": 10, "gates": [{"pass_rate": 0.8}]}


@pytest.mark.slow
def test_noise_gives_a_band_that_later_reports_use(project):
    bot = "def answer(text, context):\n    return 'good' if context.repeat % 5 else 'bad'"
    project.suite(bot, **TEN).run()
    project.cli("baseline")
    noise = project.cli("noise", "--runs", 3, "--json", "-").report["targets"]["target"]["pass_rate"]
    assert noise["values"] == pytest.approx([0.8] * 3)
    assert noise["band"] == pytest.approx(1.96 * (2 * 0.16 * 30 / 29 / 100) ** 0.5, rel=1e-3)
    run = project.suite(baseline={"file": "baseline.json"}, **TEN).run()
    assert (run.comparison["noise_band"], len(run.report["earlier_runs"])) == (noise["band"], 1)
    assert run.err.count("within the noise of ±11.3 points") == 2
    assert project.run("--repeats", 20).comparison["noise_band"] is None


def test_noise_needs_a_live_target_and_room_in_the_budget(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good"}])
    assert project.suite(target={"recorded": "rows.jsonl"}).cli("noise").code == 2
    assert project.suite(budget={"calls": 24}).cli("noise").code == 2


def test_noise_is_never_zero_and_never_the_latest_run(project):
    latest = project.suite(**TEN).run().report["run"]
    noise = project.cli("noise", "--runs", 2, "--json", "-").report
    assert noise["targets"]["target"]["pass_rate"]["band"] == pytest.approx(0.0384, abs=1e-4)
    assert project.cli("report", "--json", "-").report["run"] == latest
