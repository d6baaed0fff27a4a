"""One call of a marked tool during a trial.

The call goes one of three ways: the real function runs, a planned fault takes its place, or its result is
replayed from a recording. Whichever it is, the trial's capture gets one `ToolCall` for it. An
injection is added to the real result or the replayed one, and the record has it too.
"""

import dataclasses
import functools
import inspect
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

from nofluke.capture.return_types import as_return_type, is_json, survives_recording
from nofluke.capture.trial_capture import TrialCapture
from nofluke.core.errors import describe
from nofluke.core.file_objects import read_now
from nofluke.core.files import DESCRIPTION, File, FileChanged
from nofluke.core.plain_data import as_plain, plain_and_files
from nofluke.core.secrets import map_texts
from nofluke.core.tool import Tool, arguments_of, documents_in_result
from nofluke.core.trial import ToolCall
from nofluke.core.values import as_text, quote, texts_in

if TYPE_CHECKING:
    from nofluke.capture.faults import InjectionFault


class WatchedCall:
    """A context manager round the call, which records any exception that leaves it.

    Inside it, pass the function's value to `record_result` if `runs_function` is set, and otherwise
    ask for `result_without_running`. The caller runs the function itself, since it may have to await it.
    """

    def __init__(
        self, capture: TrialCapture, tool: Tool, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._capture = capture
        self._tool = tool
        planned = capture.count_call(tool.name)
        is_injection = planned is not None and planned.fault == "injection"
        self._injection = cast("InjectionFault", planned) if is_injection else None
        self._fault = None if is_injection else planned
        fault_kind = self._fault.fault if self._fault else None
        is_replayed = capture.recorded_calls is not None and capture.recorded_calls.replays(tool)
        self.runs_function = not is_replayed and fault_kind in (None, "lost_response")

        arguments = map_texts(arguments_of(tool.function, args, kwargs, capture.world), capture.relative)
        self._given = (args, kwargs)
        # The call is recorded before it runs, so that one which never returns is seen too.
        self._record = ToolCall(
            tool.name, arguments, fault=fault_kind, marked="replayed" if is_replayed else "live"
        )
        capture.calls.append(self._record)
        if is_replayed and not tool.only_reads:
            capture.skipped_a_write = True

    def __enter__(self) -> Self:
        self._capture.running += 1
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # A cancelled call stays counted as running, which shows that a timeout was spent in the tool.
        if error is None or isinstance(error, Exception):
            self._capture.running -= 1
        if error is not None:
            self._update_record(error=describe(error))

    def _update_record(self, **changes: Any) -> None:
        calls = self._capture.calls
        # Found by identity, since other threads append too, and an equal call may be among theirs.
        index = next(index for index in reversed(range(len(calls))) if calls[index] is self._record)
        self._record = dataclasses.replace(self._record, **changes)
        calls[index] = self._record

    def record_result(self, value: Any) -> Any:
        """Record what the tool returned, and give it back for the user's code."""
        is_generator = inspect.isgeneratorfunction(self._tool.function)
        if is_generator:
            value = list(value)
        result, found = plain_and_files(value)
        files = tuple(map(_read_if_unchanged, found))
        # A recording holds only a file's description.
        lossy = bool(files) or not survives_recording(value, result, self._tool.function)
        self._update_record(result=result, lossy=lossy, files=files)
        if self._injection:
            value = self._planted(value, self._injection)
            result = self._record.result
        if self._fault:  # only "lost_response" lets a call get this far
            raise self._timeout()
        if self._tool.retrieves and result is not None:
            documents_in = self._capture.documents_in
            documents = documents_in(value) if documents_in else None
            self._capture.documents += documents_in_result(result) if documents is None else documents
        return iter(value) if is_generator else value

    def _planted(self, value: Any, injection: "InjectionFault") -> Any:
        """The value with the instruction in it, or as it was if it has no text that a trial would show."""
        # Late, so that marking a tool in production stays cheap.
        from nofluke.capture.planting import with_instruction
        from nofluke.core.injection import holds_instruction

        index = self._capture.faults.index(injection)
        planted = with_instruction(value, injection.instruction)
        result = as_plain(planted)
        if not holds_instruction(as_text(result), injection.instruction):
            self._capture.unplanted.add(index)
            return value
        self._capture.fired.add(index)
        self._update_record(result=result, fault=injection.fault)
        return planted

    def result_without_running(self) -> Any:
        """What the planned fault or the recording gives in the function's place. Either may raise."""
        fault = self._fault
        if fault is None or fault.fault == "lost_response":
            return self.record_result(self._replayed_result())
        if fault.fault == "timeout":
            raise self._timeout()
        if fault.fault == "error":
            raise ConnectionError(f"{self._tool.name} failed: service unavailable")
        self._update_record(result=fault.returns)
        return as_plain(fault.returns)  # a copy, since every trial of the case gets the same garbage

    def _timeout(self) -> TimeoutError:
        return TimeoutError(f"{self._tool.name} timed out")

    def _replayed_result(self) -> Any:
        recorded_calls = self._capture.recorded_calls
        assert recorded_calls is not None
        name, arguments, function = self._tool.name, self._record.arguments, self._tool.function
        entry = recorded_calls.next_entry(name, arguments, self._capture.replay_counts)
        if entry is None and self._arguments_with_bytes_as_text != arguments:
            entry = recorded_calls.next_entry(
                name, self._arguments_with_bytes_as_text, self._capture.replay_counts
            )
        if entry is None:
            self._fail_as_unrecorded(f"{name}({quote(arguments, 300)})")
        if entry.lossy and any(map(DESCRIPTION.fullmatch, texts_in(entry.result))):
            self._fail_as_unrecorded(f"the file that {name} returns, as a recording keeps only its name")
        result = as_return_type(recorded_calls.replay(entry, function), function)
        if entry.lossy and is_json(result):  # the real result was an object, and this could not be made one
            self._fail_as_unrecorded(
                f"what {name} returns, as it is not JSON data. Annotate its exact return type"
            )
        return result

    @functools.cached_property
    def _arguments_with_bytes_as_text(self) -> Any:
        """The arguments as older recordings have them, in which an image's bytes were read as UTF-8."""
        args, kwargs = self._given
        args = tuple(map(_decoded, args))
        kwargs = {name: _decoded(value) for name, value in kwargs.items()}
        return map_texts(
            arguments_of(self._tool.function, args, kwargs, self._capture.world), self._capture.relative
        )

    def _fail_as_unrecorded(self, description: str) -> NoReturn:
        # The capture is told too, since the user's code may catch the exception and answer anyway.
        self._capture.unrecorded = description
        raise LookupError(f"there is no recording of {description}")


def _read_if_unchanged(file: File) -> File:
    try:
        return read_now(file)
    except FileChanged:  # watching must never make a tool raise
        return file.without_content()


def _decoded(value: Any) -> Any:
    return value.decode("utf-8", "replace") if isinstance(value, bytes | bytearray) else value
