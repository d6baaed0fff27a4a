"""What happened when a target was asked, and what a check made of it."""

import dataclasses
import itertools
from dataclasses import dataclass, field
from enum import Flag, StrEnum
from typing import Any, Final, Literal, NamedTuple

from nofluke.core.judge import Ruling
from nofluke.core.values import Fields, as_text

NOT_GIVEN: Final[Any] = ...

Ending = Literal["complete", "cut_off", "refused"]


class Evidence(Flag):
    """What a trial captured. Not captured differs from empty: a check cannot pass on it."""

    # These numbers are stored with every trial. Never change one; give a new member the next power of two.
    NOTHING = 0
    OUTPUT = 1
    LATENCY = 2
    TOKENS = 4
    COST = 8
    TOOL_CALLS = 16
    RETRIEVED = 32
    STATE = 64
    TOUCHED = 128
    SEARCH = 256  # RETRIEVED was reported or seen, and not just inferred from a retriever's mark


class Status(StrEnum):
    ANSWERED = "answered"
    CRASHED = "crashed"  # the target's fault
    UNAVAILABLE = "unavailable"  # missing evidence


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNCERTAIN = "uncertain"
    ERROR = "error"


class Slot(NamedTuple):
    """The place of one trial in a run."""

    target: str
    case: str
    repeat: int  # from 0
    attempt: int = 1
    rerun: bool = False  # an extra trial of a suspect case, which stays out of the suite's rate


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Any  # the text itself where it was not valid JSON
    result: Any = None
    error: str | None = None
    fault: str | None = None  # the planned one that struck it
    marked: Literal["live", "replayed"] | None = None  # where @nofluke.tool saw it
    lossy: bool = False  # its result would not come back from a recording as it was


@dataclass(frozen=True, slots=True)
class Document:
    id: str | None
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    rank: int = 0  # from 1, within its turn


class Touch(NamedTuple):
    """Something outside the process that a Python target reached."""

    how: str  # reads, writes, connects to or runs
    what: str


class Page(NamedTuple):
    """A browser's page as a trial left it."""

    url: str
    tree: str  # the accessibility tree
    console_errors: list[str]
    failed_requests: list[str]
    screenshots: list[str]  # PNG in base64, the last one last


class Turn(NamedTuple):
    """How one turn of a conversation ended. Its steps follow its user's message."""

    output: Any
    raw: str | None
    ending: Ending
    documents: int  # how many of the trial's are its own
    state: Any
    latency: float | None


class Rejection(NamedTuple):
    """The 4xx that ended a trial."""

    status: int
    wording: str


Step = Message | ToolCall


@dataclass(frozen=True, slots=True)
class Reply:
    """What a target returns when it has more to report than its output."""

    output: Any = NOT_GIVEN  # if left out, the last assistant message
    messages: list[Any] | None = field(default=None, kw_only=True)  # OpenAI or Anthropic shape
    retrieved: list[Any] | None = field(default=None, kw_only=True)
    state: Any = field(default=None, kw_only=True)
    input_tokens: int | None = field(default=None, kw_only=True)
    output_tokens: int | None = field(default=None, kw_only=True)
    cost: float | None = field(default=None, kw_only=True)  # US dollars
    latency: float | None = field(default=None, kw_only=True)  # seconds; measured if left out
    model: str | None = field(default=None, kw_only=True)
    reasoning: str | None = field(default=None, kw_only=True)  # kept, and never checked
    ending: Ending = field(default="complete", kw_only=True)
    fields: dict[str, Any] | None = field(default=None, kw_only=True)  # anything else, for checks to read


@dataclass(frozen=True, slots=True)
class Trial:
    """One call of a target on one case, or one conversation. Without an answer, it holds what came before."""

    slot: Slot
    status: Status = Status.ANSWERED
    problem: str | None = None  # why there is no answer
    captured: Evidence = Evidence.NOTHING
    output: Any = None
    raw: str | None = None  # the text before inline reasoning was taken out
    reasoning: str | None = None
    ending: Ending = "complete"
    steps: tuple[Step, ...] = ()
    retrieved: tuple[Document, ...] = ()
    state: Any = None
    fields: Fields = field(default_factory=Fields)
    latency: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    model: str | None = None
    tries: int = 1  # 0 where a failure was withdrawn, since it was not the feature's
    turns: tuple[Turn, ...] = ()
    page: Page | None = None
    discarded: tuple[Document, ...] = ()  # a search returned them, and the target did not report them
    touched: tuple[Touch, ...] = ()
    watched: tuple[str, ...] | None = None  # the tools whose calls would show; None for all
    gap: str | None = None  # what it was meant to test and did not
    user_cost: float | None = None  # of a simulated user
    scores: dict[str, float] = field(default_factory=dict)  # of a composite's parts, while it is checked
    rejection: Rejection | None = None  # for the runner to compare with others; it is not stored

    @property
    def text(self) -> str:
        """The output as text. Data is written as JSON."""
        return as_text(self.output)

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [step for step in self.steps if isinstance(step, ToolCall)]

    def numbered_steps(self) -> list[tuple[int | None, Step]]:
        """Each with its turn, or with None where there is only one."""
        opens = [isinstance(step, Message) and step.role == "user" for step in self.steps]
        several = sum(opens) > 1
        turns = itertools.accumulate(map(int, opens))
        return [
            (max(1, turn) if several else None, step) for turn, step in zip(turns, self.steps, strict=True)
        ]


@dataclass(frozen=True, slots=True)
class Result:
    """The outcome of one check on one trial.

    `reason` is a sentence for people, and its wording may change. `code` names the same reason for
    programs, in a few snake_case words that stay the same from trial to trial.

    Example:
        Result.of("refund" in trial.text, "no refund is offered", code="no_refund")
    """

    outcome: Outcome
    reason: str = ""
    score: float | None = None
    ruling: Ruling | None = None  # for a judged check
    code: str = field(default="", kw_only=True)
    turn: int | None = field(default=None, kw_only=True)  # from 1; None if it is about the whole trial

    @property
    def explained(self) -> str:
        """The reason, with who gave it if a judge did."""
        ruling = self.ruling
        if ruling is None or (ruling.verdict == Outcome.ERROR and not ruling.labelled_by):
            return self.reason
        sure = "" if ruling.confidence is None else f" (confidence {ruling.confidence:g})"
        label = f"labelled {self.outcome.upper()} by {ruling.labelled_by}; " if ruling.labelled_by else ""
        return f"{label}the judge says {ruling.verdict.upper()}{sure}: {self.reason}"

    def in_turn(self, turn: int | None) -> "Result":
        """This result, pointed at one turn of a conversation. With None, it stays as it is."""
        if turn is None:
            return self
        return dataclasses.replace(self, reason=f"turn {turn}: {self.reason}", turn=turn)

    @classmethod
    def of(cls, passed: bool, reason: str = "", *, code: str = "", score: float | None = None) -> "Result":
        """A pass or a failure. The code names a cause of failure, so a pass drops it."""
        if not passed:
            return cls(Outcome.FAIL, reason, score, code=code)
        if not reason and score is None:
            return _PLAIN_PASS
        return cls(Outcome.PASS, reason, score)

    @classmethod
    def error(cls, reason: str, *, code: str = "") -> "Result":
        """The check could not tell. This is missing evidence, never a pass."""
        return cls(Outcome.ERROR, reason, code=code)


# Most results are bare passes, so they share one object.
_PLAIN_PASS = Result(Outcome.PASS)
