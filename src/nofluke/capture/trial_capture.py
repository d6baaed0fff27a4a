"""What happens during one trial. It travels in a context variable, so concurrent trials never mix."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from contextvars import ContextVar, Token
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from nofluke.core.trial import ToolCall, Touch

if TYPE_CHECKING:
    from nofluke.capture.faults import Fault
    from nofluke.capture.recorded_calls import RecordedCalls

# False is a run's own code, such as a check. None is anything else, such as a thread that a target started.
_CURRENT: ContextVar["TrialCapture | Literal[False] | None"] = ContextVar("nofluke_capture", default=None)
_OPEN: set["TrialCapture"] = set()


class TrialCapture:
    def __init__(
        self,
        root: Path,
        faults: Sequence["Fault"] = (),
        world: Any = None,
        recorded_calls: "RecordedCalls | None" = None,
    ) -> None:
        self.recorded_calls = recorded_calls
        self.unrecorded: str | None = None  # a call that the tape lacks
        self.root, self.faults, self.world = root, faults, world
        self.calls: list[ToolCall] = []
        self.documents: list[Any] = []
        self.spans: list[Any] = []
        self.touched: dict[Touch, None] = {}
        self.files_read: set[Path] = set()  # in the project; a target's scenes share one set
        self.made: dict[str, int] = {}
        self.fired: set[int] = set()
        self.has_answered = False
        self.late_calls: list[str] = []  # made after an answer; a target's scenes share one list
        self.skipped_a_write = False  # a replay did, so the state says nothing of the agent
        self.running = 0  # tool calls
        self.lost_calls = False  # one was made that may or may not be this trial's
        self._token: Token[Any]

    def __enter__(self) -> Self:
        self._token = _CURRENT.set(self)
        _OPEN.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _OPEN.discard(self)
        _CURRENT.reset(self._token)

    def relative(self, text: str) -> str:
        """A path inside the working folder reads the same in every trial and on every machine."""
        return text.removeprefix(f"{self.root}{os.sep}")

    def fault_for(self, tool: str) -> "Fault | None":
        """Counts a call."""
        if self.has_answered and not self.late_calls:
            self.late_calls.append(tool)
        self.made[tool] = number = self.made.get(tool, 0) + 1
        for index, fault in enumerate(self.faults):
            if fault.tool == tool and fault.call in (number, "every"):
                self.fired.add(index)
                return fault
        return None


def possible_captures() -> Sequence[TrialCapture]:
    """Those that the running code could belong to."""
    found = _CURRENT.get()
    return (found,) if found else () if found is False or not _OPEN else tuple(_OPEN)


def current_capture() -> TrialCapture | None:
    captures = possible_captures()
    if len(captures) == 1:
        return captures[0]
    for capture in captures:
        capture.lost_calls = True
        if capture.recorded_calls:
            capture.unrecorded = "a call in a thread that belongs to no trial"
    return None


@contextlib.contextmanager
def outside_trials() -> Iterator[None]:
    """Code in here belongs to no trial."""
    token = _CURRENT.set(False)
    try:
        yield
    finally:
        _CURRENT.reset(token)
