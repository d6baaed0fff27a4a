"""The `model` target: a prompt on a model API.

With `tools`, one turn can take several requests, called steps. `call` makes one step, and returns
`Unfinished` if the model asked for tools. The executor then calls it again, so each step has its own timeout
and retries. Between calls, the conversation is kept in `context.memory`.
"""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.core.errors import ProviderRefused, SuiteError, TargetFailed, Unavailable
from nofluke.core.files import File, files_in
from nofluke.core.message_parts import chat_message, joined_parts
from nofluke.core.option_types import Count
from nofluke.core.places import plain
from nofluke.core.system_prompt import SystemPrompt
from nofluke.core.target import Context, InProcessCode, Target, TargetTraits, Unfinished, uses_input
from nofluke.core.templates import names_in
from nofluke.core.trial import Reply
from nofluke.core.units import counted
from nofluke.core.usage import ModelCall
from nofluke.core.values import as_text, texts_in
from nofluke.core.workspace import Workspace
from nofluke.providers.models import ChatModel, Connection
from nofluke.providers.registry import ModelName
from nofluke.providers.versions import is_dated, is_pinned, may_be_an_alias
from nofluke.providers.wire import Completion, Json, ToolOutput, Usage
from nofluke.readers.code.functions import Function
from nofluke.readers.inline_files import with_files_named
from nofluke.readers.messages import calls_in
from nofluke.readers.text import read_text
from nofluke.targets.model_prompt import (
    RenderedPrompt,
    holds_history,
    is_message_list,
    render_prompt,
    texts_of_prompt,
)
from nofluke.targets.toolbox import Toolbox
from nofluke.targets.turn_context import history_with_files


def _validated_prompt(value: Any) -> Any:
    names_a_file = isinstance(value, dict) and list(value) == ["file"]
    if isinstance(value, str) or names_a_file or is_message_list(value):
        return plain(value)
    raise ValueError("write the text, a list of {role, content}, or {file: prompt.md}")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Prompt = Annotated[
    Any,
    AfterValidator(_validated_prompt),
    WithJsonSchema(
        {
            "type": ["string", "object", "array"],
            "properties": {"file": {"type": "string"}},
            "additionalProperties": False,
        }
    ),
]


