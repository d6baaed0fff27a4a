"""promptfoo's providers as targets. Each pair of a provider and a prompt is one target."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from nofluke.core.secrets import map_texts
from nofluke.core.templates import has_template, names_in
from nofluke.core.values import as_text, texts_in
from nofluke.features.promptfoo.conversion import (
    FILE,
    Conversion,
    NotCarried,
    as_list,
    data_of,
    is_code,
    python_file,
    refuse_other_keys,
)
from nofluke.features.promptfoo.prompts import Prompt
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.readers.messages import data_in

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
_PROMPT = re.compile(r"\{\{\s*prompt\s*\}\}")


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


def target_of(provider: Mapping[str, Any], prompt: Prompt, conversion: Conversion) -> dict[str, Any]:
    """The target that sends this prompt to this provider. Raises NotCarried."""
    provider_id = str(provider.get("id"))
    config = provider.get("config") or {}
    refuse_other_keys(provider, ("id", "label", "config", "prompts"))
    if provider_id == "echo" or re.fullmatch(r"(file://|python:).+\.py(:\w+)?", provider_id):
        target = _python(provider_id, config, prompt, conversion)
    elif provider_id.startswith("exec:"):
        target = {"command": [*shlex.split(provider_id.removeprefix("exec:")), as_text(prompt.content)]}
    elif provider_id.startswith("http"):
        target = _http(provider_id, config, as_text(prompt.content))
    else:
        return _model(provider, prompt, conversion)
    if prompt.turn_variable:
        raise NotCarried("only a model's conversation is carried over")
    return target


def _model(provider: Mapping[str, Any], prompt: Prompt, conversion: Conversion) -> dict[str, Any]:
    if not prompt.turn_variable:
        return {**model_of(provider, conversion), "prompt": prompt.content}
    system = "\n\n".join(message["content"] for message in prompt.content)
    target = model_of(provider, conversion)
    if system:
        target["system"] = system
    return target


def _python(provider_id: str, config: Any, prompt: Prompt, conversion: Conversion) -> dict[str, Any]:
    """A Python provider, or promptfoo's `echo`, which the bridge has a function for."""
    is_echo = provider_id == "echo"
    function = "echo" if is_echo else conversion.python_function(provider_id, "call_api")
    call = f"answer({function}, {prompt.content!r}, {conversion.loaded(config)!r}, context)"
    target: dict[str, Any] = {
        "python": conversion.bridged("target", f"def NAME(_, context):\n    return {call}")
    }
    if not is_echo:
        target["sources"] = [python_file(provider_id)]
    return target


def _http(provider_id: str, config: Mapping[str, Any], prompt: str) -> dict[str, Any]:
    refuse_other_keys(config, ("url", "method", "headers", "body", "transformResponse", "responseParser"))
    # The transform is JavaScript. Only one like `json.a.b[0]` is also a JSONPath.
    transform = str(config.get("transformResponse", config.get("responseParser", "json")))
    path = re.fullmatch(r"json([\w.\[\]]*)", transform)
    if not path:
        raise NotCarried("its transformResponse is JavaScript")
    request = {"http": config.get("url", provider_id), "method": str(config.get("method", "POST")).upper()}
    request.update({key: data_in(config[key]) for key in ("headers", "body") if key in config})

    def with_prompt(text: str) -> str:
        if "prompt" in names_in(_PROMPT.sub("", text)):  # under a filter
            return f"{{% set prompt %}}{prompt}{{% endset %}}{text}"
        return _PROMPT.sub(lambda _: prompt, text)

    return {**map_texts(as_jinja(request), with_prompt), "output": f"${path[1]}"}
