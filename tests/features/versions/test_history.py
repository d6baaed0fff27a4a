import subprocess


def test_history_has_each_case_with_commit_and_model(project, server):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    project.suite(target=server.model()).run()
    project.suite(target=server.model(system="Be kind.")).run()
    project.cli("recheck")
    first, second = project.cli("history", "--json", "-").report["runs"]
    assert (len(first["commit"]), first["models"], second["changed"]) == (
        40,
        ["scripted-2026-01-01"],
        ["prompt"],
    )
    assert first["cases"] == [{"id": "a", "trials": 5, "passed": 5, "drifted": False}]
    assert project.cli("history", "nope").code == 2
