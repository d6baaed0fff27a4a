import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from nofluke.store.database import migrate
from nofluke.store.tables import HEAD, metadata
from tests.support import finish


def test_the_migrations_give_the_current_schema_and_a_working_store(project):
    engine = create_engine("sqlite:///migrated.db")
    with engine.begin() as connection:
        migrate(connection, "head")
        context = MigrationContext.configure(connection, opts={"version_table": "nofluke_version"})
        assert (context.get_current_revision(), compare_metadata(context, metadata)) == (HEAD, [])
    engine.dispose()
    assert project.suite().run("--store", "migrated.db").code == 0


def change(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_a_newer_store_and_a_strangers_database_are_refused(project):
    project.suite().run()
    change(".nofluke/store.db", "update nofluke_version set version_num = '9999'")
    change("other.db", "create table customers (name)")
    for flags, message in [([], "a newer nofluke"), (["--store", "other.db"], "not a nofluke store")]:
        run = project.run(*flags)
        assert run.code == 2
        assert message in run.err


@pytest.mark.parametrize("store", ["broken.db", "broken.db/inside"])
def test_a_store_that_cannot_be_used_is_left_alone(project, store):
    path = project.write("broken.db", "not a database, but somebody's notes" * 9)
    run = project.suite().run("--store", store)
    assert (run.code, path.read_text()) == (5, "not a database, but somebody's notes" * 9)
    assert "cannot be used" in run.err


def test_a_store_that_fails_midway_stops_the_run_and_keeps_what_it_had(project):
    project.suite().run()
    change(
        ".nofluke/store.db",
        "create trigger full before insert on trials when new.repeat > 150 begin select "
        "abs(-9223372036854775808); end",
    )
    assert project.suite(repeats=200).run().code == 5
    change(".nofluke/store.db", "drop trigger full")
    assert project.run("--resume").counts == (200, 0, 0)


def test_runs_at_once_share_a_new_store(project):
    project.suite(repeats=50)
    runs = [finish(process) for process in [project.spawn("run", "--json", "-") for _ in range(3)]]
    assert [run.counts for run in runs] == [(50, 0, 0)] * 3
