import gzip
import json
from pathlib import Path

import pytest

from tests.support import MOVING


@pytest.fixture
def bundle(project):
    """Two runs, the first with a failed blocker."""
    project.write("world.json", '{"a": 1}')
    reports = [project.suite(MOVING, checks=[{"equals": "good", "blocker": True}], gates=None).run().report]
    Path("world.json").unlink()
    reports.append(project.run().report)
    assert project.cli("export", "-o", "runs.gz").code == 0
    return reports


@pytest.mark.slow
def test_a_bundle_moves_whole_runs_and_importing_twice_changes_nothing(project, bundle):
    assert "Imported 2 runs" in project.cli("import", "runs.gz", "--store", "b").out
    assert "Imported 0 runs" in project.cli("import", "runs.gz", "runs.gz", "--store", "b").out
    project.cli("export", "-o", "again.gz", "--store", "b")
    assert gzip.decompress(Path("again.gz").read_bytes()) == gzip.decompress(Path("runs.gz").read_bytes())
    assert [project.cli("report", r["run"], "--store", "b", "--json", "-").report for r in bundle] == bundle
    assert project.run("--store", "b").code == 1
    project.cli("dismiss", "--by", "QA lead", "--reason", "a bad fixture")
    project.cli("export", "-o", "runs.gz")
    project.cli("import", "runs.gz", "--store", "b")
    assert project.run("--store", "b").code == 0


def test_a_reader_of_format_1_says_that_a_newer_nofluke_wrote_the_bundle(project, bundle, monkeypatch):
    monkeypatch.setattr("nofluke.store.bundle.BUNDLE_FORMAT", 1)
    assert "a newer nofluke wrote this bundle" in project.cli("import", "runs.gz", "--store", "b").err


def test_an_older_import_is_not_the_latest_run(project, bundle):
    latest = project.run("--store", "b").report["run"]
    project.cli("import", "runs.gz", "--store", "b")
    assert project.cli("report", "--store", "b", "--json", "-").report["run"] == latest


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-3],
        lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"fail"', b'"pass"')),
        lambda data: gzip.compress(b"".join(gzip.decompress(data).splitlines(True)[:-1])),
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"format": ', b'"format": 9')),
        lambda data: json.dumps({"runs": []}).encode(),
        lambda data: b"",
    ],
)
@pytest.mark.slow
def test_a_damaged_bundle_changes_nothing(project, bundle, damage):
    project.write("bad.gz", damage(Path("runs.gz").read_bytes()))
    assert (project.cli("import", "runs.gz", "bad.gz", "--store", "b").code, Path("b").exists()) == (2, False)


def test_importing_a_run_that_went_on_brings_it_up_to_date(project):
    project.write("world.json", '{"a": 1}')
    keys = {"cases": [{"id": "a", "input": "x", "blocker": True}], "gates": None, "repeats": 20}
    project.suite(MOVING, budget={"calls": 4}, **keys).run()
    project.cli("export", "-o", "early.gz")
    finished = project.suite(**keys).run("--resume")
    project.cli("export", "-o", "late.gz")
    for store in "bc":
        project.cli("import", "early.gz", "--store", store)
    assert "1 brought up to date" in project.cli("import", "late.gz", "early.gz", "--store", "b").out
    assert project.cli("report", "--store", "b", "--json", "-").report == finished.report
    project.run("--resume", "--store", "c")
    assert "went on differently" in project.cli("import", "late.gz", "--store", "c").err


@pytest.mark.slow
@pytest.mark.usefixtures("any_store")
def test_keep_own_imports_all_but_a_run_that_went_on_differently_and_loses_no_blocker_failure(project):
    keys = {"cases": [{"id": "a", "input": "x", "blocker": True}], "gates": None, "repeats": 20}
    project.suite(MOVING, budget={"calls": 4}, **keys).run("--store", "theirs")
    project.cli("export", "-o", "early.gz", "--store", "theirs")
    project.cli("import", "early.gz")
    ours = project.suite(**keys).run("--resume").report
    project.write("world.json", '{"a": 1}')
    assert project.run("--resume", "--store", "theirs").code == 1
    Path("world.json").unlink()
    later = project.suite(MOVING + "LIMIT = 1\n").run("--store", "theirs").report
    project.cli("export", "-o", "late.gz", "--store", "theirs")

    first, second = (project.cli("import", "late.gz", "--keep-own").out for _ in range(2))
    assert ("Imported 1 run;" in first, "Imported 0 runs;" in second) == (True, True)
    assert f"Run {ours['run']} went on differently" in first
    assert [project.cli("report", r["run"], "--json", "-").report for r in (ours, later)] == [ours, later]
    assert project.suite(MOVING, **keys).run().code == 1
