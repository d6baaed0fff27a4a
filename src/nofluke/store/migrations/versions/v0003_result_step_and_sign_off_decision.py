"""A result points at a step, and a sign-off keeps the decision that was seen and can be withdrawn."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("results", sa.Column("step", sa.Integer))
    # Earlier rows stay null. Endings have no time, so nothing shows which decision was signed.
    op.add_column("sign_offs", sa.Column("decision", sa.Text))
    op.add_column("sign_offs", sa.Column("stored_trials", sa.Integer))
    op.create_table(
        "withdrawals",
        sa.Column("sign_off", sa.Integer, sa.ForeignKey("sign_offs.key"), primary_key=True),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("made", sa.Text, nullable=False),
    )
