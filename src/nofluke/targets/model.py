"""A prompt on a model API."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.core.errors import ProviderRefused, SuiteError, TargetFailed, Unavailable
from nofluke.core.places import plain
from nofluke.core.target import Context, Target, Unfinished
from nofluke.core.templates import names_in, render
from nofluke.core.tool import Tool
from nofluke.core.trial import Reply
from nofluke.core.units import Count, counted
from nofluke.core.values import as_text, texts_in
from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import ModelName
from nofluke.providers.models import ChatModel, Connection
from nofluke.providers.versions import is_dated, is_pinned, may_be_an_alias
from nofluke.providers.wire import Completion, Json, Messages, Usage
from nofluke.readers.code.functions import Function
from nofluke.readers.messages import calls_in
from nofluke.readers.text import read_text
from nofluke.targets.toolbox import Toolbox


def _prompt(value: Any) -> Any:
    if isinstance(value, str) or (isinstance(value, dict) and list(value) == ["file"]):
        return plain(value)
    if (
        isinstance(value, list)
        and value
        and all(isinstance(m, dict) and {"role", "content"} <= m.keys() for m in value)
    ):
        return plain(value)
    raise ValueError("write the text, a list of {role, content}, or {file: prompt.md}")


Prompt = Annotated[
    Any,
    AfterValidator(_prompt),
    WithJsonSchema(
        {
            "type": ["string", "object", "array"],
            "properties": {"file": {"type": "string"}},
            "additionalProperties": False,
        }
    ),
]


class Model(Connection, Target, kind="model"):
    """A prompt on a model API: openai, openai-responses, anthropic, azure, gemini or ollama."""

    timeout_is_outage = True
    resumes = True

    model: ModelName = Field(description="provider:model, like openai:gpt-4o-mini-2024-07-18.")
    system: Prompt = Field(None, description="A template, or {file: …}.")
    prompt: Prompt = Field("{{ input }}", description="A template, or {file: …}.")

    functions: Annotated[
        list[Function], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
    ] = Field([], alias="tools", description="Python functions that it may call, as file.py:function.")
    max_steps: Count = Field(10, description="With tools, the most requests in one turn.")

    _chat: ChatModel = PrivateAttr()
    _toolbox: Toolbox | None = PrivateAttr(None)
    _params: Json = PrivateAttr()
    _templates: list[Any] = PrivateAttr()

    @classmethod
    def key_for(cls, field: str) -> str:
        return "tools" if field == "functions" else super().key_for(field)

    def prepare(self, workspace: Workspace) -> None:
        self._chat = ChatModel(self.model, self, workspace)
        self._params = self.params
        if self.functions:
            self._toolbox = Toolbox(self.functions, workspace)
            own = self._chat.endpoint.provider.wire.tools(self._toolbox.described)
            self._params = {**self.params, "tools": [*own, *self.params.get("tools", ())]}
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
        """One request, and the tools that it asks for. Nothing is remembered of a request that fails."""
        memory, (system, said) = context.memory, self._conversation(context)
        step = memory.get("step", 0) + 1 if memory.get("turn") == context.turn else 1
        if step > self.max_steps:
            raise TargetFailed(f"it still calls tools after {counted(self.max_steps, 'step')}, its max_steps")
        # A prompt that holds the history is the whole conversation already.
        earlier = memory.get("messages", [])
        if step == 1 and earlier and not names_in(self._templates[1]).isdisjoint({"history", "messages"}):
            earlier = []
        messages = [*earlier, *(said if step == 1 else ())]
        completion = await self._complete(system, messages)
        goes_on = False
        if self._toolbox and (asked := completion.tool_messages):
            results = [(id_, await self._toolbox.run(call, context)) for id_, call in calls_in(asked)]
            messages += self._chat.endpoint.provider.wire.with_results(asked, results)
            goes_on = True
        else:
            phase = {"phase": completion.phase} if completion.phase else {}
            messages.append({"role": "assistant", "content": completion.text, **phase})
        memory.update(messages=messages, turn=context.turn, step=step)
        return self._reply(completion, Unfinished if goes_on else Reply)

    async def _complete(self, system: str | None, messages: list[Json]) -> Completion:
        """Raises for a reply that is neither an answer nor a whole request for tools."""
        try:
            completion = await self._chat.endpoint.complete(system, messages, self._params)
        except ProviderRefused as refusal:
            refusal.shown = self._reply(Completion("", "refused", None, None, Usage(0, 0), None))
            raise
        if completion.defect:
            raise TargetFailed(completion.defect, self._reply(completion))
        if completion.ending == "refused":
            return completion._replace(tool_messages=None)
        cut_in_a_call = self._toolbox and completion.tool_messages
        if completion.ending == "cut_off" and (cut_in_a_call or not completion.text):
            if isinstance(self._chat.endpoint.provider.wire, Messages) and "max_tokens" not in self.params:
                gap = Unavailable(
                    "the default max_tokens ran out before the answer. Set a higher max_tokens in `params`"
                )
                gap.shown = self._reply(completion)
                raise gap
            if cut_in_a_call:
                raise TargetFailed("a tool call was cut off at the token limit", self._reply(completion))
        return completion

    def _reply(self, completion: Completion, kind: type[Reply] = Reply) -> Reply:
        messages = completion.tool_messages
        if not messages and completion.commentary:  # a user may see it, so checks for leaks must
            texts = (completion.commentary, completion.text)
            messages = [{"role": "assistant", "content": text} for text in texts]
        return kind(
            completion.text,
            messages=messages or ([] if "tools" in self._params else None),
            input_tokens=completion.usage.input,
            output_tokens=completion.usage.output,
            cost=self._chat.cost(completion.usage, completion.model),
            model=completion.model,
            reasoning=completion.reasoning,
            ending=completion.ending,
        )

    def guess_cost(self, context: Context) -> float | None:
        request = as_text(self._conversation(context))
        if context.history and names_in(self._templates[1]).isdisjoint({"history", "messages"}):
            request += as_text(list(context.history))  # the earlier turns are sent again
        return self._chat.guess_cost(request)

    def identity(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "prompt": self._templates,
            "params": self.params,
            "tools": self._toolbox and (self._toolbox.described, self._toolbox.code, self.max_steps),
            "address": self._chat.endpoint.url,
        }

    @property
    def pinned(self) -> bool:
        return is_dated(self.model) if self._chat.endpoint.is_azure else is_pinned(self.model)

    @property
    def reports_cost(self) -> bool | None:
        return self._chat.is_priced

    def reads(self) -> set[str] | None:
        return None if self._toolbox else names_in(self._templates)

    def prompts(self) -> Iterable[str]:
        return texts_in(self._templates)

    @property
    def runs_here(self) -> bool:
        return self._toolbox is not None

    def tools(self) -> Sequence[Tool]:
        return self._toolbox.tools if self._toolbox else ()

    def warnings(self) -> Iterable[str]:
        endpoint = self._chat.endpoint
        if endpoint.is_azure and not self.pinned and self.version is None:
            yield (
                f"{endpoint.model} may be an alias: an Azure deployment's name says nothing about its "
                "version. Set `version:` on the target."
            )
        elif may_be_an_alias(endpoint.model):
            yield (
                f"{endpoint.model} may be an alias, which the provider can point at another model. "
                "Pin a dated version if there is one."
            )
        if "seed" in self.params:
            yield (
                "a fixed `seed` makes every repeat the same, so repeats prove nothing. Remove it from params."
            )
