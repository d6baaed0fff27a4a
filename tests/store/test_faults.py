"""Each fault gives a clear message, and loses nothing that was stored."""

import ctypes
import os
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from nofluke.store import sqlite
from tests.support import WAITING, engine_of, execute_on, finish, wait_until

pytestmark = pytest.mark.slow


def stored(project):
    return project.cli("report", "--json", "-")


@pytest.mark.parametrize("store", ["broken.db", "broken.db/inside"])
def test_a_file_that_is_no_store_is_left_alone(project, store):
    path = project.write("broken.db", "not a database, but somebody's notes" * 9)
    run = project.suite().run("--store", store)
    assert (run.code, path.read_text()) == (5, "not a database, but somebody's notes" * 9)
    assert "cannot be used" in run.err


def test_a_full_disk(project):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    first = project.suite("def answer(text):\n    return 'good' * 5000", checks=[{"contains": "good"}]).run()
    stopped = finish(project.spawn("run", "--repeats", 300, preexec_fn=fill_the_disk))
    assert (stopped.code, "disk may be full" in stopped.err, "Traceback" in stopped.err) == (5, True, False)
    assert project.cli("report", first.report["run"], "--json", "-").report == first.report
    assert project.run("--resume").counts == (300, 0, 0)
    if Path("/dev/full").exists():
        report = project.cli("report", "--json", "/dev/full")
        assert (report.code, "No space left" in report.err) == (5, True)


def test_a_read_only_folder_can_be_read_and_not_run_in(project):
    def obey_permissions():
        if os.geteuid() == 0:
            drop_from_bounding_set, override_permissions = 24, 1
            assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0

    first = project.suite().run()
    for path in (".nofluke/store.db", ".nofluke", "."):
        Path(path).chmod(0o555)
    run, fresh, report = (
        finish(project.spawn(*words, preexec_fn=obey_permissions))
        for words in (["run"], ["run", "--store", "new"], ["report", "--json", "-"])
    )
    assert [(done.code, "can be written" in done.err) for done in (run, fresh)] == [(5, True)] * 2
    assert report.report == first.report


def test_a_locked_store(project, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT", 0.1)
    first = project.suite().run()
    with closing(sqlite3.connect(".nofluke/store.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        run = project.run()
    assert (run.code, "locked. Close the program" in run.err, stored(project).report) == (
        5,
        True,
        first.report,
    )


def test_a_damaged_store(project):
    project.suite().run()
    path = Path(".nofluke/store.db")
    path.write_bytes(damaged := path.read_bytes()[:8192] + b"\xff" * (path.stat().st_size - 8192))
    for run in (project.run(), stored(project)):
        assert (run.code, "It is damaged" in run.err, path.read_bytes() == damaged) == (5, True, True)


def test_a_database_that_drops_midway(project, postgres, monkeypatch):
    monkeypatch.setenv("NOFLUKE_STORE", postgres)
    name, server = engine_of(postgres).url.database, os.environ["NOFLUKE_TEST_POSTGRES"]
    leaks_once = WAITING.replace(
        "return text", "return 'LEAK' if context.repeat == 20 and os.path.exists('down') else text"
    )
    project.write("down", "")
    running = project.suite(
        leaks_once, repeats=3000, checks=[{"equals": "good", "blocker": True}], gates=None
    ).spawn("run")
    wait_until((project.folder / "waiting").exists)
    wait_until(lambda: execute_on(postgres, "select count(*) from results") == [(20,)])
    execute_on(server, f"alter database {name} allow_connections false")
    execute_on(server, f"select pg_terminate_backend(pid) from pg_stat_activity where datname = '{name}'")
    project.write("go", "")
    stopped = finish(running)
    assert (stopped.code, "--resume finishes" in stopped.err, "Traceback" in stopped.err) == (5, True, False)
    assert len((project.folder / "calls").read_text().split()) < 3000
    execute_on(server, f"alter database {name} allow_connections true")
    Path("down").unlink()
    assert ("A blocker failed on a." in stopped.err, stored(project).counts) == (True, (20, 0, 0))
    assert project.run("--resume").counts == (2999, 1, 0)
    assert not list(project.folder.glob(".nofluke/unsaved*"))