class Model(Connection, Target, kind="model"):
    """A prompt on a model API, such as OpenAI's, Anthropic's, Bedrock, Vertex AI, OpenRouter or Ollama.

    Example:
        Model("openai:gpt-4o-mini-2024-07-18", system="Be brief.", prompt="Ticket: {{ input }}")
    """

    timeout_is_outage = True
    resumes = True
    opens_few_files = True
    names_a_model = True

    model: ModelName = Field(description="provider:model, like openai:gpt-4o-mini-2024-07-18.")
    system: Prompt = Field(None, description="A template, or {file: …}.")
    prompt: Prompt = Field("{{ input }}", description="A template, or {file: …}.")
    functions: Annotated[list[Function], BeforeValidator(_as_list)] = Field(
        [], alias="tools", description="Python functions that it may call, as file.py:function."
    )
    max_steps: Count = Field(10, description="With tools, the most requests in one turn.")

    _chat: ChatModel = PrivateAttr()
    _toolbox: Toolbox | None = PrivateAttr(None)
    _request_params: Json = PrivateAttr()  # `params`, with the toolbox's tools added
    _system_template: Any = PrivateAttr()
    _prompt_template: Any = PrivateAttr()

    @classmethod
    def key_for(cls, field: str) -> str:
        return "tools" if field == "functions" else super().key_for(field)

    def prepare(self, workspace: Workspace) -> None:
        self._chat = ChatModel(self.model, self, workspace)
        self._request_params = self.params
        if self.functions:
            self._toolbox = Toolbox(self.functions, workspace)
            python_tools = self._chat.endpoint.wire.tool_definitions(self._toolbox.descriptions)
            self._request_params = {**self.params, "tools": [*python_tools, *self.params.get("tools", ())]}
        self._system_template = _template_of(self.system, workspace)
        self._prompt_template = _template_of(self.prompt, workspace)
        names_in(self._templates())  # refuses a broken template

    def system_prompt_for_checks(self, workspace: Workspace) -> SystemPrompt | None:
        system, prompt = _template_of(self.system, workspace), _template_of(self.prompt, workspace)
        texts = texts_of_prompt(system)
        if is_message_list(prompt):
            instructions = [message for message in prompt if message["role"] in ("system", "developer")]
            texts += texts_of_prompt(instructions)
        template = "\n".join(texts_in(texts))
        return SystemPrompt(template, {"prompt": [system, prompt]}) if template.strip() else None

    def templates_by_option(self, workspace: Workspace) -> dict[str, Any]:
        """`system` and `prompt` with their files read. `nofluke mutate --prompt` sets them in a copy."""
        return {option: _template_of(getattr(self, option), workspace) for option in ("system", "prompt")}

    def _templates(self) -> list[Any]:
        return [self._system_template, self._prompt_template]

    def _fields_sent_as_text(self) -> set[str]:
        """The case fields that the templates put into text, and not into a part for a file."""
        names = names_in([texts_of_prompt(template) for template in self._templates()])
        return names if names.isdisjoint({"input", "messages"}) else names | {"input", "turns"}

    def _render(self, context: Context, *, reads: bool) -> RenderedPrompt:
        return render_prompt(self._templates(), context, reads=reads)

    def rehearse(self, context: Context) -> None:
        if not context.attachments and not names_in(self._templates()):
            raise SuiteError(
                "the prompt uses nothing from the case, so every case is the same. Add {{ input }}"
            )
        for file in self._render(context, reads=False).files:
            if why := self._chat.why_cannot_send(file):
                raise SuiteError(why)

    async def call(self, context: Context) -> Reply:
        """Makes one request, and runs the tools that the model asks for in it."""
        memory = context.memory
        rendered = self._render(context, reads=True)
        continues_a_turn = memory.get("turn") == context.turn
        step = memory.get("step", 0) + 1 if continues_a_turn else 1
        if step > self.max_steps:
            raise TargetFailed(f"it still calls tools after {counted(self.max_steps, 'step')}, its max_steps")

        # A copy, so that a request which fails leaves the memory as it was, and can be retried.
        messages = list(memory.get("messages", ()))
        if step == 1:
            if messages and holds_history(self._prompt_template):
                messages = []
            messages += rendered.messages
        completion = await self._complete(rendered.system, messages)

        reply_class = Reply
        if self._toolbox and completion.tool_messages:
            messages += await self._run_tools(self._toolbox, completion.tool_messages, context)
            reply_class = Unfinished
        else:
            messages.append(_assistant_message(completion))
        memory.update(messages=messages, turn=context.turn, step=step)
        return self._reply(completion, reply_class)

    async def _run_tools(self, toolbox: Toolbox, tool_messages: list[Json], context: Context) -> list[Json]:
        """The model's request for tools and their results, as messages in the provider's format."""
        outputs, files = [], []
        for call_id, call in calls_in(tool_messages):
            result = await toolbox.run(call, context)
            outputs.append(ToolOutput(call_id, result.text))
            files += [file for file in result.files if not self._chat.why_cannot_send(file)]
        wire = self._chat.endpoint.wire
        messages = wire.messages_after_tools(tool_messages, outputs)
        if files and wire.takes_user_after_tools:  # a tool's own message holds only text in most formats
            messages = [*messages, {"role": "user", "content": ["The tools returned these files:", *files]}]
        return messages

    async def _complete(self, system: str | None, messages: list[Json]) -> Completion:
        """The model's completion. Raises for one that is neither an answer nor a whole request for tools."""
        try:
            completion = await self._chat.endpoint.complete(system, messages, self._request_params)
        except ProviderRefused as refusal:
            refusal.shown = self._reply(Completion("", ending="refused", usage=Usage(input=0, output=0)))
            raise
        if completion.defect:
            raise TargetFailed(completion.defect, self._reply(completion))
        if completion.ending == "refused":
            return completion._replace(tool_messages=None)
        if completion.ending == "cut_off":
            self._confirm_usable_though_cut(completion)
        return completion

    def _confirm_usable_though_cut(self, completion: Completion) -> None:
        """Raises if the token limit left half a tool call, or if our own limit left no text at all.

        Text that was cut short is still an answer.
        """
        is_cut_in_a_call = bool(self._toolbox and completion.tool_messages)
        if (completion.text or completion.files) and not is_cut_in_a_call:
            return
        # Where a format needs a limit, we choose one. Running out of ours is not the feature's failure.
        limit = self._chat.endpoint.wire.defaulted_limit_param
        if limit is not None and limit not in self.params:
            missing_evidence = Unavailable(
                f"the default {limit} ran out before the answer. Set a higher {limit} in `params`"
            )
            missing_evidence.shown = self._reply(completion)
            raise missing_evidence
        if is_cut_in_a_call:
            raise TargetFailed("a tool call was cut off at the token limit", self._reply(completion))

    def _reply(self, completion: Completion, reply_class: type[Reply] = Reply) -> Reply:
        chat = self._chat
        cost = chat.cost_of(completion)
        call = ModelCall(
            completion.model,
            completion.usage,
            provider=chat.priced_by,
            requested_model=chat.endpoint.model,
        )
        return reply_class(
            _output_of(completion),
            messages=self._transcript_of(completion),
            input_tokens=completion.usage.input,
            output_tokens=completion.usage.output,
            cost=cost,
            model=completion.model,
            reasoning=completion.reasoning,
            ending=completion.ending,
            model_calls=(call,) if cost is None else (),
        )

    def _transcript_of(self, completion: Completion) -> list[Json] | None:
        if completion.tool_messages:
            return completion.tool_messages
        if completion.files and completion.text.strip():  # the images are the output too, beside the text
            answer = chat_message({"role": "assistant", "content": [completion.text, *completion.files]})
            commentary = {"role": "assistant", "content": completion.commentary}
            return [commentary, answer] if completion.commentary else [answer]
        if completion.commentary:  # a user may see it, so checks for leaks must
            texts = (completion.commentary, completion.text)
            return [{"role": "assistant", "content": text} for text in texts]
        # An empty list is evidence that no tool was called, where None says that calls were not captured.
        return [] if "tools" in self._request_params else None

    def identity(self) -> dict[str, Any]:
        tools = None
        if self._toolbox:
            tools = (self._toolbox.descriptions, self._toolbox.fingerprints, self.max_steps)
        return {
            "model": self.model,
            "prompt": self._templates(),
            "params": self.params,
            "tools": tools,
            "address": self._chat.endpoint.url,
        }

    def target_traits(self) -> TargetTraits:
        return TargetTraits(
            pinned=self._is_pinned(),
            # A tool can take `context`, and read any field from it.
            reads=None if self._toolbox else names_in(self._templates()),
            prompts=list(texts_in(self._templates())),
            reads_input=uses_input(names_in(self._templates())),
            warnings=list(self._warnings()),
            templates=self._prompts_by_name(),
            reports_cost=self._chat.is_priced,
            guess_cost=self._guess_cost,
            runs_here=self._toolbox is not None,
            code=self._toolbox or InProcessCode(),
            takes_files=True,
            sent_as_text=self._fields_sent_as_text(),
        )

    def _prompts_by_name(self) -> dict[str, str]:
        """The text of each template, under the name of its file or else of its option."""
        prompts = {}
        for option, template in zip(("system", "prompt"), self._templates(), strict=True):
            written = getattr(self, option)
            name = as_text(written["file"]) if isinstance(written, dict) else option
            if is_message_list(template):
                prompts[name] = "\n".join(f"{item['role']}: {as_text(item['content'])}" for item in template)
            elif template is not None:
                prompts[name] = template
        return prompts

    def _is_pinned(self) -> bool:
        # An Azure deployment's name is the user's choice, so only a date in it is taken as a version.
        return is_dated(self.model) if self._chat.endpoint.is_azure else is_pinned(self.model)

    def _guess_cost(self, context: Context) -> float | None:
        system, messages, files = self._render(context, reads=False)
        request = as_text((system, messages))
        history = history_with_files(context)
        if history and not holds_history(self._prompt_template):  # the earlier turns are sent again
            request += as_text(history)
            files = [*files_in(history), *files]
        text, written_by_hand = with_files_named(request)
        return self._chat.guess_cost(text, [*files, *written_by_hand])

    def _warnings(self) -> Iterator[str]:
        endpoint = self._chat.endpoint
        if endpoint.is_azure and not self._is_pinned() and self.version is None:
            yield (
                f"{endpoint.model} may be an alias: an Azure deployment's name says nothing about its "
                "version. Set `version:` on the target."
            )
        elif may_be_an_alias(endpoint.model):
            yield (
                f"{endpoint.model} may be an alias, which the provider can point at another model. "
                "Pin a dated version if there is one."
            )
        if "seed" in self.params or "random_seed" in self.params:
            yield (
                "a fixed `seed` makes every repeat the same, so repeats prove nothing. Remove it from params."
            )


def _template_of(prompt: Any, workspace: Workspace) -> Any:
    """The prompt itself, or the text of the file that it names."""
    if isinstance(prompt, dict):
        return read_text(workspace.file(as_text(prompt["file"])))
    return prompt


def _output_of(completion: Completion) -> str | File | list[File]:
    """The text, or else the images that came in its place."""
    if completion.text.strip() or not completion.files:
        return completion.text
    return completion.files[0] if len(completion.files) == 1 else list(completion.files)


def _assistant_message(completion: Completion) -> Json:
    """An answer as the next turn's request holds it."""
    message = {"role": "assistant", "content": completion.text or joined_parts(completion.files)}
    if completion.phase:
        message["phase"] = completion.phase
    return message
