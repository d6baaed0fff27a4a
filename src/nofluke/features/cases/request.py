"""What `nofluke cases add` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class AddRequest:
    """Which cases to add, and how to mark them. They come from `input`, from a run, or from a canary."""

    input: str | None = None
    run: str | None = None  # its failed cases; with `case` alone, the latest run
    case: str | None = None  # only this case of the run, whether or not it failed
    canary: bool = False  # the failed requests of a rollout
    rollout: str | None = None  # that rollout's id; by default the latest

    expected: str | None = None
    tags: Sequence[str] = ()
    blocker: bool = False
    holdout: bool = False
    to: Path | None = None  # the file to add them to; by default, where the suite's cases are
