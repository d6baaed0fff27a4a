"""A provider's `config` in promptfoo, as the `params` that are sent to its API here."""

from collections.abc import Mapping
from typing import Any

from nofluke.features.promptfoo.conversion import Conversion, NotCarried

_COMMON = ("temperature", "max_tokens", "top_p")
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

    if "temperature" not in params and "temperature" not in params.get("generationConfig", ()):
        conversion.note("A temperature is sent only if you set one. promptfoo sends 0 to most models.")
    if "tools" in params:
        conversion.note(
            "In promptfoo a model's tool calls are its output. Here JavaScript gets those of Chat "
            "Completions, without ids. Other checks read the text, so use `calls_tool` for the calls."
        )
    return params


def common_params(config: Mapping[str, Any], provider_id: str, conversion: Conversion) -> dict[str, Any]:
    """The params that nearly any provider takes. Each other option is noted."""
    for key in config:
        if key not in _COMMON:
            _note_unused(key, provider_id, conversion)
    return {key: config[key] for key in _COMMON if key in config}


def _note_unused(key: str, provider_id: str, conversion: Conversion) -> None:
    conversion.note(f"The option `{key}` of {provider_id} is not used.")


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
