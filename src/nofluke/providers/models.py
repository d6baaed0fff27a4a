"""A chat model as a suite declares it, for a target or a judge, and what its calls cost."""

import base64
import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from nofluke.core.declared import Declared
from nofluke.core.errors import RequestRejected, RunStopped
from nofluke.core.files import File
from nofluke.core.option_types import Label
from nofluke.core.places import plain
from nofluke.core.price import Price, PriceOption
from nofluke.core.workspace import Workspace
from nofluke.providers.endpoints import Endpoint, Url
from nofluke.providers.file_tokens import CHARACTERS_PER_TOKEN, guess_tokens
from nofluke.providers.prices import find_listing, has_price_list, listed_cost
from nofluke.providers.prices import load as load_prices
from nofluke.providers.wire import Completion, Json, Usage
from nofluke.providers.wire.file_parts import why_cannot_send

# For a guess at the cost before any call is made.
_USUAL_ANSWER_TOKENS = 200

# The first three would replace the model or the prompt, and a wire format cannot read a streamed reply.
_RESERVED_PARAMS = ("model", "messages", "input", "stream")


def _check_params(params: Json) -> Json:
    for key in _RESERVED_PARAMS:
        if params.get(key):
            raise ValueError(f'"{key}" cannot be set here. Remove it')
    return plain(params)  # type: ignore[no-any-return]


class Connection(Declared):
    """How to reach a model."""

    base_url: Url | None = Field(None, description="Any server that speaks the provider's format.")
    api_key: str | None = Field(None, repr=False, description="By default, the provider's usual variable.")
    headers: dict[str, Label] = Field({}, repr=False, description="More request headers.")
    params: Annotated[Json, AfterValidator(_check_params)] = Field(
        {}, description="Sent to the provider as they are."
    )
    price: PriceOption = Field(None, description="For a model that the built-in price list lacks.")


class ChatModel:
    """A model that is ready to be called: its endpoint, the user's params, and its prices."""

    def __init__(self, name: str, connection: Connection, workspace: Workspace) -> None:
        self.name = name
        self.params = connection.params
        self.endpoint = Endpoint(name, workspace, connection.base_url, connection.api_key, connection.headers)
        self._declared_price: Price | None = connection.price
        # These two load the price list now, where that cannot add to a call's latency.
        self.priced_by = _priced_by(self.endpoint)
        self.is_priced = self._knows_price()
        # Set once the server has rejected a schema, so that later calls do not try one again.
        self._params_without_schema: Json | None = None

    async def structured(
        self, system: str, prompt: str, schema: Json, image: str = "", parts: Sequence[str | File] = ()
    ) -> Completion:
        """Asks for JSON of this schema. Some servers ignore it, so the caller must validate the reply.

        `image` is a PNG in base64, to show after the prompt. `parts` follow it; a file among them that
        `why_cannot_send` objects to raises RunStopped.
        """
        wire = self.endpoint.wire
        shown = [prompt, *parts]
        if image:
            shown.insert(1, File.from_bytes(base64.b64decode(image), media_type="image/png"))
        has_files = any(isinstance(part, File) for part in shown)
        content = shown if has_files else "\n\n".join(map(str, shown))
        messages = [{"role": "user", "content": content}]
        params = _merge_params(wire.schema_params(schema), self.params)
        if self._params_without_schema is None:
            try:
                return await self.endpoint.complete(system, messages, params)
            except (RequestRejected, RunStopped) as error:
                simpler = wire.params_if_schema_rejected(str(error))
                # A format that the user chose is not ours to change.
                if simpler is None or any(key in self.params for key in simpler):
                    raise
                self._params_without_schema = simpler
        return await self.endpoint.complete(system, messages, {**params, **self._params_without_schema})

    def why_cannot_send(self, file: File) -> str | None:
        """Why this model's API does not take the file, with the fix, or None. The content is not read."""
        return why_cannot_send(self.endpoint.wire, file)

    def cost_of(self, completion: Completion) -> float | None:
        """What a reply cost: as it states, or else by the suite's price, or else as listed."""
        if completion.cost is not None:
            return completion.cost
        if completion.usage.is_zero and (completion.text or completion.tool_messages):
            return self.cost(Usage(input=None, output=None), completion.model)  # the server does not count
        return self.cost(completion.usage, completion.model)

    def cost(self, usage: Usage, answered_by: str | None) -> float | None:
        """What a call cost in US dollars, or None if the price or the usage is unknown."""
        price = self._declared_price
        if price is None and self.endpoint.provider.is_free:
            return 0.0
        if not isinstance(usage.input, int) or not isinstance(usage.output, int):
            return None
        if price is not None:
            return price.cost(usage.input, usage.output)
        listing = find_listing(self.priced_by, answered_by, self.endpoint.model)
        return listed_cost(listing, usage) if listing else None

    def guess_cost(self, text: str, files: Iterable[File] = ()) -> float | None:
        """Roughly what it would cost to send this text and these files, and get a short answer."""
        limits = [value for key, value in self.params.items() if re.fullmatch(r"max_\w*tokens", key)]
        answer_tokens = _USUAL_ANSWER_TOKENS
        if limits and isinstance(limits[0], int):
            answer_tokens = min(limits[0], answer_tokens)
        file_tokens = sum(guess_tokens(file, self.endpoint.model) for file in files)
        usage = Usage(input=len(text) // CHARACTERS_PER_TOKEN + file_tokens, output=answer_tokens)
        return self.cost(usage, answered_by=None)

    def _knows_price(self) -> bool:
        if self._declared_price is not None or self.endpoint.provider.is_free:
            return True
        load_prices()  # a reply may name a listed model where the suite's name for it is not
        return self.endpoint.wire.states_cost or find_listing(self.priced_by, self.endpoint.model) is not None


def _priced_by(endpoint: Endpoint) -> str | None:
    """The address or the name of the provider whose prices apply to this endpoint, or None."""
    if endpoint.provider.is_free:
        return None
    # Groq, DeepSeek and others are called as `openai:`, and have prices of their own.
    if has_price_list(endpoint.url) and find_listing(endpoint.url, endpoint.model):
        return endpoint.url
    # The name `openai` would let in other makers' prices, for a model that may be hosted for nothing.
    if endpoint.provider.url and has_price_list(endpoint.provider.url):
        return endpoint.provider.url
    return endpoint.provider.price_list


def _merge_params(schema_params: Json, user_params: Json) -> Json:
    """The params that ask for a schema, combined with the user's, which win."""
    merged = dict(user_params)
    for key, ours in schema_params.items():
        if key not in user_params:
            merged[key] = ours
            continue
        theirs = user_params[key]
        if theirs is None:
            del merged[key]  # a null takes the param out, for a server that does not know it
        elif isinstance(theirs, dict) and isinstance(ours, dict) and "type" not in theirs:
            merged[key] = {**ours, **theirs}  # such as `text: {verbosity: low}`, beside our `format`
    return merged
