"""promptfoo's names and options for models, as those of a target or a judge."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nofluke.features.promptfoo.conversion import FILE, Conversion, as_list, data_of, is_code
from nofluke.features.promptfoo.params import common_params, constant, params_of
from nofluke.features.promptfoo.templates import as_jinja

# How promptfoo starts a model's name, and our name for that provider. The longest that fits is taken.
_PROVIDERS = {
    "openai": "openai",
    "openai:chat": "openai",
    "openai:responses": "openai-responses",
    "anthropic": "anthropic",
    "anthropic:messages": "anthropic",
    "azure:chat": "azure",
    "azure:responses": "azure-responses",
    "azureopenai:chat": "azure",
    "azureopenai:responses": "azure-responses",
    "google": "gemini",
    "ollama": "ollama",
    "ollama:chat": "ollama",
    "ollama:completion": "ollama",
    "openrouter": "openrouter",
    "groq": "groq",
    "deepseek": "deepseek",
    "mistral": "mistral",
    "mistral:chat": "mistral",
    "xai": "xai",
    "togetherai": "together",
    "togetherai:chat": "together",
    "bedrock": "bedrock",
    "bedrock:completion": "bedrock",
    "bedrock:converse": "bedrock",
    "vertex": "vertex",
    "vertex:chat": "vertex",
}
# Where a model's name would be, these choose another API of the same service.
_OTHER_API = re.compile(
    r"(agents?|assistant|chatkit|claude-agent-sdk|claude-code|codex(-sdk|-app-server|-desktop)?|completion"
    r"|embeddings?|image|kb|knowledge-base|live|luma\.ray[\w-]*|mantle|messages|moderation|nova-sonic"
    r"|realtime|responses|speech|transcription|tts|video|voice)(:|$)"
)
_CONNECTION = {"apiBaseUrl": "base_url", "apiKey": "api_key", "headers": "headers"}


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
    """The options of a model target or a judge. An unknown model is left to fill in. Raises NotCarried."""
    provider_id = str(provider.get("id"))
    config = dict(provider.get("config") or {})
    name = _our_name(provider_id, config)
    if name is None:
        # Its address and its key belong to a service that the user may not go on with.
        model = {"model": conversion.blanks.marker_for(provider_id)}
        params = common_params(config, provider_id, conversion)
    else:
        config = constant(config, conversion)
        model = {"model": name}
        _move_region(config, model)
        _move_connection(config, model)
        params = params_of(config, name.partition(":")[0], provider_id, conversion)
    return {**model, "params": params} if params else model


def _our_name(provider_id: str, config: dict[str, Any]) -> str | None:
    """The model as provider:model, or None if there is no such provider here."""
    prefixes = [prefix for prefix in _PROVIDERS if f"{provider_id}:".startswith(f"{prefix}:")]
    if not prefixes:
        return None
    prefix = max(prefixes, key=len)
    model = provider_id[len(prefix) + 1 :] or config.pop("model", None)
    if not model or _OTHER_API.match(model):
        return None
    return f"{_PROVIDERS[prefix]}:{as_jinja(model)}"


def _variable(name: str) -> str:
    """How a suite reads a variable of the environment."""
    return f"${{{name}}}"


def _move_region(config: dict[str, Any], model: dict[str, Any]) -> None:
    """Takes a cloud's region and project out of the config, and puts them in the address or the name."""
    provider, _, name = model["model"].partition(":")
    if provider == "bedrock" and (region := config.pop("region", None)):
        address = f"https://bedrock-runtime.{region}.amazonaws.com"
        # One variable cannot be the default of another.
        model["base_url"] = (
            address if "$" in region else _variable(f"AWS_ENDPOINT_URL_BEDROCK_RUNTIME:-{address}")
        )
    elif provider == "vertex" and config.keys() & {"region", "projectId"}:
        project = config.pop("projectId", _variable("GOOGLE_CLOUD_PROJECT"))
        location = config.pop("region", _variable("GOOGLE_CLOUD_LOCATION:-global"))
        model["model"] = f"vertex:projects/{project}/locations/{location}/{name}"


def _move_connection(config: dict[str, Any], model: dict[str, Any]) -> None:
    """Takes the address, the key and the headers out of the config, and puts them in the model."""
    if host := config.pop("apiHost", None):
        path = "/v1" if model["model"].startswith("openai") else ""
        model["base_url"] = f"{host}{path}" if "://" in host else f"https://{host}{path}"
    if key_variable := config.pop("apiKeyEnvar", None):
        model["api_key"] = _variable(key_variable)
    for theirs, ours in _CONNECTION.items():
        if theirs in config:
            model[ours] = config.pop(theirs)
    if organization := config.pop("organization", None):
        model["headers"] = {**dict(model.get("headers", {})), "OpenAI-Organization": organization}
