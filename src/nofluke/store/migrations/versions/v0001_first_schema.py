"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _key() -> sa.Column[int]:
    return sa.Column("key", sa.Integer, primary_key=True)


def _long_key() -> sa.Column[int]:
    return sa.Column("key", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def _run(**options: Any) -> sa.Column[int]:
    return sa.Column("run", sa.Integer, sa.ForeignKey("runs.key"), nullable=False, **options)


def upgrade() -> None:
    op.create_table(
        "runs",
        _key(),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *_required(sa.Text, "suite", "started"),
        sa.Column("recheck_of", sa.Text),
        *_required(sa.Text, "plan"),
    )
    op.create_table(
        "endings", _key(), _run(index=True), *_required(sa.Boolean, "resumable"), *_required(sa.Text, "body")
    )
    op.create_table(
        "trials",
        _run(primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *_required(sa.Text, "target", "case_id"),
        *_required(sa.Integer, "repeat", "attempt"),
        *_required(sa.Boolean, "rerun"),
        *_required(sa.Text, "status"),
        sa.Column("latency", sa.Float),
        sa.Column("cost", sa.Float),
        sa.Column("input_tokens", sa.BigInteger),
        sa.Column("output_tokens", sa.BigInteger),
        sa.Column("model", sa.Text),
        *_required(sa.Integer, "tries"),
        *_required(sa.Boolean, "cut_off"),
        *_required(sa.BigInteger, "output_hash"),
        sa.Column("gap", sa.Text),
        sa.Column("user_cost", sa.Float),
        sa.Column("body", sa.Text),
    )
    op.create_table(
        "results",
        _long_key(),
        _run(),
        *_required(sa.Integer, "trial"),
        *_required(sa.Text, "check_name", "outcome"),
        sa.Column("score", sa.Float),
        *_required(sa.Text, "reason"),
    )
    op.create_index("ix_results_trial", "results", ["run", "trial"])
    op.create_table(
        "rulings",
        _long_key(),
        _run(),
        *_required(sa.Integer, "trial"),
        *_required(sa.Text, "check_name", "judge"),
        sa.Column("item", sa.Text, nullable=False, index=True),
        *_required(sa.Text, "verdict"),
        sa.Column("confidence", sa.Float),
        sa.Column("labelled_by", sa.Text),
        *_required(sa.Text, "models"),
        *_required(sa.Integer, "calls"),
        *_required(sa.BigInteger, "input_tokens", "output_tokens"),
        *_required(sa.Float, "cost"),
    )
    op.create_index("ix_rulings_trial", "rulings", ["run", "trial"])
    op.create_table(
        "blocker_failures",
        _key(),
        _run(),
        *_required(sa.Text, "target"),
        sa.Column("target_fingerprint", sa.Text, nullable=False, index=True),
        *_required(sa.Text, "case_id", "check_record", "reason"),
    )
    op.create_table(
        "dismissals",
        sa.Column("failure", sa.Integer, sa.ForeignKey("blocker_failures.key"), primary_key=True),
        *_required(sa.Text, "person", "reason", "made"),
    )
    op.create_table(
        "summaries",
        _key(),
        _run(),
        *_required(sa.Text, "target", "fingerprint", "conditions", "decision"),
        *_required(sa.Boolean, "finished"),
        sa.Column("noise_batch", sa.Text),
        *_required(sa.Text, "body"),
    )
    op.create_table("looks", _key(), _run(), *_required(sa.Boolean, "revealed"), *_required(sa.Text, "made"))
    op.create_table("sign_offs", _key(), _run(), *_required(sa.Text, "person", "verdict", "reason", "made"))
    op.create_table(
        "rollouts",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(sa.Text, "suite", "updated", "body"),
    )
    op.create_table(
        "requests",
        _key(),
        sa.Column("rollout", sa.Text, nullable=False, index=True),
        *_required(sa.Text, "body"),
    )
    op.create_table(
        "rollbacks",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("suite", "candidate")),
        *_required(sa.Text, "body"),
    )
