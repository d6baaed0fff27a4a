"""The current schema. A change here needs a migration, and a new HEAD."""

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    select,
)
from sqlalchemy.types import BigInteger

HEAD = "0002"

# Older revisions that can be read as they are, each with the columns that it lacks, by table.
READABLE_REVISIONS = {"0001": {"results": ("code", "turn")}}

_LONG_KEY = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

# Large text comes last in each row, so that a scan of the other columns does not read it.

runs = Table(
    "runs",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("suite", Text, nullable=False),
    Column("started", Text, nullable=False),
    Column("recheck_of", Text),
    Column("plan", Text, nullable=False),
)

endings = Table(
    "endings",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False, index=True),
    Column("resumable", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

trials = Table(
    "trials",
    metadata,
    Column("run", ForeignKey("runs.key"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("target", Text, nullable=False),
    Column("case_id", Text, nullable=False),
    Column("repeat", Integer, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("rerun", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("latency", Float),
    Column("cost", Float),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("model", Text),
    Column("tries", Integer, nullable=False),
    Column("cut_off", Boolean, nullable=False),
    Column("output_hash", BigInteger, nullable=False),
    Column("gap", Text),
    Column("user_cost", Float),
    Column("body", Text),
)

results = Table(
    "results",
    metadata,
    Column("key", _LONG_KEY, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("trial", Integer, nullable=False),
    Column("check_name", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("score", Float),
    Column("reason", Text, nullable=False),
    Column("code", Text, nullable=False, server_default=""),
    Column("turn", Integer),
    Index("ix_results_trial", "run", "trial"),
)

rulings = Table(
    "rulings",
    metadata,
    Column("key", _LONG_KEY, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("trial", Integer, nullable=False),
    Column("check_name", Text, nullable=False),
    Column("judge", Text, nullable=False),
    Column("item", Text, nullable=False, index=True),
    Column("verdict", Text, nullable=False),
    Column("confidence", Float),
    Column("labelled_by", Text),
    Column("models", Text, nullable=False),
    Column("calls", Integer, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("cost", Float, nullable=False),
    Index("ix_rulings_trial", "run", "trial"),
)

blocker_failures = Table(
    "blocker_failures",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("target", Text, nullable=False),
    Column("target_fingerprint", Text, nullable=False, index=True),
    Column("case_id", Text, nullable=False),
    Column("check_record", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

dismissals = Table(
    "dismissals",
    metadata,
    Column("failure", ForeignKey("blocker_failures.key"), primary_key=True),
    Column("person", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("made", Text, nullable=False),
)

summaries = Table(
    "summaries",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("target", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("conditions", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("noise_batch", Text),
    Column("body", Text, nullable=False),
)

looks = Table(
    "looks",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("revealed", Boolean, nullable=False),
    Column("made", Text, nullable=False),
)


sign_offs = Table(
    "sign_offs",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("person", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("made", Text, nullable=False),
)

rollouts = Table(
    "rollouts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("suite", Text, nullable=False),
    Column("updated", Text, nullable=False),
    Column("body", Text, nullable=False),
)

requests = Table(
    "requests",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("rollout", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
)

rollbacks = Table(
    "rollbacks",
    metadata,
    Column("suite", Text, primary_key=True),
    Column("candidate", Text, primary_key=True),
    Column("body", Text, nullable=False),
)


def key_of(run_id: str) -> ColumnElement[int]:
    return select(runs.c.key).where(runs.c.id == run_id).scalar_subquery()
