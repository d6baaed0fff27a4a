"""How much an agent may do by itself. The file holds every change to it, and the last one counts."""

import dataclasses
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from nofluke.core.errors import describe

GRANT_FORMAT = 1
GRANTS_FOLDER = "grants"
LEVELS = ("observe", "recommend", "act")


@dataclass(frozen=True, slots=True)
class Grant:
    id: str  # a budget is spent under it
    made: str
    suite: str
    target: str
    fingerprint: str
    run: str
    approver: str
    level: str
    tools: list[str]
    budget: float
    expires: str
    suspended: str | None = None  # why

    @property
    def has_expired(self) -> bool:
        return datetime.fromisoformat(self.expires) <= datetime.now(UTC)


def read_grants(path: Path) -> list[Grant]:
    """Oldest first. Raises OSError or ValueError."""
    try:
        data = json.loads(path.read_text("utf-8-sig"))
        if data["format"] != GRANT_FORMAT:
            raise ValueError("another version of nofluke wrote it")
        log = [Grant(**entry) for entry in data["log"]]
        last = log[-1]
        is_sound = last.level in LEVELS and isinstance(last.tools, list) and 0 <= last.budget < math.inf
        if not is_sound or datetime.fromisoformat(last.expires).tzinfo is None:
            raise ValueError("its level, tools, budget or expiry is impossible")
    except (LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"it is not a grant ({describe(error)})") from None
    return log


def write_grants(path: Path, log: Sequence[Grant]) -> None:
    """In one step, so that a guard never reads half of it. Raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.part")
    partial.write_text(
        json.dumps({"format": GRANT_FORMAT, "log": list(map(dataclasses.asdict, log))}, indent=1) + "\n"
    )
    partial.replace(path)
