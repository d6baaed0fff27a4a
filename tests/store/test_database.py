import shutil
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from nofluke.store import database
from nofluke.store.location import Location
from nofluke.store.store import Store
from nofluke.store.tables import HEAD, metadata
from tests.support import ECHO, WAITING, engine_of, execute_on, finish, wait_until

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{head}"
def upgrade():
    op.add_column("runs", sa.Column("later", sa.Text))
    {then}
"""


def version(address):
    return execute_on(address, "select version_num from nofluke_version")[0][0]


def test_the_migrations_give_the_current_schema_and_a_working_store(project, any_store):
    (project.folder / ".nofluke").mkdir()
    with engine_of(any_store).begin() as connection:
        database.migrate(connection, "head")
        context = MigrationContext.configure(connection, opts={"version_table": "nofluke_version"})
        assert (context.get_current_revision(), compare_metadata(context, metadata)) == (HEAD, [])
    assert project.suite().run().code == 0


@pytest.fixture
def next_release(project, monkeypatch):
    def install(then="pass"):
        shutil.copytree(Path(database.__file__).with_name("migrations"), "migrations", dirs_exist_ok=True)
        project.write("migrations/versions/v9000.py", LATER_MIGRATION.format(head=HEAD, then=then))
        monkeypatch.setattr(database, "MIGRATIONS", str(project.folder / "migrations"))
        monkeypatch.setattr(database, "HEAD", "9000")

    return install


def test_sqlite_migrates_by_itself_after_a_backup(project, next_release):
    before = project.suite().run().report
    next_release()
    assert project.cli("report", "--json", "-").report == before
    backup = f"sqlite:///.nofluke/store-backup-{HEAD}.db"
    assert (version("sqlite:///.nofluke/store.db"), version(backup)) == ("9000", HEAD)
    assert execute_on(backup, "select count(*) from trials") == [(5,)]


def test_a_shared_store_migrates_only_when_told(project, postgres, next_release):
    before = project.suite().run("--store", postgres).report
    next_release()
    refused = project.run("--store", postgres)
    assert (refused.code, "nofluke migrate" in refused.err, version(postgres)) == (2, True, HEAD)
    assert [project.cli("migrate", "--store", postgres).out.split()[-1] for _ in "12"] == [
        f"{HEAD}.",
        "date.",
    ]
    assert project.cli("report", "--store", postgres, "--json", "-").report == before


def test_a_migration_that_fails_changes_nothing(project, any_store, next_release):
    project.suite().run()
    next_release("op.execute('drop table missing')")
    assert (project.cli("migrate").code, version(any_store)) == (5, HEAD)
    assert len(execute_on(any_store, "select * from runs")[0]) == len(metadata.tables["runs"].c)


def test_a_newer_store_is_refused_untouched(project, any_store):
    project.suite().run()
    execute_on(any_store, "update nofluke_version set version_num = '9999'")
    for command in ("run", "migrate", "prune"):
        refused = project.cli(command)
        assert (refused.code, "a newer nofluke" in refused.err) == (2, True)
    assert (version(any_store), execute_on(any_store, "select count(*) from runs")) == ("9999", [(1,)])


def test_a_strangers_database_is_refused_untouched(project, postgres):
    for address, store in (("sqlite:///other.db", "other.db"), (postgres, postgres)):
        execute_on(address, "create table runs (distance integer)")
        before = Path("other.db").read_bytes()
        refused = project.suite().run("--store", store)
        assert (refused.code, "not a nofluke store" in refused.err) == (2, True)
        assert Path("other.db").read_bytes() == before


def test_reading_makes_no_store(project, any_store):
    project.suite()
    assert [project.cli(*words).code for words in (["history"], ["run", "--resume"], ["plan"])] == [2, 2, 0]
    assert not (project.folder / ".nofluke").exists()


@pytest.mark.slow
def test_four_runs_at_once_share_a_new_store(project, any_store):
    project.suite(repeats=50)
    runs = [finish(process) for process in [project.spawn("run", "--json", "-") for _ in range(4)]]
    assert [run.counts for run in runs] == [(50, 0, 0)] * 4
    assert execute_on(any_store, "select count(*) from trials") == [(200,)]


@pytest.mark.slow
def test_only_one_process_works_on_a_run(project, any_store):
    project.suite(WAITING, repeats=30)
    for flags in ([], ["--resume"]):
        (project.folder / "waiting").unlink(missing_ok=True)
        first = project.spawn("run", *flags)
        wait_until((project.folder / "waiting").exists)
        second = project.run("--resume")
        first.kill()
        finish(first)
        assert (second.code, "still going in another process" in second.err) == (2, True)
    project.write("go", "")
    assert project.run("--resume").counts == (30, 0, 0)
    assert not list(project.folder.glob(".nofluke/*.lock"))


def test_any_text_and_number_comes_back_as_it_was(project, any_store):
    odd = "a\x00\t\\N\\.\n%s '😀"
    code = "import nofluke\ndef answer(text):\n    return text + '\\ud800'"
    checks = [{"equals": "x", "name": odd}, {"recorded_score": "q"}]
    project.rows("rows.jsonl", [{"id": odd, "input": odd, "output": odd + "\ud800", "q": 0.1 + 0.2}])
    run = project.suite(code, name=odd, target={"recorded": "rows.jsonl"}, cases=None, checks=checks).run()
    assert (run.counts, run.target["scores"]["recorded_score"]["mean"]) == ((0, 1, 0), 0.1 + 0.2)
    assert project.cli("report", "--json", "-").report == run.report


def test_runs_move_between_the_two_kinds(project, postgres):
    before = project.suite(ECHO, checks=[{"equals": "x", "blocker": True}]).run().report
    for source, destination in ((".nofluke", postgres), (postgres, "copy")):
        project.cli("export", "--store", source, "-o", "runs.gz")
        assert "Imported 1 run" in project.cli("import", "runs.gz", "--store", destination).out
        assert project.cli("report", "--store", destination, "--json", "-").report == before


def test_the_password_is_neither_stored_nor_shown(project, postgres):
    url = engine_of(postgres).url.set(drivername="postgresql")
    url = url.set(password=url.password or "pw")
    run = project.suite(checks=[{"equals": "x"}]).run("--store", url.render_as_string(hide_password=False))
    missing = project.run("--store", url.set(database="missing").render_as_string(hide_password=False))
    assert (run.code, missing.code, "--store postgresql://" in run.out) == (1, 5, True)
    assert f":{url.password}@" not in f"{run}{missing}{execute_on(postgres, 'select plan from runs')}"


@pytest.mark.parametrize(
    "store",
    [
        "mysql://u:hunter2@h/d",
        "postgresql://u:hunter2@h:port/d",
        "postgresql://u:a@hunter2@h/d",
        "host=h password=hunter2",
        "postgresql:/u:hunter2@h/d",
        "postgresql://u@h/d?password=a@hunter2",
        "postgresql://h/d?port=hunter2",
    ],
)
def test_a_bad_address_is_not_repeated(project, store):
    run = project.suite().run("--store", store)
    assert (run.code, "--store" in run.err, "hunter2" in run.err) == (2, True, False)


def test_commands_keep_to_their_own_suite_in_a_shared_store(project, postgres, monkeypatch):
    monkeypatch.setenv("NOFLUKE_STORE", postgres)
    project.suite(name="theirs").run()
    Path("nofluke.yaml").rename("theirs.yaml")
    project.suite(name="mine", checks=[{"equals": "x"}]).run()
    project.run("theirs.yaml")
    assert (project.cli("report").code, project.cli("history", "--json", "-").report["suite"]) == (1, "mine")
    assert (
        "of 1 run" in project.cli("prune", "--keep", 0).out,
        project.cli("recheck", "theirs.yaml").code,
    ) == (True, 0)
    Path("nofluke.yaml").unlink()
    assert "mine, theirs. Choose one" in project.cli("report").err


def test_a_bundle_gives_pruned_outputs_back(project, any_store):
    before = project.suite(checks=[{"equals": "x"}]).run().report
    for words in (["export", "-o", "runs.gz"], ["prune", "--keep", 0]):
        project.cli(*words)
    assert project.cli("report", "--json", "-").report != before
    assert "1 brought up to date" in project.cli("import", "runs.gz").out
    assert project.cli("report", "--json", "-").report == before


def test_a_lock_outlasts_the_servers_patience(postgres):
    execute_on(
        postgres, f"alter database {engine_of(postgres).url.database} set idle_session_timeout = '500ms'"
    )
    locks = (
        "select count(*) from pg_locks where locktype = 'advisory' and database = (select oid from "
        "pg_database where datname = current_database())"
    )
    with Store(Location.of(postgres), "create") as store, store.database.lock("a"):
        execute_on(postgres, "select pg_sleep(1)")
        assert execute_on(postgres, locks) == [(1,)]
