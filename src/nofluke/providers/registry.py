"""The providers that a suite can name, as in `openai:gpt-4o-mini`.

A provider is data: a wire format, and where to find the address, the key and the prices. The built-in
providers are registered at the end of this file, with the same call that a plugin uses.
"""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Annotated

from pydantic import AfterValidator

from nofluke.core.kinds import load_plugins
from nofluke.core.places import suggest
from nofluke.core.values import quote
from nofluke.providers.wire.base import WireFormat
from nofluke.providers.wire.chat_completions import ChatCompletions
from nofluke.providers.wire.messages import Messages
from nofluke.providers.wire.responses import Responses


@dataclass(frozen=True, slots=True)
class Provider:
    """A service that serves models: its wire format, its address, and how it takes a key.

    Example:
        Provider(ChatCompletions(), url="https://api.myco.example/v1", key_variables=("MYCO_API_KEY",))
    """

    wire: WireFormat
    _: KW_ONLY

    # The address is the suite's `base_url`, or else the value of `url_variable`, or else `url`.
    url: str | None = None
    url_variable: str | None = None
    api_root: str = ""  # a path such as "/v1", which is added to an address that lacks it
    default_port: int | None = None  # if set, `url_variable` may hold a bare `host` or `host:port`

    # The key is the suite's `api_key`, or else the first of these environment variables that is set.
    key_variables: tuple[str, ...] = ()
    key_header: str = "authorization"  # this header takes "Bearer KEY", and any other takes the bare key
    headers: Mapping[str, str] = field(default_factory=dict)  # sent with every request

    price_list: str | None = None  # the provider's id in the genai-prices package
    is_free: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.wire, WireFormat):
            raise TypeError("a provider needs an instance of a wire format, such as ChatCompletions()")
        if isinstance(self.key_variables, str):
            raise TypeError(f'key_variables is a tuple of names. Write ("{self.key_variables}",)')


_PROVIDERS: dict[str, Provider] = {}


def register_provider(name: str, provider: Provider) -> None:
    """Lets targets and judges name this provider's models as `name:model`.

    Call it in a module that your package lists under the `nofluke.kinds` entry points.

    Example:
        register_provider("myco", Provider(ChatCompletions(), url="https://api.myco.example/v1"))
    """
    if not re.fullmatch(r"[\w.-]+", name):
        raise ValueError(f"{quote(name)} cannot name a provider. Use letters, digits, dots and dashes")
    # If a plugin could replace a provider, installing it would send that provider's key somewhere else.
    if name in _PROVIDERS:
        raise ValueError(f'the provider "{name}" is already registered')
    _PROVIDERS[name] = provider


def find_provider(name: str) -> Provider | None:
    """The built-in provider or plugin's provider of this name, or None."""
    if name not in _PROVIDERS:
        load_plugins()
    return _PROVIDERS.get(name)


def _check_model_name(name: str) -> str:
    provider_name, _, model = name.partition(":")
    advice = f"{quote(name)} must be provider:model, like openai:gpt-4o-mini. "
    if find_provider(provider_name) is None:
        raise ValueError(advice + suggest(provider_name, _PROVIDERS))
    if not model.strip():
        raise ValueError(advice)
    return name


# The type of an option that takes `provider:model`.
ModelName = Annotated[str, AfterValidator(_check_model_name)]


_OPENAI = Provider(
    ChatCompletions(),
    url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    key_variables=("OPENAI_API_KEY",),
    price_list="openai",
)
register_provider("openai", _OPENAI)
register_provider("openai-responses", replace(_OPENAI, wire=Responses()))
register_provider(
    "anthropic",
    Provider(
        Messages(),
        url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        api_root="/v1",
        key_variables=("ANTHROPIC_API_KEY",),
        key_header="x-api-key",
        headers={"anthropic-version": "2023-06-01"},
        price_list="anthropic",
    ),
)
register_provider(
    "azure",
    Provider(
        ChatCompletions(),
        url_variable="AZURE_OPENAI_ENDPOINT",
        api_root="/openai/v1",
        key_variables=("AZURE_OPENAI_API_KEY",),
        key_header="api-key",
        price_list="azure",
    ),
)
register_provider(
    "gemini",
    Provider(
        ChatCompletions(),
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        price_list="google",
    ),
)
register_provider(
    "ollama",
    Provider(
        ChatCompletions(),
        url="http://localhost:11434",
        url_variable="OLLAMA_HOST",
        api_root="/v1",
        default_port=11434,
        is_free=True,
    ),
)
