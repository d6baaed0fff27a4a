"""promptfoo's providers as targets. Each pair of a provider and a prompt is one target."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from nofluke.core.secrets import map_texts
from nofluke.core.templates import names_in
from nofluke.core.values import as_text
from nofluke.features.promptfoo.conversion import (
    Conversion,
    NotCarried,
    python_file,
    refuse_other_keys,
)
from nofluke.features.promptfoo.models import model_of
from nofluke.features.promptfoo.prompts import Prompt
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.readers.messages import data_in

_PROMPT = re.compile(r"\{\{\s*prompt\s*\}\}")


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
