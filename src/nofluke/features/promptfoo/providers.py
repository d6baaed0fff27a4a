"""promptfoo's prompts and providers as targets."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from nofluke.core.secrets import map_texts
from nofluke.core.templates import has_template, names_in
from nofluke.core.values import as_text, texts_in
from nofluke.features.promptfoo.conversion import (
    FILE,
    NotCarried,
    Source,
    data_of,
    each,
    is_code,
    python_file,
)
from nofluke.features.promptfoo.prompts import Prompt
from nofluke.features.promptfoo.templates import template
from nofluke.readers.messages import data_in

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


def providers_in(entries: Any, source: Source) -> Iterator[dict[str, Any]]:
    for entry in each(entries):
        if isinstance(entry, str) and entry.startswith(FILE) and not is_code(entry):
            for path in source.files(entry):
                yield from providers_in(data_of(path), source)
        elif isinstance(entry, dict) and "id" not in entry and len(entry) == 1:
            yield from ({**(options or {}), "id": id_} for id_, options in entry.items())
        else:
            yield entry if isinstance(entry, dict) else {"id": entry}


def model_of(provider: Mapping[str, Any], source: Source) -> dict[str, Any]:
    """Raises NotCarried."""
    id_, config = str(provider.get("id")), dict(source.loaded(provider.get("config") or {}))
    service, _, name = id_.partition(":")
    model: dict[str, Any]
    if service in _COMPATIBLE:
        variable = service.upper()
        model = {
            "model": f"openai:{name}",
            "base_url": f"${{{variable}_BASE_URL:-{_COMPATIBLE[service]}}}",
            "api_key": f"${{{variable}_API_KEY}}",
        }
    elif (prefix := next(filter(id_.startswith, _PREFIXES), None)) and not _NOT_CHAT.match(id_):
        model = {"model": _PREFIXES[prefix] + id_.removeprefix(prefix)}
    else:
        raise NotCarried("there is no such provider here. Wrap it in a python target")
    config = template(config)
    if any(text.startswith(FILE) for text in texts_in(config)) or has_template(config):
        raise NotCarried("its config holds code or variables")
    if host := config.pop("apiHost", None):
        model["base_url"] = f"https://{host}" + "/v1" * (service == "openai")
    if variable := config.pop("apiKeyEnvar", None):
        model["api_key"] = f"${{{variable}}}"
    model.update({ours: config.pop(theirs) for theirs, ours in _CONNECTION.items() if theirs in config})
    if organization := config.pop("organization", None):
        model["headers"] = {**dict(model.get("headers", {})), "OpenAI-Organization": organization}
    passed_through = config.pop("passthrough", {})
    for key in [key for key in config if key != key.lower() or key == "cost"]:  # promptfoo's own
        del config[key]
        source.notes[f"The option `{key}` of {id_} is not used."] = None
    config.update(passed_through)
    if "temperature" not in config:
        source.notes["A temperature is sent only if you set one. promptfoo sends 0 to most models."] = None
    return {**model, **({"params": config} if config else {})}


def target_of(provider: Mapping[str, Any], prompt: Prompt, source: Source) -> dict[str, Any]:
    """Raises NotCarried."""
    id_, config = str(provider.get("id")), provider.get("config") or {}
    for key in provider.keys() - {"id", "label", "config", "prompts"}:
        raise NotCarried(f"it has a {key}")
    target: dict[str, Any]
    if id_ == "echo" or re.fullmatch(r"(file://|python:).+\.py(:\w+)?", id_):
        function = "echo" if id_ == "echo" else source.python_function(id_, "call_api")
        call = f"answer({function}, {prompt.content!r}, {source.loaded(config)!r}, context)"
        target = {"python": source.bridged("target", f"def NAME(_, context):\n    return {call}")}
        target.update({} if id_ == "echo" else {"sources": [python_file(id_)]})
    elif id_.startswith("exec:"):
        target = {"command": [*shlex.split(id_.removeprefix("exec:")), as_text(prompt.content)]}
    elif id_.startswith("http"):
        target = _http(id_, config, as_text(prompt.content))
    elif prompt.turn_variable:
        system = "\n\n".join(message["content"] for message in prompt.content)
        return {**model_of(provider, source), **({"system": system} if system else {})}
    else:
        return {**model_of(provider, source), "prompt": prompt.content}
    if prompt.turn_variable:
        raise NotCarried("only a model's conversation is carried over")
    return target


def _http(id_: str, config: Mapping[str, Any], prompt: str) -> dict[str, Any]:
    path = re.fullmatch(
        r"json([\w.\[\]]*)", str(config.get("transformResponse", config.get("responseParser", "json")))
    )
    for key in config.keys() - {"url", "method", "headers", "body", "transformResponse", "responseParser"}:
        raise NotCarried(f"it has a {key}")
    if not path:
        raise NotCarried("its transformResponse is JavaScript")
    request = {"http": config.get("url", id_), "method": str(config.get("method", "POST")).upper()}
    request.update({key: data_in(config[key]) for key in ("headers", "body") if key in config})

    def with_prompt(text: str) -> str:
        if "prompt" in names_in(_PROMPT.sub("", text)):  # under a filter
            return f"{{% set prompt %}}{prompt}{{% endset %}}{text}"
        return _PROMPT.sub(lambda _: prompt, text)

    return {**map_texts(template(request), with_prompt), "output": f"${path[1]}"}
