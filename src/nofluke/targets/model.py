"""A prompt on a model API."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.core.declared import Declared
from nofluke.core.errors import SuiteError
from nofluke.core.places import plain
from nofluke.core.target import Context, Target
from nofluke.core.templates import names_in, render
from nofluke.core.trial import Reply
from nofluke.core.units import Label, Money
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import Endpoint, ModelName, Url
from nofluke.providers.prices import is_priced, listed_cost
from nofluke.providers.wire import Json, Usage
from nofluke.readers.text import read_text

_CHARACTERS_A_TOKEN, _USUAL_ANSWER = 4, 200  # for a guess at the cost
_DATED = re.compile(r"(20\d\d-?\d\d-?\d\d|-\d{4}|-\d{3})(-|$)")
_MOVING = re.compile(r"^(gpt-\d|chatgpt|o\d|claude|gemini)|latest$")


def _prompt(value: Any) -> Any:
    if isinstance(value, str) or (isinstance(value, dict) and list(value) == ["file"]):
        return plain(value)
    raise ValueError("write the text, or {file: prompt.md}")


def _params(params: Json) -> Json:
    for key in ("model", "messages", "input", "stream"):
        if params.get(key):
            raise ValueError(f'"{key}" cannot be set here. Remove it')
    return plain(params)  # type: ignore[no-any-return]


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


class Price(Declared):
    input: Money = Field(description="US dollars for a million input tokens.")
    output: Money = Field(description="US dollars for a million output tokens.")


class Model(Target, kind="model"):
    """A prompt on a model API: openai, openai-responses, anthropic, azure, gemini or ollama."""

    timeout_is_outage = True

    model: ModelName = Field(description="provider:model, like openai:gpt-4o-mini-2024-07-18.")
    base_url: Url | None = Field(None, description="Any server that speaks the provider's format.")
    api_key: str | None = Field(None, repr=False, description="By default, the provider's usual variable.")
    headers: dict[str, Label] = Field({}, repr=False, description="More request headers.")
    system: Prompt = Field(None, description="A template, or {file: …}.")
    prompt: Prompt = Field("{{ input }}", description="A template, or {file: …}.")
    params: Annotated[Json, AfterValidator(_params)] = Field(
        {}, description="Sent to the provider as they are."
    )
    price: Annotated[Any, BeforeValidator(Price.nested), WithJsonSchema({"x-ref": "price"})] = Field(
        None, description="For a model that the built-in price list lacks."
    )

    _endpoint: Endpoint = PrivateAttr()
    _templates: list[Any] = PrivateAttr()

    def prepare(self, workspace: Workspace) -> None:
        self._endpoint = Endpoint(self.model, workspace, self.base_url, self.api_key, self.headers)
        self._templates = [
            read_text(workspace.file(as_text(text["file"]))) if isinstance(text, dict) else text
            for text in (self.system, self.prompt)
        ]
        _ = self.reports_cost  # loads the price list now, where it cannot add to a call's latency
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
        completion = await self._endpoint.complete(*self._conversation(context), self.params)
        return Reply(
            completion.text,
            messages=completion.tool_messages or ([] if "tools" in self.params else None),
            input_tokens=completion.usage.input,
            output_tokens=completion.usage.output,
            cost=self._cost(completion.usage, completion.model),
            model=completion.model,
            reasoning=completion.reasoning,
            ending=completion.ending,
        )

    def guess_cost(self, context: Context) -> float | None:
        limit = next(
            (value for key, value in self.params.items() if re.fullmatch(r"max_\w*tokens", key)), None
        )
        answer = min(limit, _USUAL_ANSWER) if isinstance(limit, int) else _USUAL_ANSWER
        return self._cost(
            Usage(len(as_text(self._conversation(context))) // _CHARACTERS_A_TOKEN, answer), None
        )

    def _cost(self, usage: Usage, answered_by: str | None) -> float | None:
        endpoint = self._endpoint
        if self.price is None and endpoint.provider.prices is None:
            return 0.0
        if not isinstance(usage.input, int) or not isinstance(usage.output, int):
            return None
        if self.price is not None:
            return float(usage.input * self.price.input + usage.output * self.price.output) / 1e6
        return listed_cost(endpoint.provider.prices or "", [answered_by, endpoint.model], usage)

    def identity(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "prompt": self._templates,
            "params": self.params,
            "address": self._endpoint.url,
        }

    @property
    def pinned(self) -> bool:
        return bool(_DATED.search(self.model))

    @property
    def reports_cost(self) -> bool | None:
        prices = self._endpoint.provider.prices
        return self.price is not None or prices is None or is_priced(prices, self._endpoint.model)

    def reads(self) -> set[str] | None:
        return names_in(self._templates)

    def warnings(self) -> Iterable[str]:
        if not self.pinned and _MOVING.search(self._endpoint.model):
            yield (
                f"{self._endpoint.model} may be an alias, which the provider can point at another model. "
                "Pin a dated version if there is one."
            )
        if "seed" in self.params:
            yield (
                "a fixed `seed` makes every repeat the same, so repeats prove nothing. Remove it from params."
            )
