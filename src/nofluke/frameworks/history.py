"""Finds this turn's part of a history.

An agent with a memory returns its whole conversation every time. The earlier turns' calls and tokens must not
count again. The turn does not simply start at the last message from the user, since an agent may write such
messages to itself, and a forbidden call before one would then go unseen. In doubt, an entry stays.
"""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, NamedTuple

from nofluke.core.frozen import frozen
from nofluke.core.usage import ModelCall
from nofluke.core.values import texts_in
from nofluke.providers.wire.base import Json


class HistoryEntry(NamedTuple):
    """One message of a history, with what came with it."""

    message: Json  # in OpenAI's shape, with text as its content
    id: str | None = None  # the framework's, which stays the same from turn to turn
    model_call: ModelCall | None = None
    documents: Sequence[Any] | None = None


@frozen
class CurrentTurn:
    """What tells this turn's entries from those of earlier turns."""

    input: Any = None
    earlier_ids: set[str] = field(default_factory=set)  # shared by the turns of one trial

    def take_new(self, history: Sequence[HistoryEntry]) -> list[HistoryEntry]:
        """The entries of this turn. Their ids are noted for the next."""
        new = list(history[self._start_in(history) :])
        # A turn that resumes after an interrupt has no message from the user to start at. Only the opening
        # entries are left out, in case a scripted model gives all its messages one id.
        while new and new[0].id in self.earlier_ids:
            del new[0]
        self.earlier_ids.update(entry.id for entry in history if entry.id)
        return new

    def _start_in(self, history: Sequence[HistoryEntry]) -> int:
        """The index of the message that holds this turn's input, or 0 if no answer comes before it."""
        roles = [entry.message["role"] for entry in history]
        from_user = {
            index: history[index].message["content"] for index, role in enumerate(roles) if role == "user"
        }
        wanted = set(texts_in(self.input)).intersection(from_user.values())
        if not wanted and isinstance(self.input, str) and self.input:
            # The target put the input into a prompt. A later message that quotes it is the agent's own.
            prompts = [text for text in from_user.values() if self.input in text]
            wanted = set(prompts[:1])
        start = max((index for index, text in from_user.items() if text in wanted), default=0)
        return start if "assistant" in roles[:start] else 0
