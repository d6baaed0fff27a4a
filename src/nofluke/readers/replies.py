"""Makes a trial of whatever a target returned."""

import dataclasses
import functools
import re
from collections.abc import Sequence
from typing import Any

from nofluke.core.files import File
from nofluke.core.returned_data import FromObject
from nofluke.core.target import OnPage, Traced
from nofluke.core.trial import NOT_GIVEN, Evidence, Message, Reply, Slot, Step, ToolCall, Trial
from nofluke.core.usage import total_usage
from nofluke.core.values import Fields, as_number, parse_json, quote
from nofluke.readers.json_copies import as_data, data_and_files, data_holding_files
from nofluke.readers.message_files import GENERATES_AN_IMAGE
from nofluke.readers.messages import read_documents, read_steps
from nofluke.readers.returned_files import held_in_output, held_in_steps, without_copies_of

_THOUGHT = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_LARGEST_MEASURE = 1e15  # a float still holds every whole number up to here


def trial_from(reply: Reply, slot: Slot, measured: float | None = None) -> Trial:
    """The trial for a reply. `measured` is the latency, unless the reply gives its own.

    Raises ValueError if the reply cannot be stored.
    """
    if isinstance(reply, Traced):
        return dataclasses.replace(reply.trial, slot=slot)
    if reply.model_calls and not _states_its_totals(reply):
        reply = _with_totals(reply)
    steps = () if reply.messages is None else held_in_steps(read_steps(data_holding_files(reply.messages)))
    if isinstance(reply, OnPage):
        steps = tuple(Message("browser", action) for action in reply.actions)
    output, files_beside = _output_of(reply, steps)
    latency = _measure("latency", measured if reply.latency is None else reply.latency)
    input_tokens = _measure("input_tokens", reply.input_tokens)
    output_tokens = _measure("output_tokens", reply.output_tokens)
    page = reply.page if isinstance(reply, OnPage) else None
    captured = _evidence(
        output=output is not NOT_GIVEN,
        latency=latency is not None,
        tokens=input_tokens is not None or output_tokens is not None,
        cost=reply.cost is not None,
        tool_calls=reply.messages is not None,
        retrieved=reply.retrieved is not None,
        state=reply.state is not None,
        accessibility=page is not None and page.violations is not None,
    )
    output, files_inside = data_and_files(None if output is NOT_GIVEN else output)
    final = without_reasoning(output) if isinstance(output, str) else output
    trial = Trial(
        slot,
        captured=captured,
        output=final,
        raw=None if final is output else output,
        reasoning=as_data(reply.reasoning),
        ending=reply.ending,
        steps=steps,
        retrieved=() if reply.retrieved is None else read_documents(as_data(reply.retrieved)),
        state=as_data(reply.state),
        fields=Fields(as_data(reply.fields) or {}),
        page=page,
        latency=latency,
        input_tokens=None if input_tokens is None else int(input_tokens),
        output_tokens=None if output_tokens is None else int(output_tokens),
        cost=_measure("cost", reply.cost),
        model=None if reply.model is None else str(reply.model),
        model_calls=tuple(reply.model_calls),
        files=held_in_output([*files_inside, *files_beside]) if files_inside or files_beside else (),
    )
    return _with_object(trial, reply) if isinstance(reply, FromObject) else trial


def _with_object(trial: Trial, reply: FromObject) -> Trial:
    """The trial with what only a reply that was read from a framework's object has."""
    trial = dataclasses.replace(trial, returned=without_copies_of(trial, reply.returned), gap=reply.warning)
    if reply.has_every_call:
        return trial
    # A model's last message shows its own calls, and says nothing of other tools.
    if called := {call.name for call in trial.tool_calls}:
        return dataclasses.replace(trial, watched=tuple(sorted(called)))
    return dataclasses.replace(trial, captured=trial.captured & ~Evidence.TOOL_CALLS)


def _states_its_totals(reply: Reply) -> bool:
    return reply.input_tokens is not None and reply.output_tokens is not None and bool(reply.model)


def _with_totals(reply: Reply) -> Reply:
    """The reply with the tokens and the model that its calls give, where it states none itself."""
    usage = total_usage(reply.model_calls)
    return dataclasses.replace(
        reply,
        input_tokens=usage.input if reply.input_tokens is None else reply.input_tokens,
        output_tokens=usage.output if reply.output_tokens is None else reply.output_tokens,
        model=reply.model or reply.model_calls[-1].model,
    )


def _output_of(reply: Reply, steps: tuple[Step, ...]) -> tuple[Any, tuple[File, ...]]:
    """The output, which is the assistant's last message unless it is given, and the files beside its text."""
    if not steps:
        return reply.output, ()
    text = _last_text_in(steps)
    is_last_message = reply.output is NOT_GIVEN or (type(reply.output) is str and reply.output == text)
    if not is_last_message:
        return reply.output, ()
    files = files_of_answer(steps)
    if not files or text.strip():
        return text, files
    return files_as_output(files), ()


def files_as_output(files: Sequence[File]) -> File | list[File]:
    """The output of an answer that is only these files."""
    return files[0] if len(files) == 1 else list(files)


def _last_text_in(steps: tuple[Step, ...]) -> Any:
    """The assistant's last message. A model that only called tools has answered with an empty text."""
    for step in reversed(steps):
        if isinstance(step, Message) and step.role == "assistant":
            return step.text
    return "" if any(isinstance(step, ToolCall) for step in steps) else NOT_GIVEN


def files_of_answer(steps: Sequence[Step]) -> tuple[File, ...]:
    """The files that the assistant gave in its last turn: in its messages, or drawn by its provider."""
    files: list[File] = []
    has_answered = False
    for step in reversed(steps):
        if isinstance(step, ToolCall):
            is_answer = step.name == GENERATES_AN_IMAGE
        elif step.role == "user" and has_answered:
            break
        else:
            is_answer = step.role == "assistant"
        if is_answer:
            has_answered = True
            files[:0] = step.files
    return tuple(files)


@functools.cache  # combining flags is slow, and this runs for every trial
def _evidence(**is_present: bool) -> Evidence:
    """The members of Evidence that are named with True."""
    captured = Evidence.NOTHING
    for name, present in is_present.items():
        if present:
            captured |= Evidence[name.upper()]
    return captured


def without_reasoning(text: str) -> str:
    """The text without `<think>` blocks. Either tag may be missing; inside JSON they are only text."""
    if "<" not in text or not (_THOUGHT.search(text) or _THOUGHT_END.search(text)):
        return text
    try:
        parse_json(text)
    except ValueError:
        without_blocks = _THOUGHT.sub("", text)
        # Some servers put the opening tag in the prompt, so all before a lone closing tag is reasoning.
        return _THOUGHT_END.split(without_blocks)[-1].strip()
    return text


def _measure(name: str, value: Any) -> float | None:
    if value is None:
        return None
    is_usual = type(value) is int or (type(value) is float and name in ("latency", "cost"))  # not a bool
    if is_usual and 0 <= value < _LARGEST_MEASURE:
        return value  # type: ignore[no-any-return]
    number = as_number(value if isinstance(value, int | float) else str(value))
    if number is None or not 0 <= number < _LARGEST_MEASURE:
        raise ValueError(f"{name} must be a number, 0 or more, not {quote(value)}")
    if name.endswith("tokens") and not number.is_integer():
        raise ValueError(f"{name} must be a whole number without separators, not {quote(value)}")
    return number
