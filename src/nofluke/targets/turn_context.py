"""Makes the `Context` for one turn of a conversation.

A target may edit its `history`, so each turn needs a copy of its own. Copying it for every turn would take
time that grows with the square of the conversation's length, and many targets never read it. So the copy is
made when it is first read.
"""

import dataclasses
import functools
from typing import Any

from nofluke.core.places import plain
from nofluke.core.target import Context
from nofluke.core.values import Fields

_MESSAGES_IN_A_TURN = 2  # the user's and the answer


class _TurnContext(Context):
    """A context whose `history` is copied on first use. Unlike its base, it has a `__dict__`."""

    _transcript: list[dict[str, Any]]  # the trial's own list, which goes on growing after this turn

    @functools.cached_property
    def history(self) -> list[dict[str, Any]]:
        earlier = self._transcript[: _MESSAGES_IN_A_TURN * (self.turn - 1)]
        return [_copy_of(message) for message in earlier]


def _copy_of(message: dict[str, Any]) -> dict[str, Any]:
    if type(message["content"]) is str:  # the usual case, in which a shallow copy is enough
        return message.copy()
    deep_copy: dict[str, Any] = plain(message)
    return deep_copy


def turn_context(
    trial_context: Context, turn: int, message: Any, transcript: list[dict[str, Any]]
) -> Context:
    """The trial's context, with this turn's message as the input and the earlier turns as the history."""
    values = {field.name: getattr(trial_context, field.name) for field in dataclasses.fields(Context)}
    values["turn"] = turn
    values["fields"] = Fields({**trial_context.fields, "input": plain(message)})
    context = _TurnContext(**values)
    # The class is frozen, so these go through `vars`. The constructor has set `history`, which would hide
    # the property.
    del vars(context)["history"]
    vars(context)["_transcript"] = transcript
    return context
