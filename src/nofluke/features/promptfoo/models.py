"""promptfoo's names and options for models, as those of a target or a judge."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nofluke.core.templates import has_template
from nofluke.core.values import texts_in
from nofluke.features.promptfoo.conversion import (
    FILE,
    Conversion,
    NotCarried,
    as_list,
    data_of,
    is_code,
)
from nofluke.features.promptfoo.templates import as_jinja

# How promptfoo starts a model's name, and how we do. The first that fits is taken.
_PREFIXES = {
    "openai:responses:": "openai-responses:",
    "openai:chat:": "openai:",
    "openai:": "openai:",
    "anthropic:messages:": "anthropic:",
    "anthropic:": "anthropic:",
    "azure:chat:": "azure:",
    "azureopenai:chat:": "azure:",
    "google:": "gemini:",
    "ollama:chat:": "ollama:",
    "ollama:completion:": "ollama:",
    "ollama:": "ollama:",
}
# Services that speak OpenAI's format at an address of their own.
_COMPATIBLE = {
    "groq": "https://api.groq.com/openai/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "deepseek": "https://api.deepseek.com/v1",
    "mistral": "https://api.mistral.ai/v1",
    "xai": "https://api.x.ai/v1",
}
_CONNECTION = {"apiBaseUrl": "base_url", "apiKey": "api_key", "headers": "headers"}
_NOT_CHAT = re.compile(r"openai:(assistant|embeddings?|image|completion|realtime|moderation):")


def providers_in(entries: Any, conversion: Conversion) -> Iterator[dict[str, Any]]:
    """Each provider as a mapping with an `id`, however it was written."""
    for entry in as_list(entries):
        if isinstance(entry, str) and entry.startswith(FILE) and not is_code(entry):
            for path in conversion.files(entry):
                yield from providers_in(data_of(path), conversion)
        elif isinstance(entry, dict) and "id" not in entry and len(entry) == 1:
            yield from ({**(options or {}), "id": id_} for id_, options in entry.items())
        else:
            yield entry if isinstance(entry, dict) else {"id": entry}


def model_of(provider: Mapping[str, Any], conversion: Conversion) -> dict[str, Any]:
    """The options of a model target or a judge. Raises NotCarried."""
    provider_id = str(provider.get("id"))
    config = dict(conversion.loaded(provider.get("config") or {}))
    model = _named_model(provider_id)
    config = as_jinja(config)
    if any(text.startswith(FILE) for text in texts_in(config)) or has_template(config):
        raise NotCarried("its config holds code or variables")
    _move_connection(config, model, provider_id)
    passed_through = config.pop("passthrough", {})
    params = {}
    for key, value in config.items():
        # An API's parameters are in lower case. promptfoo's own options are in camelCase, but for `cost`.
        if key == key.lower() and key != "cost":
            params[key] = value
        else:
            conversion.note(f"The option `{key}` of {provider_id} is not used.")
    params.update(passed_through)
    if "temperature" not in params:
        conversion.note("A temperature is sent only if you set one. promptfoo sends 0 to most models.")
    if params:
        model["params"] = params
    return model


def _named_model(provider_id: str) -> dict[str, Any]:
    service, _, name = provider_id.partition(":")
    if service in _COMPATIBLE:
        return {
            "model": f"openai:{name}",
            "base_url": _variable(f"{service.upper()}_BASE_URL:-{_COMPATIBLE[service]}"),
            "api_key": _variable(f"{service.upper()}_API_KEY"),
        }
    prefix = next((prefix for prefix in _PREFIXES if provider_id.startswith(prefix)), None)
    if prefix is None or _NOT_CHAT.match(provider_id):
        raise NotCarried("there is no such provider here. Wrap it in a python target")
    return {"model": _PREFIXES[prefix] + provider_id.removeprefix(prefix)}


def _variable(name: str) -> str:
    """How a suite reads a variable of the environment."""
    return f"${{{name}}}"


def _move_connection(config: dict[str, Any], model: dict[str, Any], provider_id: str) -> None:
    """Takes the address, the key and the headers out of the config, and puts them in the model."""
    if host := config.pop("apiHost", None):
        path = "/v1" if provider_id.startswith("openai:") else ""
        model["base_url"] = f"https://{host}{path}"
    if key_variable := config.pop("apiKeyEnvar", None):
        model["api_key"] = _variable(key_variable)
    for theirs, ours in _CONNECTION.items():
        if theirs in config:
            model[ours] = config.pop(theirs)
    if organization := config.pop("organization", None):
        model["headers"] = {**dict(model.get("headers", {})), "OpenAI-Organization": organization}
