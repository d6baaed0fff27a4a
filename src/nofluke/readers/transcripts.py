"""Joins calls into a turn and turns into a conversation, and takes a conversation apart again."""

import dataclasses
import functools
import itertools
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from nofluke.core.trial import Evidence, Message, Step, ToolCall, Trial, Turn
from nofluke.readers.replies import without_reasoning


def with_calls(steps: Sequence[Step], calls: Sequence[ToolCall]) -> tuple[Step, ...]:
    """Adds calls that were seen first hand. One that the steps tell of already counts once."""
    found, position = list(steps), 0
    untold = [index for index, step in enumerate(found) if isinstance(step, ToolCall)]
    extra: dict[int, list[Step]] = {}
    if found and _says(found[-1], "assistant"):
        position = untold[0] if untold else len(found) - 1
    else:
        position = untold[0] if untold else len(found)
    for call in calls:
        named = [index for index in untold if getattr(found[index], "name", None) == call.name]
        same = [index for index in named if getattr(found[index], "arguments", None) == call.arguments]
        if named:
            index = (same or named)[0]
            untold.remove(index)
            found[index], position = call, index + 1
        else:
            extra.setdefault(position, []).append(call)
    return tuple(step for i in range(len(found) + 1) for step in (*extra.get(i, ()), *found[i : i + 1]))


def _says(step: Step, role: str) -> bool:
    return isinstance(step, Message) and step.role == role


def joined(parts: Sequence[Trial]) -> Trial:
    """One after the other. The last gives the output."""
    if len(parts) == 1:
        return parts[0]

    def total(name: str) -> Any:
        known = [value for part in parts if (value := getattr(part, name)) is not None]
        return sum(known) if known else None

    each = [part.captured for part in parts]
    # Most turns retrieve nothing, and say nothing of it. Only the last can tell the final state.
    retrieves = functools.reduce(operator.or_, each) & (Evidence.RETRIEVED | Evidence.SEARCH)
    captured = functools.reduce(operator.and_, each) | retrieves | each[-1] & Evidence.STATE
    return dataclasses.replace(
        parts[-1],
        captured=captured,
        steps=tuple(step for part in parts for step in part.steps),
        retrieved=tuple(document for part in parts for document in part.retrieved),
        discarded=tuple(document for part in parts for document in part.discarded),
        page=next((part.page for part in reversed(parts) if part.page), None),
        model=next((part.model for part in reversed(parts) if part.model), None),
        watched=next((part.watched for part in parts if part.watched is not None), None),
        **{name: total(name) for name in ("latency", "cost", "input_tokens", "output_tokens")},
    )


def new_steps(steps: Sequence[Step], said: str, earlier: Sequence[tuple[str, Trial]]) -> tuple[Step, ...]:
    """Without the earlier turns, which many targets report again. In doubt, a step stays."""
    cut = _opening_of_last(steps, itertools.chain((text for text, _ in earlier), [said]))
    if earlier and cut is None:  # it may keep only the latest turns
        exact = [i for i, step in enumerate(steps) if step == Message("user", said)]
        cut = exact[-1] if exact and Message("user", earlier[-1][0]) in steps[: exact[-1]] else None
    if not earlier or cut is None:
        return tuple(steps)
    repeated = [step for step in steps[:cut] if isinstance(step, ToolCall)]
    known = Counter(call.name for _, part in earlier for call in part.tool_calls) if repeated else Counter()
    fresh = []
    for call in repeated:
        known[call.name] -= 1
        fresh += [call] * (known[call.name] < 0)
    return (*fresh, *steps[cut:])


def _opening_of_last(steps: Sequence[Step], user_messages: Iterable[str]) -> int | None:
    """The step that holds the last of these messages, if the steps hold all of them in order."""
    asked = (
        (i, step.text) for i, step in enumerate(steps) if isinstance(step, Message) and step.role == "user"
    )
    opening = None
    for wanted in user_messages:
        opening = next((i for i, text in asked if wanted in text), None)
        if opening is None:
            break
    return opening


def conversation(turns: Sequence[tuple[str, Trial]]) -> Trial:
    """From what the user said in each turn, and what came of it."""
    parts, ends = [], []
    for said, part in turns:
        steps = [
            Message("prompt", step.text) if isinstance(step, Message) and step.role == "user" else step
            for step in part.steps
            if step != Message("user", said)
        ]
        if Evidence.OUTPUT in part.captured:
            if not steps or steps[-1] not in [
                Message("assistant", text) for text in (part.text, part.raw or "")
            ]:
                steps.append(Message("assistant", part.raw or part.text))
            ends.append(
                Turn(part.output, part.raw, part.ending, len(part.retrieved), part.state, part.latency)
            )
        parts.append(dataclasses.replace(part, steps=(Message("user", said), *steps)))
    return dataclasses.replace(joined(parts), turns=tuple(ends))


def turns_of(trial: Trial) -> list[Trial]:
    """Each turn as a trial of its own. A recorded transcript splits at its user's messages."""
    groups: dict[int, list[Step]] = {}
    for turn, step in trial.numbered_steps():
        groups.setdefault(turn or 1, []).append(step)
    if len(groups) < 2 and not trial.turns:
        return [trial]
    found, documents = [], iter(trial.retrieved)
    for index, steps in enumerate(groups.values()):
        replies = [step.text for step in steps if isinstance(step, Message) and step.role == "assistant"]
        part = dataclasses.replace(trial, steps=tuple(steps), turns=(), raw=None)
        if index < len(trial.turns):
            end = trial.turns[index]._asdict()
            own = tuple(itertools.islice(documents, end.pop("documents")))
            captured = trial.captured & ~Evidence.STATE | Evidence.OUTPUT
            captured |= Evidence.NOTHING if end["state"] is None else Evidence.STATE
            discarded = trial.discarded if index == len(groups) - 1 else ()
            part = dataclasses.replace(part, **end, retrieved=own, discarded=discarded, captured=captured)
        elif replies:
            last = index == len(groups) - 1
            captured = trial.captured if last else trial.captured & ~Evidence.STATE
            part = dataclasses.replace(part, output=without_reasoning(replies[-1]), captured=captured)
        elif any(isinstance(step, ToolCall) for step in steps) or trial.turns:
            part = dataclasses.replace(part, output="", retrieved=tuple(documents))
        else:
            continue  # the user had the last word
        found.append(part)
    return found or [trial]
