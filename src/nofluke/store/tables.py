"""The current schema. A change here needs a migration, and a new HEAD.

A run has an `id`, which people see, and a `key`, which the other tables refer to and which differs from store
to store. Columns hold what queries filter on or add up; the rest of a record is JSON in a `body` or `plan`.
That large text comes last in each row, so that a scan of the other columns does not read it. Times are text
in ISO 8601.
"""

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    select,
)
from sqlalchemy.types import BigInteger

from nofluke.core.run import CHOICE_ID_PREFIX, TRY_ID_PREFIX

HEAD = "0005"  # the newest revision in migrations/versions

# Older revisions that can be read as they are, each with the columns that it lacks, by table.
_ADDED_FOR_SIGN_OFFS = {
    "sign_offs": ("decision", "stored_trials"),
    "withdrawals": ("sign_off", "person", "reason", "made"),
}
_ADDED_FOR_FILES = {"file_contents": ("digest", "content"), "file_uses": ("run", "digest")}
READABLE_REVISIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "0001": {"results": ("code", "turn", "step", "detail"), **_ADDED_FOR_SIGN_OFFS, **_ADDED_FOR_FILES},
    "0002": {"results": ("step", "detail"), **_ADDED_FOR_SIGN_OFFS, **_ADDED_FOR_FILES},
    "0003": {"results": ("detail",), **_ADDED_FOR_FILES},
    "0004": {**_ADDED_FOR_FILES},
}

# SQLite numbers rows by itself only for a key of type INTEGER, which there has 64 bits anyway.
_LONG_KEY = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

# What a run set out to do: a `Run`.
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

# A `RunEnd` for each time that a run started or stopped. The newest one counts.
endings = Table(
    "endings",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False, index=True),
    Column("resumable", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

# Trials are numbered from 1 within their run. A slot that was tried again has several, and the last counts.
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
    Column("body", Text),  # null once the run is pruned
)

# What each check made of each trial. A check that was tried again has several rows, and the last counts.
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
    Column("step", Integer),
    Column("detail", Text),
    Index("ix_results_trial", "run", "trial"),
)

# For a judged result, the judge's own verdict and what it cost.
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

# Kept apart from `results`, so that later runs find them by the target's fingerprint, even after pruning.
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

# A person's decision that a blocker failure no longer counts.
dismissals = Table(
    "dismissals",
    metadata,
    Column("failure", ForeignKey("blocker_failures.key"), primary_key=True),
    Column("person", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("made", Text, nullable=False),
)

# One target's counts in one run, so that history need not read the trials.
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

# Each time that held-back cases were run, or their text revealed.
looks = Table(
    "looks",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("revealed", Boolean, nullable=False),
    Column("made", Text, nullable=False),
)

# A person's word on a run's decision.
sign_offs = Table(
    "sign_offs",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("run", ForeignKey("runs.key"), nullable=False),
    Column("person", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("made", Text, nullable=False),
    Column("decision", Text),  # the one that the person saw; null in a row from before revision 0003
    Column("stored_trials", Integer),  # how many the run had then; null in the same rows
)

# A person's word that a sign-off no longer stands.
withdrawals = Table(
    "withdrawals",
    metadata,
    Column("sign_off", ForeignKey("sign_offs.key"), primary_key=True),
    Column("person", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("made", Text, nullable=False),
)

# Each image or document once, by the SHA-256 of its content. Its names are in the plans and the trials.
file_contents = Table(
    "file_contents",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# The files that each run holds. Pruning a run deletes its rows.
file_uses = Table(
    "file_uses",
    metadata,
    Column("run", ForeignKey("runs.key"), primary_key=True),
    Column("digest", Text, primary_key=True, index=True),
)

# The last three tables are the canary's. They belong to no run, and their rows are replaced.

# A rollout's counts so far, and how far it has read in its events.
rollouts = Table(
    "rollouts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("suite", Text, nullable=False),
    Column("updated", Text, nullable=False),
    Column("body", Text, nullable=False),
)

# The live requests that failed in a rollout.
requests = Table(
    "requests",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("rollout", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
)

# The primary key lets only one process roll a candidate back.
rollbacks = Table(
    "rollbacks",
    metadata,
    Column("suite", Text, primary_key=True),
    Column("candidate", Text, primary_key=True),
    Column("body", Text, nullable=False),
)


# A condition on `runs`. Tries and choices are stored as runs are, so that their blocker failures stand, but
# they are no part of history.
IS_HISTORY = ~runs.c.id.startswith(TRY_ID_PREFIX) & ~runs.c.id.startswith(CHOICE_ID_PREFIX)


def key_of(run_id: str | ColumnElement[str]) -> ColumnElement[int]:
    """A subquery for the key of the run with this whole id."""
    return select(runs.c.key).where(runs.c.id == run_id).scalar_subquery()
