"""A chat model as a suite declares it, for a target or a judge, and what its calls cost."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.core.declared import Declared
from nofluke.core.errors import RequestRejected, RunStopped
from nofluke.core.places import plain
from nofluke.core.units import Label, Money
from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import Endpoint, Url
from nofluke.providers.prices import is_priced, listed_cost, provider_at
from nofluke.providers.wire import Completion, Json, Usage

_CHARACTERS_A_TOKEN, _USUAL_ANSWER = 4, 200  # for a guess at the cost
_ABOUT_THE_FORMAT = re.compile(r"response.format|json_schema")


def _params(params: Json) -> Json:
    for key in ("model", "messages", "input", "stream"):
        if params.get(key):
            raise ValueError(f'"{key}" cannot be set here. Remove it')
    return plain(params)  # type: ignore[no-any-return]


class Price(Declared):
    input: Money = Field(description="US dollars for a million input tokens.")
    output: Money = Field(description="US dollars for a million output tokens.")


class Connection(Declared):
    """How to reach a model."""

    base_url: Url | None = Field(None, description="Any server that speaks the provider's format.")
    api_key: str | None = Field(None, repr=False, description="By default, the provider's usual variable.")
    headers: dict[str, Label] = Field({}, repr=False, description="More request headers.")
    params: Annotated[Json, AfterValidator(_params)] = Field(
        {}, description="Sent to the provider as they are."
    )
    price: Annotated[Any, BeforeValidator(Price.nested), WithJsonSchema({"x-ref": "price"})] = Field(
        None, description="For a model that the built-in price list lacks."
    )


def _price_list_for(endpoint: Endpoint) -> str | None:
    """Groq, DeepSeek and others are called as `openai:`, and have prices of their own."""
    usual = endpoint.provider.prices
    host = usual and provider_at(endpoint.url)
    return host if host and is_priced(host, endpoint.model) else usual


class ChatModel:
    def __init__(self, name: str, connection: Connection, workspace: Workspace) -> None:
        self.name, self.params, self._price = name, connection.params, connection.price
        self.endpoint = Endpoint(name, workspace, connection.base_url, connection.api_key, connection.headers)
        # Asking loads the price list now, where it cannot add to a call's latency.
        self._prices = prices = _price_list_for(self.endpoint)
        self.is_priced = self._price is not None or prices is None or is_priced(prices, self.endpoint.model)
        self._takes_schemas = True

    async def structured(self, system: str, prompt: str, schema: Json, image: str = "") -> Completion:
        """Asks for JSON of this schema. Some servers ignore it, so the caller must validate the reply."""
        wire = self.endpoint.provider.wire
        messages = [{"role": "user", "content": wire.with_image(prompt, image) if image else prompt}]
        params = dict(self.params)
        for key, value in wire.structured(schema).items():
            if (own := params.pop(key, {})) is not None:  # a null takes it out
                params[key] = own if "type" in own else {**value, **own}
        if self._takes_schemas:
            try:
                return await self.endpoint.complete(system, messages, params)
            except (RequestRejected, RunStopped) as error:
                is_our_format = "response_format" in params and "response_format" not in self.params
                if not (is_our_format and _ABOUT_THE_FORMAT.search(str(error))):
                    raise
                self._takes_schemas = False  # DeepSeek and older models have only a plain JSON mode
        params["response_format"] = {"type": "json_object"}
        return await self.endpoint.complete(system, messages, params)

    def cost(self, usage: Usage, answered_by: str | None) -> float | None:
        prices = self._prices
        if self._price is None and prices is None:
            return 0.0
        if not isinstance(usage.input, int) or not isinstance(usage.output, int):
            return None
        if self._price is not None:
            return float(usage.input * self._price.input + usage.output * self._price.output) / 1e6
        return listed_cost(prices or "", [answered_by, self.endpoint.model], usage)

    def guess_cost(self, request: str) -> float | None:
        limit = next(
            (value for key, value in self.params.items() if re.fullmatch(r"max_\w*tokens", key)), None
        )
        answer = min(limit, _USUAL_ANSWER) if isinstance(limit, int) else _USUAL_ANSWER
        return self.cost(Usage(len(request) // _CHARACTERS_A_TOKEN, answer), None)
