"""Alembic migrations. They run by themselves when an older store is opened."""
