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
