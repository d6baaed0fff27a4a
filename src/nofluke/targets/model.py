"""A prompt on a model API."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.core.errors import SuiteError
from nofluke.core.places import plain
from nofluke.core.target import Context, Target
from nofluke.core.templates import names_in, render
from nofluke.core.trial import Reply
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import ModelName
from nofluke.providers.models import ChatModel, Connection
from nofluke.providers.wire import Json
from nofluke.readers.text import read_text

_DATED = re.compile(r"(20\d\d-?\d\d-?\d\d|-\d{4}|-\d{3})(-|$)")
_MOVING = re.compile(r"^(gpt-\d|chatgpt|o\d|claude|gemini)|latest$")


def _prompt(value: Any) -> Any:
    if isinstance(value, str) or (isinstance(value, dict) and list(value) == ["file"]):
        return plain(value)
    raise ValueError("write the text, or {file: prompt.md}")


Prompt = Annotated[
    Any,
    AfterValidator(_prompt),
    WithJsonSchema(
        {
            "type": ["string", "object"],
            "properties": {"file": {"type": "string"}},
            "additionalProperties": False,
        }
    ),
]


class Model(Connection, Target, kind="model"):
    """A prompt on a model API: openai, openai-responses, anthropic, azure, gemini or ollama."""

    timeout_is_outage = True

    model: ModelName = Field(description="provider:model, like openai:gpt-4o-mini-2024-07-18.")
    system: Prompt = Field(None, description="A template, or {file: …}.")
    prompt: Prompt = Field("{{ input }}", description="A template, or {file: …}.")

    _chat: ChatModel = PrivateAttr()
    _templates: list[Any] = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        self._chat = ChatModel(self.model, self, workspace)
        self._templates = [
            read_text(workspace.file(as_text(text["file"]))) if isinstance(text, dict) else text
            for text in (self.system, self.prompt)
        ]
        if not names_in(self._templates):
            raise SuiteError(
                "the prompt uses nothing from the case, so every case is the same. Add {{ input }}"
            )

    def _conversation(self, context: Context) -> tuple[str | None, list[Json]]:
        system, prompt = render(self._templates, context.values())
        is_transcript = (
            isinstance(prompt, list)
            and bool(prompt)
            and all(isinstance(turn, dict) and "role" in turn and "content" in turn for turn in prompt)
        )
        messages = prompt if is_transcript else [{"role": "user", "content": as_text(prompt)}]
        return None if system is None else as_text(system), messages

    def rehearse(self, context: Context) -> None:
        self._conversation(context)

    async def call(self, context: Context) -> Reply:
        completion = await self._chat.endpoint.complete(*self._conversation(context), self.params)
        return Reply(
            completion.text,
            messages=completion.tool_messages or ([] if "tools" in self.params else None),
            input_tokens=completion.usage.input,
            output_tokens=completion.usage.output,
            cost=self._chat.cost(completion.usage, completion.model),
            model=completion.model,
            reasoning=completion.reasoning,
            ending=completion.ending,
        )

    def guess_cost(self, context: Context) -> float | None:
        return self._chat.guess_cost(as_text(self._conversation(context)))

    def identity(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "prompt": self._templates,
            "params": self.params,
            "address": self._chat.endpoint.url,
        }

    @property
    def pinned(self) -> bool:
        return bool(_DATED.search(self.model))

    @property
    def reports_cost(self) -> bool | None:
        return self._chat.is_priced

    def reads(self) -> set[str] | None:
        return names_in(self._templates)

    def warnings(self) -> Iterable[str]:
        if not self.pinned and _MOVING.search(self._chat.endpoint.model):
            yield (
                f"{self._chat.endpoint.model} may be an alias, which the provider can point at another "
                "model. "
                "Pin a dated version if there is one."
            )
        if "seed" in self.params:
            yield (
                "a fixed `seed` makes every repeat the same, so repeats prove nothing. Remove it from params."
            )
