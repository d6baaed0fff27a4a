"""The providers that a suite can name, as in `openai:gpt-4o-mini`: the built-in ones, and plugins'."""

import re
from typing import Annotated

from pydantic import AfterValidator

from nofluke.core.kinds import load_plugins
from nofluke.core.places import suggest
from nofluke.core.values import quote
from nofluke.providers.built_in import REPLACEABLE, RESERVED
from nofluke.providers.provider import Provider

_PROVIDERS: dict[str, Provider] = dict(RESERVED)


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
    """The plugin's provider or built-in provider of this name, or None."""
    return find_registered_provider(name) or REPLACEABLE.get(name)


def find_registered_provider(name: str) -> Provider | None:
    """Like `find_provider`, but without the built-in providers whose names were once free for other uses."""
    if name not in _PROVIDERS:
        load_plugins()
    return _PROVIDERS.get(name)


def _check_model_name(name: str) -> str:
    provider_name, _, model = name.partition(":")
    advice = f"{quote(name)} must be provider:model, like openai:gpt-4o-mini. "
    if find_provider(provider_name) is None:
        raise ValueError(advice + suggest(provider_name, {**_PROVIDERS, **REPLACEABLE}))
    if not model.strip():
        raise ValueError(advice)
    return name


# The type of an option that takes `provider:model`.
ModelName = Annotated[str, AfterValidator(_check_model_name)]
