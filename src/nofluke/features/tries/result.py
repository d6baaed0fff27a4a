"""What a try gives. The fields of `TriedTrial` are those of `--json`, so they are public."""

from dataclasses import field
from typing import Any

from nofluke.core.frozen import frozen
from nofluke.core.run_end import Stop


@frozen
class TriedCheck:
    """One check's result. `passed` is None for missing evidence. A judge is taken at its word."""

    passed: bool | None
    reason: str
    code: str
    score: float | None
    blocker: bool


@frozen
class TriedToolCall:
    name: str
    arguments: Any
    error: str | None


@frozen
class LastAnswer:
    """The same target's answer to the same case in an earlier run or try."""

    run: str
    output: Any
    passed: bool | None  # under the checks of that time


@frozen
class TriedTrial:
    """One answer with its checks. Secrets are hidden in it, as in the store."""

    case: str
    target: str
    repeat: int  # from 0
    input: Any
    output: Any
    passed: bool | None  # None for missing evidence
    checks: dict[str, TriedCheck]
    problem: str | None  # why there is no answer
    tool_calls: list[TriedToolCall]
    retrieved: list[str]  # the documents' ids
    cut_off: bool
    latency: float | None
    cost: float | None
    last: LastAnswer | None
    reused: bool = False  # under `--watch`, it is the last try's answer, checked again
    checks_changed: bool = True  # false if a reused answer got the very same results
    asked: str | None = None  # the later message of a transcript that the output answered
    # Descriptions of the case's files, and of those in the output.
    attachments: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@frozen
class TryEnd:
    """How a try ended."""

    run: str | None  # its id; None if no case was chosen
    stop: Stop = Stop.FINISHED
    stop_reason: str = ""
    calls: int = 0  # under `--watch`, since the watch began
    cost: float = 0.0
    cut_calls: int = 0  # those of `calls` that gave no answer, since a save cut them short
    budget_calls: int | None = None
    budget_cost: float | None = None
    failed_in: str | None = None  # the run or try that `--failed` meant
    unpinned_targets: list[str] = field(default_factory=list)  # against which no failure can stand
    notes: list[str] = field(default_factory=list)


@frozen
class TryResult:
    """What `nofluke try --json` writes."""

    run: str | None
    calls: int
    cost: float
    spent: float  # the same as `cost`, under the name that a run's report and a choice give it
    stop: Stop
    stop_reason: str
    trials: list[TriedTrial]

    @classmethod
    def of(cls, end: TryEnd, trials: list[TriedTrial]) -> "TryResult":
        return cls(
            run=end.run,
            calls=end.calls,
            cost=end.cost,
            spent=end.cost,
            stop=end.stop,
            stop_reason=end.stop_reason,
            trials=trials,
        )
