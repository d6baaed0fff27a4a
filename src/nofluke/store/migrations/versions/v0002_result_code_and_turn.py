"""A result's reason code and its turn get columns of their own."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# A migration must do the same in every release, so it takes nothing from the rest of the package.
_TURN_PREFIX = re.compile(r"turn (\d{1,6}): ")
_PREFIX_LENGTH = len("turn 999999: ")


def upgrade() -> None:
    op.add_column("results", sa.Column("code", sa.Text, nullable=False, server_default=""))
    op.add_column("results", sa.Column("turn", sa.Integer))
    _fill_in_turns()


def _fill_in_turns() -> None:
    """Revision 0001 kept the turn only at the start of the reason."""
    results = sa.table("results", sa.column("key", sa.BigInteger), sa.column("reason"), sa.column("turn"))
    openings = sa.select(results.c.key, sa.func.substr(results.c.reason, 1, _PREFIX_LENGTH))
    connection = op.get_bind()
    turns = [
        {"row_key": key, "row_turn": int(prefix[1])}
        for key, opening in connection.execute(openings.where(results.c.reason.like("turn %")))
        if (prefix := _TURN_PREFIX.match(opening))
    ]
    if turns:
        update = results.update().where(results.c.key == sa.bindparam("row_key"))
        connection.execute(update.values(turn=sa.bindparam("row_turn")), turns)
