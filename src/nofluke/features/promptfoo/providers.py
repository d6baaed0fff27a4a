"""promptfoo's providers as targets. Each pair of a provider and a prompt is one target."""

import re
from collections.abc import Mapping
from typing import Any

from nofluke.core.programs import split_command
from nofluke.core.secrets import map_texts
from nofluke.core.templates import names_in
from nofluke.core.values import as_text
from nofluke.features.promptfoo.conversion import (
    FILE,
    Conversion,
    NotCarried,
    as_list,
    python_file,
    refuse_other_keys,
)
from nofluke.features.promptfoo.javascript import response_transform_of, transform_of
from nofluke.features.promptfoo.models import model_of
from nofluke.features.promptfoo.output_forms import output_forms
from nofluke.features.promptfoo.prompts import Prompt
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.readers.messages import data_in

_ADDS_NOTHING = "{% if input %}{% endif %}"
_PROMPT = re.compile(r"\{\{\s*prompt\s*\}\}")


def add_target(
    name: str, provider: Mapping[str, Any], prompt: Prompt, conversion: Conversion
) -> dict[str, Any]:
    """The target that sends this prompt to this provider. Scripts are told of it. Raises NotCarried."""
    provider_id = str(provider.get("id"))
    refuse_other_keys(provider, ("id", "label", "config", "prompts", "transform", "delay"))
    if "delay" in provider:
        conversion.note(f"The `delay` of {provider_id} is not used. Set `requests_per_minute` on the suite.")
    config = {**(provider.get("config") or {}), **prompt.config}
    transforms = [transform_of(provider["transform"], conversion)] if provider.get("transform") else []
    if provider_id == "echo" or re.fullmatch(r"(file://|python:).+\.py(:\w+)?", provider_id):
        target = _python(provider_id, config, prompt, conversion)
    elif provider_id.startswith("exec:"):
        # promptfoo has no escapes on any system.
        words = split_command(provider_id.removeprefix("exec:"), keep_backslashes=True)
        target = {"command": [*words, as_text(prompt.content)]}
    elif re.match(r"https?(:|$)", provider_id):
        target = _http(provider_id, config, as_text(prompt.content))
        if "output" not in target:
            transforms.insert(0, response_transform_of(_response_transform(config), conversion))
    else:
        target = _model({**provider, "config": config}, prompt, conversion)
    if prompt.turn_variable and ("model" not in target or transforms):
        raise NotCarried("only a model's conversation is carried over, and with no transform")

    facts = {
        "id": provider_id,
        "label": provider.get("label"),
        "prompt": prompt.label,
        "transforms": transforms,
    }
    if "model" in target:
        facts.update(output_forms(target, config))
    conversion.scripts.targets[name] = {key: value for key, value in facts.items() if value}
    return target


def _model(provider: Mapping[str, Any], prompt: Prompt, conversion: Conversion) -> dict[str, Any]:
    config = dict(provider["config"])
    instructions = []
    if written := config.pop("systemInstruction", None):  # Google's providers take it there
        instructions += as_jinja(_texts_of_instruction(conversion.loaded(written)))
    target = model_of({**provider, "config": config}, conversion)
    if prompt.turn_variable:
        instructions += [message["content"] for message in prompt.content]
    else:
        target["prompt"] = _with_a_variable(prompt.for_model or prompt.content, conversion)
    if prompt.messages_field:
        conversion.messages_fields.add(prompt.messages_field)
    if any(instructions):
        target["system"] = "\n\n".join(instructions)
    return target


def _texts_of_instruction(instruction: Any) -> list[str]:
    """The texts of a `systemInstruction`, which is one text or `{parts: [{text}]}`. Raises NotCarried."""
    parts = as_list(instruction.get("parts") if isinstance(instruction, dict) else instruction)
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not texts or not all(isinstance(text, str) and not text.startswith(FILE) for text in texts):
        raise NotCarried("its systemInstruction is not text")
    return list(map(str, texts))


def _with_a_variable(content: Any, conversion: Conversion) -> Any:
    """The prompt, made to name a variable if it has none. A model target takes that for a mistake."""
    if names_in(content):
        return content
    conversion.note(f"A prompt that uses no variable ends in `{_ADDS_NOTHING}`, which adds nothing to it.")
    if isinstance(content, str):
        return content + _ADDS_NOTHING
    *earlier, last = content
    return [*earlier, {**last, "role": last["role"] + _ADDS_NOTHING}]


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
    """The target, which has no `output` if only JavaScript can find that in the reply."""
    refuse_other_keys(config, ("url", "method", "headers", "body", "transformResponse", "responseParser"))
    request = {"http": config.get("url", provider_id), "method": str(config.get("method", "POST")).upper()}
    request.update({key: data_in(config[key]) for key in ("headers", "body") if key in config})

    def with_prompt(text: str) -> str:
        if "prompt" in names_in(_PROMPT.sub("", text)):  # under a filter
            return f"{{% set prompt %}}{prompt}{{% endset %}}{text}"
        return _PROMPT.sub(lambda _: prompt, text)

    target: dict[str, Any] = map_texts(as_jinja(request), with_prompt)
    # The transform is JavaScript. One like `json.a.b[0]` is also a JSONPath, and so needs no Node.
    if path := re.fullmatch(r"json((?:\.(?!length\b)\w+|\[\d+\])*)", _response_transform(config)):
        target["output"] = f"${path[1]}"
    return target


def _response_transform(config: Mapping[str, Any]) -> str:
    return str(config.get("transformResponse", config.get("responseParser", "json")))
