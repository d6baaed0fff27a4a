"""The grant file, which says how much an agent may do by itself.

The file is a log of every change to the grant, oldest first. Only the last entry is in force.
"""

import dataclasses
import json
import math
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from nofluke.core.errors import describe
from nofluke.core.frozen import frozen

GRANT_FORMAT = 1
GRANTS_FOLDER = "grants"
# From least to most trusted: the agent only reads, it writes once a person approves, or it writes by itself.
LEVELS = ("observe", "recommend", "act")


@frozen
class Grant:
    """One entry of the log. Its field names are the file's keys."""

    id: str  # spending is counted by id, so a new grant starts a new budget
    made: str  # an ISO time
    suite: str
    target: str
    fingerprint: str  # of the version of the agent that earned it
    run: str  # the id of the run that it rests on
    approver: str
    level: str  # one of LEVELS
    tools: list[str]  # the names of those that may be called
    budget: float
    expires: str  # an ISO time with an offset
    suspended: str | None = None  # the reason, if it is

    @property
    def has_expired(self) -> bool:
        return datetime.fromisoformat(self.expires) <= datetime.now(UTC)


def read_grants(path: Path) -> list[Grant]:
    """The file's log, which has at least one entry. Raises OSError or ValueError."""
    try:
        data = json.loads(path.read_text("utf-8-sig"))
        if data["format"] != GRANT_FORMAT:
            raise ValueError("another version of nofluke wrote it")
        log = [Grant(**entry) for entry in data["log"]]
        if not _can_be_enforced(log[-1]):
            raise ValueError("its level, tools, budget or expiry is impossible")
    except (LookupError, TypeError, RecursionError) as error:  # JSON of some other shape
        raise ValueError(f"it is not a grant ({describe(error)})") from None
    return log


def _can_be_enforced(grant: Grant) -> bool:
    """An edited file could otherwise allow too much: no sum is over a budget of NaN, for one."""
    return (
        grant.level in LEVELS
        and isinstance(grant.tools, list)
        and 0 <= grant.budget < math.inf
        and datetime.fromisoformat(grant.expires).tzinfo is not None
    )


def write_grants(path: Path, log: Sequence[Grant]) -> None:
    """Replace the file in one step, so that a guard never reads half of it. Raises OSError."""
    data = {"format": GRANT_FORMAT, "log": [dataclasses.asdict(grant) for grant in log]}
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_suffix(f".{os.getpid()}.part")
    temporary.write_text(json.dumps(data, indent=1) + "\n", "utf-8")
    temporary.replace(path)
