from tests.support import scripted_cases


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
