from alembic import context

context.configure(
    connection=context.config.attributes["connection"], render_as_batch=True, version_table="nofluke_version"
)
context.run_migrations()
