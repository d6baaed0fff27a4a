"""The form in which promptfoo gives a model's reply to an assertion, where that is not the reply's text.

`outputOf` in `scripts.cjs.txt` reads these facts. Providers go by our names for them.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nofluke.features.promptfoo.blanks import FILL_IN
from nofluke.features.promptfoo.conversion import as_list

# A provider that is unknown here, and takes options in OpenAI's shape, is read as OpenAI is.
_LIKE_OPENAI = ("openai", "groq", "deepseek", "xai", "together", FILL_IN)
# A reply of tool calls alone gives OpenAI's list of them. This is what one with text as well gives.
_CALLS_WITH_TEXT = dict.fromkeys((*_LIKE_OPENAI, "mistral"), "message") | {
    "openrouter": "calls",
    "azure": "text",
}
# The types of response format under which the text is parsed.
_PARSED = dict.fromkeys(
    (*_LIKE_OPENAI, "openrouter", "anthropic", "openai-responses", "azure-responses"), ("json_schema",)
) | {"azure": ("json_schema", "json_object")}
# One of these keys holds a function, in the providers' several shapes of a tool.
_FUNCTION_KEYS = {"name", "function", "functionDeclarations", "function_declarations", "toolSpec"}

_NOT_ON_THE_OUTPUT = ("cost", "latency")
_ON_THE_SPELLING = re.compile(r"i?contains|equals|starts-with|regex|python")
_PLAIN_WORDS = re.compile(r"[A-Za-z_]+(?: [A-Za-z_]+)*")  # JSON has one way to write them


def output_forms(target: Mapping[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """The facts for a model target, whose provider had this config. One that does not hold is false."""
    model = target["model"]
    provider = FILL_IN if model.startswith(FILL_IN) else model.partition(":")[0]
    params = target.get("params", {})
    asked_for = (
        params.get("response_format") or params.get("output_format") or params.get("text", {}).get("format")
    )
    tools = [tool for tool in as_list(params.get("tools")) if isinstance(tool, dict)]
    return {
        "calls": _form_of_calls(provider, tools) if any(map(_is_function, tools)) else None,
        "oneCall": bool(tools) and "functions" in {**config, **config.get("passthrough", {})},
        "parsesJson": isinstance(asked_for, dict) and asked_for.get("type") in _PARSED.get(provider, ()),
    }


def _is_function(tool: Mapping[str, Any]) -> bool:
    """Whether the caller is to run it. The provider runs the others, such as its web search."""
    if "type" in tool:
        return tool["type"] in ("function", "custom")
    return not _FUNCTION_KEYS.isdisjoint(tool)


def _form_of_calls(provider: str, tools: Sequence[Mapping[str, Any]]) -> str:
    if provider == "anthropic" and all(map(_is_function, tools)):
        return "blocks"
    if provider == FILL_IN and not all("function" in tool for tool in tools):
        return "unknown"
    return _CALLS_WITH_TEXT.get(provider, "unknown")


def reads_another_form(entry: Mapping[str, Any], targets: Iterable[Mapping[str, Any]]) -> bool:
    """Whether promptfoo may give this assertion something other than the text of a reply."""
    has_another_form = any("calls" in facts or "parsesJson" in facts for facts in targets)
    return has_another_form and entry["type"] not in _NOT_ON_THE_OUTPUT


def could_pass_wrongly(entry: Mapping[str, Any], facts: Mapping[str, Any]) -> bool:
    """Whether the assertion could pass on this target's text, and fail on promptfoo's form of the reply."""
    written, value = entry["type"], entry.get("value")
    kind = written.removeprefix("not-")
    texts = value if isinstance(value, list) else [value]
    seeks_plain_words = "contains" in kind and all(_PLAIN_WORDS.fullmatch(str(text)) for text in texts)
    if "calls" in facts:
        # Words in the text are also in any form that holds the text, and a message is JSON.
        finds_words = seeks_plain_words and kind == written and facts["calls"] != "calls"
        finds_json = written == "is-json" and not value and facts["calls"] in ("message", "calls", "text")
        if not finds_words and not finds_json:
            return True
    # Parsed JSON is written out again, with other spaces and escapes.
    compares_data = kind == "equals" and isinstance(value, dict | list)
    reads_spelling = bool(_ON_THE_SPELLING.match(kind)) and not seeks_plain_words and not compares_data
    return "parsesJson" in facts and reads_spelling
