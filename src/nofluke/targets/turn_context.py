"""The context of one turn of a conversation."""

import dataclasses
import functools
from typing import Any

from nofluke.core.places import plain
from nofluke.core.target import Context
from nofluke.core.values import Fields


class _TurnContext(Context):
    """A target may edit its history, so each turn has a copy. Making every one would take quadratic time."""

    _all_turns: list[dict[str, Any]]

    @functools.cached_property
    def history(self) -> list[dict[str, Any]]:
        earlier = self._all_turns[: 2 * (self.turn - 1)]
        return [message.copy() if type(message["content"]) is str else plain(message) for message in earlier]


def turn_context(first: Context, turn: int, said: Any, all_turns: list[dict[str, Any]]) -> Context:
    """`all_turns` has two messages for each turn so far. It is copied only if `history` is read."""
    values = {field.name: getattr(first, field.name) for field in dataclasses.fields(Context)}
    values.update(turn=turn, fields=Fields({**first.fields, "input": plain(said)}))
    context = _TurnContext(**values)
    # The constructor set `history`, which would hide the property that copies it on first use.
    del vars(context)["history"]
    vars(context)["_all_turns"] = all_turns
    return context
