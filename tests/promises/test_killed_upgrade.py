"""An upgrade of a store that release f712741 wrote loses nothing, wherever it is killed.

`upgrade/` holds that release's SQLite file, a dump of its PostgreSQL database, and its reports of each.
"""

import gzip
import itertools
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import MetaData, make_url, select

from nofluke.store.tables import HEAD
from tests.judging import is_good, judging
from tests.promises.test_stored_formats import still_holds
from tests.support import engine_of, execute_on

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")]

FROZEN = Path(__file__).with_name("upgrade")
KILLED_UPGRADE = Path(__file__).with_name("killed_upgrade.py")


def is_sqlite(address):
    return make_url(address).drivername == "sqlite"


@pytest.fixture
def old_store(project, any_store, server, monkeypatch):
    """The address of the release's store, which is the default one."""
    shutil.copytree(FROZEN, project.folder, dirs_exist_ok=True)
    if is_sqlite(any_store):
        project.write(".nofluke/store.db", Path("store.db").read_bytes())
    else:
        with engine_of(any_store).begin() as connection:
            connection.connection.execute(gzip.decompress(Path("postgres.sql.gz").read_bytes()))
    server.script = judging(is_good)
    monkeypatch.setenv("JUDGE_URL", server.url)
    monkeypatch.setenv("CALLS", "1000")  # the budget, which stopped a run when it was lower
    return any_store


def contents_of(address):
    """Every row of every table, by the table's name."""
    schema = MetaData()
    with engine_of(address).connect() as connection:
        schema.reflect(connection)
        return {
            name: [row._asdict() for row in connection.execute(select(table).order_by(*table.primary_key))]
            for name, table in schema.tables.items()
        }


def upgrade_killed_at(point):
    command = [sys.executable, KILLED_UPGRADE, str(point)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def assert_every_report_holds(project, address):
    name = "sqlite-reports.jsonl" if is_sqlite(address) else "postgres-reports.jsonl"
    reports = list(map(json.loads, Path(name).read_text("utf-8").splitlines()))
    assert len(reports) >= 4
    for before in reports:
        now = project.cli("report", before["run"], "--suite", f"{before['suite']}.yaml", "--json", "-")
        assert still_holds(before, now.report), before["run"]


def assert_the_work_goes_on(project):
    blocked = project.run("blocker.yaml")  # it passes today, so only the stored failure can hold it
    assert (blocked.counts, blocked.gate("blockers")["status"]) == ((10, 0, 0), "fail")
    resumed = project.run("stopped.yaml", "--resume")
    assert (resumed.code, resumed.report["calls"]) == (0, 20)
    (judge,) = project.run("judged.yaml").target["judges"].values()
    assert judge["standing"] == "licensed"


def test_an_upgrade_that_is_killed_at_each_point_in_turn_loses_nothing(project, old_store):
    before = contents_of(old_store)
    assert before["nofluke_version"] == [{"version_num": "0001"}]

    for point in itertools.count(1):
        upgrade = upgrade_killed_at(point)
        if upgrade.returncode != -signal.SIGKILL:
            break
        # nofluke opens the store first, so that it is the one to meet what the killed process left.
        assert_every_report_holds(project, old_store)
        assert contents_of(old_store) == before, upgrade.stderr

    assert upgrade.returncode == 0, upgrade.stderr
    points = upgrade.stderr.splitlines()
    assert (len(points), points[-1], "backup" in points) == (point - 1, "commit", is_sqlite(old_store))
    assert sum(each.startswith("UPDATE nofluke_version") for each in points) == int(HEAD) - 1

    assert still_holds({**before, "nofluke_version": [{"version_num": HEAD}]}, contents_of(old_store))
    turns = execute_on(old_store, "select distinct turn from results where substr(reason, 1, 5) = 'turn '")
    assert turns == [(2,)]
    if is_sqlite(old_store):
        assert contents_of("sqlite:///.nofluke/store-backup-0001.db") == before
    assert_every_report_holds(project, old_store)
    assert_the_work_goes_on(project)
