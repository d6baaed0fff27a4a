"""Alembic runs this file for each migration, on the connection that `database.migrate` hands it."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    render_as_batch=True,  # SQLite can alter a column only by copying its table
    version_table="nofluke_version",  # a shared database may hold another program's `alembic_version`
)
context.run_migrations()
