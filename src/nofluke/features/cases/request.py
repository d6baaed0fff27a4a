"""What `nofluke cases add` is asked to do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class AddRequest:
    """Which cases to add, and how to mark them. They come from `input`, from a run, or from a canary."""

    input: str | None = None
    run: str | None = None  # its failed cases; with `case` alone, the latest run
    case: str | None = None  # only this case of the run, whether or not it failed
    canary: bool = False  # the failed requests of a rollout
    rollout: str | None = None  # that rollout's id; by default the latest
    # The suite that is passed along says only where to look for the store, and for the suite that the run or
    # the rollout came from. Otherwise a suite that is passed is the one to add to.
    suite_is_hint: bool = False
    only: Collection[str] | None = None  # add just the cases with these ids, as the preview gives them

    expected: str | None = None  # for all of them
    # What a person typed, by the preview's id and then by field. A blank counts as not filled in.
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    tags: Sequence[str] = ()
    blocker: bool = False
    holdout: bool = False
    to: Path | None = None  # the file to add them to; by default, where the suite's cases are
