"""A chat model as a suite declares it, for a target or a judge, and what its calls cost."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.core.declared import Declared
from nofluke.core.places import plain
from nofluke.core.units import Label, Money
from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import Endpoint, Url
from nofluke.providers.prices import is_priced, listed_cost
from nofluke.providers.wire import Completion, Json, Usage

_CHARACTERS_A_TOKEN, _USUAL_ANSWER = 4, 200  # for a guess at the cost


def is_dated(model: str) -> bool:
    return bool(re.search(r"(20\d\d-?\d\d-?\d\d|-\d{4}|-\d{3})(-|$)", model))


def may_be_an_alias(model: str) -> bool:
    return not is_dated(model) and bool(
        re.search(r"(^|[:/])(gpt-\d|chatgpt|o\d|claude|gemini)|latest$", model)
    )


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


class ChatModel:
    def __init__(self, name: str, connection: Connection, workspace: Workspace) -> None:
        self.name, self.params, self._price = name, connection.params, connection.price
        self.endpoint = Endpoint(name, workspace, connection.base_url, connection.api_key, connection.headers)
        # Asking loads the price list now, where it cannot add to a call's latency.
        prices = self.endpoint.provider.prices
        self.is_priced = self._price is not None or prices is None or is_priced(prices, self.endpoint.model)

    async def structured(self, system: str, prompt: str, schema: Json, image: str = "") -> Completion:
        """Some servers ignore the schema. For one that refuses it, a null in `params` takes it out."""
        params = dict(self.params)
        for key, value in self.endpoint.provider.wire.structured(schema).items():
            if (own := params.pop(key, {})) is not None:
                params[key] = own if "type" in own else {**value, **own}
        content = self.endpoint.provider.wire.with_image(prompt, image) if image else prompt
        return await self.endpoint.complete(system, [{"role": "user", "content": content}], params)

    def cost(self, usage: Usage, answered_by: str | None) -> float | None:
        prices = self.endpoint.provider.prices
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
