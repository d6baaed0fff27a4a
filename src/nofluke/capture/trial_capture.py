"""The record of what the user's code does during one trial, and how that code finds the record.

Trials run at once in one process, and a marked tool is not told which of them called it. So the record
travels in a context variable, which tasks and nofluke's own threads inherit. A thread that the user's code
starts does not inherit it. If only one trial is running, such a thread must be that trial's. If several
are, each is marked as having lost calls, so that no check passes on a record that may be incomplete.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, Token
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from nofluke.capture.trial_work import TrialWork
from nofluke.core.trial import ToolCall, Touch

if TYPE_CHECKING:
    from nofluke.capture.faults import Fault
    from nofluke.capture.recorded_calls import RecordedCalls
    from nofluke.capture.seen_call import SeenRequest

_NO_TRIAL: Literal[False] = False  # marks a run's own code, such as a check
# None is code whose origin is unknown, such as a thread that a target started.
_CURRENT: ContextVar["TrialCapture | Literal[False] | None"] = ContextVar("nofluke_capture", default=None)
_ACTIVE: set["TrialCapture"] = set()  # the captures whose targets are being called at this moment


class TrialCapture:
    """One trial's record. The executor enters it, as a context manager, round each call of the target."""

    def __init__(
        self,
        root: Path,
        faults: Sequence["Fault"] = (),
        world: Any = None,
        recorded_calls: "RecordedCalls | None" = None,
        documents_in: Callable[[Any], list[Any] | None] | None = None,
    ) -> None:
        # What the trial is set up with.
        self.root = root  # its working folder
        self.faults = faults
        self.world = world  # what its fixture yielded
        self.recorded_calls = recorded_calls  # set where tools are replayed
        self.documents_in = documents_in  # finds a framework's documents in what a search returned
        self.attached: set[str] = set()  # the paths of its case's files, whose reading is not noted

        # What was seen.
        self.calls: list[ToolCall] = []
        self.documents: list[Any] = []  # as retrieving tools returned them
        self.spans: list[Any] = []  # OpenTelemetry's
        self.sdk_calls: list[SeenRequest] = []
        self.message_ids: set[str] = set()  # of the messages that a framework returned in earlier turns
        self.touched: dict[Touch, None] = {}  # a set that keeps its order
        self.files_read: set[Path] = set()  # in the project; all trials of a target share one set
        self.fired: set[int] = set()  # indexes into `faults`
        self.unplanted: set[int] = set()  # those of injections whose call gave no text to plant in
        self.running = 0  # tool calls that have begun and not ended
        self.work = TrialWork()
        self.replay_counts: dict[str, int] = {}  # how often each call was replayed, by `RecordedCalls.key`
        self._call_counts: dict[str, int] = {}  # by the tool's name

        # Reasons to distrust what was seen.
        self.unrecorded: str | None = None  # describes a call that the recordings lack
        self.skipped_a_write = False  # a tool that writes was replayed, so the state says nothing
        self.lost_calls = False  # a call was made that may or may not be this trial's
        self.lost_sdk_calls: list[SeenRequest] = []  # calls of a model that may or may not be this trial's
        self.vouches_for_calls = False  # the target wrote out its messages, so those hide no tool call
        self.has_answered = False  # from then on, a call is late
        self.late_calls: list[str] = []  # the first late call's tool; all trials of a target share one list

        self._token: Token[Any]

    def __enter__(self) -> Self:
        self._token = _CURRENT.set(self)
        _ACTIVE.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _ACTIVE.discard(self)
        _CURRENT.reset(self._token)

    def relative(self, text: str) -> str:
        """The text without a leading working folder, so a path reads the same in every trial and machine."""
        return text.removeprefix(f"{self.root}{os.sep}")

    def count_call(self, tool: str) -> "Fault | None":
        """Count a call of this tool, and return the fault that is planned for the call, if any."""
        if self.has_answered and not self.late_calls:
            self.late_calls.append(tool)
        number = self._call_counts.get(tool, 0) + 1
        self._call_counts[tool] = number
        for index, fault in enumerate(self.faults):
            if fault.tool == tool and fault.call in (number, "every"):
                if fault.fault != "injection":  # which fires only once it is planted
                    self.fired.add(index)
                return fault
        return None


def context_captures() -> tuple[TrialCapture, ...] | None:
    """The running code's trial, by its context. Empty outside trials, and None if the origin is unknown."""
    current = _CURRENT.get()
    if current is None:
        return None
    return () if current is _NO_TRIAL else (current,)


def active_captures() -> tuple[TrialCapture, ...]:
    """The captures of the trials whose targets are being called at this moment."""
    return tuple(_ACTIVE)


def possible_captures() -> Sequence[TrialCapture]:
    """The captures of all trials that the running code could belong to."""
    captures = context_captures()
    return active_captures() if captures is None else captures


def current_capture() -> TrialCapture | None:
    """The capture of the trial that the running code belongs to, or None.

    The caller has a call or a span to record. If several trials could own it, all are marked as incomplete.
    """
    captures = possible_captures()
    if len(captures) == 1:
        return captures[0]
    for capture in captures:
        capture.lost_calls = True
        if capture.recorded_calls:
            capture.unrecorded = "a call in a thread that belongs to no trial"
    return None


@contextlib.contextmanager
def as_work_of_its_trial() -> Iterator[None]:
    """Count the block among the running code of the trial whose context it is in, if any."""
    current = _CURRENT.get()
    if not current:
        yield
        return
    current.work.begin()
    try:
        yield
    finally:
        current.work.end()


@contextlib.contextmanager
def outside_trials() -> Iterator[None]:
    """Mark the code in the block as belonging to no trial, even while trials are running."""
    token = _CURRENT.set(_NO_TRIAL)
    try:
        yield
    finally:
        _CURRENT.reset(token)
