"""A provider's `config` in promptfoo, as the `params` that are sent to its API here."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.templates import has_template
from nofluke.core.values import texts_in
from nofluke.features.promptfoo.conversion import FILE, Conversion, NotCarried
from nofluke.features.promptfoo.templates import as_jinja

_COMMON = ("temperature", "max_tokens", "top_p")
# These decide what kind of reply comes, so no assertion means the same without them.
_REPLY_OPTIONS = ("response_format", "tools", "tool_choice", "functions", "function_call")
# So do these. Where one cannot be sent, it becomes a `todo`.
_NEEDED_OPTIONS = ("functionToolCallbacks", "mcp", "output_format", "responseSchema")
# An API's parameters are in lower case, and promptfoo's own options in camelCase, but for these.
_OWN_OPTIONS = ("cost", "stream", "streaming", "profile", "region", "anthropic_version")
_CAMEL_CASE_PARAMS = {
    "bedrock": "maxTokens topP stopSequences additionalModelRequestFields reasoningConfig",
    "vertex": "maxOutputTokens topP topK stopSequences generationConfig safetySettings toolConfig",
}
_RESPONSES_NAMES = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
_RENAMED = {
    "openai-responses": _RESPONSES_NAMES,
    "azure-responses": _RESPONSES_NAMES,
    "gemini": {"maxOutputTokens": "max_tokens", "topP": "top_p", "stopSequences": "stop"},
    "ollama": {"num_predict": "max_tokens"},
    "bedrock": {"max_gen_len": "max_tokens", "max_new_tokens": "max_tokens", "maxTokenCount": "max_tokens"},
}
# Sections whose members are params of their own here. promptfoo does spell it "interfaceConfig".
_SECTIONS = {
    "gemini": ("generationConfig",),
    "bedrock": ("inferenceConfig", "interfaceConfig", "textGenerationConfig"),
}


def params_of(config: dict[str, Any], ours: str, provider_id: str, conversion: Conversion) -> dict[str, Any]:
    """The params for the provider that we call `ours`. An option that is left out is noted."""
    if config.get("mcp"):
        raise NotCarried("its config uses MCP servers")
    passed_through = config.pop("passthrough", {})
    for section in _SECTIONS.get(ours, ()):
        config.update(config.pop(section, {}))
    if ours == "bedrock":
        passed_through = {**_take_for_converse(config), **passed_through}

    params = {}
    for written, value in config.items():
        key = _RENAMED.get(ours, {}).get(written, written)
        is_param = key == key.lower() or key in _CAMEL_CASE_PARAMS.get(ours, "").split()
        if is_param and key not in _OWN_OPTIONS:
            params[key] = value
        else:
            _note_unused(key, provider_id, conversion)
    if ours.endswith("-responses"):
        _nest_for_responses(params)
    params.update(passed_through)
    _functions_as_tools(params, conversion)

    if "temperature" not in params and "temperature" not in params.get("generationConfig", ()):
        conversion.note("A temperature is sent only if you set one. promptfoo sends 0 to most models.")
    return params


def common_params(config: Mapping[str, Any], provider_id: str, conversion: Conversion) -> dict[str, Any]:
    """The params that nearly any provider takes, and those that shape the reply. Each other is noted."""
    params = {}
    for key, value in {**config, **config.get("passthrough", {})}.items():
        if key in _COMMON:
            params[key] = value
        elif key in _REPLY_OPTIONS:
            try:
                params[key] = constant(value, conversion)
            except NotCarried as why:
                conversion.add_suite_todo(f"the option `{key}` of {provider_id} ({why})")
        elif key != "passthrough":
            _note_unused(key, provider_id, conversion)
    _functions_as_tools(params, conversion)
    if params.keys() & _REPLY_OPTIONS:
        conversion.note(
            f"The tools and response format of {provider_id} are kept as they were written, and its replies "
            "are read as promptfoo reads OpenAI's. Name a model that takes them."
        )
    return params


def constant(config: Any, conversion: Conversion) -> Any:
    """A config, or a part of one, with its files read. Raises NotCarried if it can differ between tests."""
    config = as_jinja(conversion.loaded(config))
    if any(text.startswith(FILE) for text in texts_in(config)) or has_template(config):
        raise NotCarried("its config holds code or variables")
    return config


def _note_unused(key: str, provider_id: str, conversion: Conversion) -> None:
    if key in _NEEDED_OPTIONS:
        conversion.add_suite_todo(f"the option `{key}` of {provider_id}")
    else:
        conversion.note(f"The option `{key}` of {provider_id} is not used.")


def _functions_as_tools(params: dict[str, Any], conversion: Conversion) -> None:
    """Replaces OpenAI's older `functions` by `tools`, since a model target reports only calls of those."""
    functions = params.pop("functions", None)
    if not functions:
        return
    if "tools" in params:
        raise NotCarried("its config has both functions and tools")
    conversion.note("`functions` are sent as `tools`. A reply with several calls gives no evidence.")
    params["tools"] = [{"type": "function", "function": function} for function in functions]
    if choice := params.pop("function_call", None):
        names_one = isinstance(choice, dict)
        params["tool_choice"] = {"type": "function", "function": choice} if names_one else choice


def _nest_for_responses(params: dict[str, Any]) -> None:
    """promptfoo takes these two as Chat Completions does, where the Responses API has them in sections."""
    if effort := params.pop("reasoning_effort", None):
        params["reasoning"] = {"effort": effort, **params.get("reasoning", {})}
    if written := params.pop("response_format", None):
        text_format = {key: value for key, value in written.items() if key != "json_schema"}
        text_format.update(written.get("json_schema", {}))
        if text_format.get("type") == "json_schema":
            text_format.setdefault("name", "response_schema")
        params["text"] = {**params.get("text", {}), "format": text_format}


def _take_for_converse(config: dict[str, Any]) -> dict[str, Any]:
    """Takes out the guardrail and the tools, and gives them as Bedrock's Converse API has them."""
    params: dict[str, Any] = config.pop("toolConfig", {})
    if guardrail := config.pop("guardrailIdentifier", None):
        version = config.pop("guardrailVersion", "DRAFT")
        params["guardrailConfig"] = {"guardrailIdentifier": str(guardrail), "guardrailVersion": str(version)}
    tools, choice = config.pop("tools", None), config.pop("tool_choice", config.pop("toolChoice", None))
    if tools and choice != "none":
        params["tools"] = list(map(_converse_tool, tools))
        if choice:
            params["toolChoice"] = _converse_choice(choice)
    return params


def _converse_tool(tool: dict[str, Any]) -> dict[str, Any]:
    """promptfoo also takes a tool in OpenAI's form, or in Anthropic's."""
    if "toolSpec" in tool:
        return tool
    function = tool.get("function", tool)
    schema = (
        function.get("input_schema") or function.get("parameters") or {"type": "object", "properties": {}}
    )
    named = {key: function[key] for key in ("name", "description") if key in function}
    return {"toolSpec": {**named, "inputSchema": {"json": schema}}}


def _converse_choice(choice: Any) -> dict[str, Any]:
    if not isinstance(choice, dict):
        return {"any": {}} if choice in ("any", "required") else {"auto": {}}
    named = choice.get("function") or choice.get("tool") or choice
    if "name" in named:
        return {"tool": {"name": named["name"]}}
    return {"any": {}} if "any" in choice or choice.get("type") == "any" else {"auto": {}}
