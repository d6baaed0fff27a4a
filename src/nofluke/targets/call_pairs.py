"""Pairs two accounts of a turn's tool calls, such as its spans and what its models asked for."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.trial import ToolCall


def counterparts_of(requested: Sequence[ToolCall], known: Sequence[ToolCall]) -> list[ToolCall | None]:
    """For each request, the known call that it led to, or None. Calls with equal arguments pair first."""
    counterparts: list[ToolCall | None] = [None] * len(requested)
    unpaired = dict(enumerate(known))
    for needs_equal_arguments in (True, False):
        for position, request in enumerate(requested):
            if counterparts[position]:
                continue
            for index, call in unpaired.items():
                arguments_fit = not needs_equal_arguments or call.arguments == request.arguments
                if call.name == request.name and arguments_fit:
                    counterparts[position] = unpaired.pop(index)
                    break
    return counterparts


def filled_in(call: ToolCall, other: ToolCall | None) -> ToolCall:
    """The call, with what another account of it adds. Many spans say only that a tool ran, or failed."""
    if other is None or call.marked or call.arguments not in (None, other.arguments):
        return call
    return dataclasses.replace(
        call,
        arguments=other.arguments,
        result=other.result if call.result is None else call.result,
        error=other.error or call.error,
    )
