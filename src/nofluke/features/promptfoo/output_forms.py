"""The form in which promptfoo gives a model's reply to a script, where that is not the reply's text.

`outputOf` in `scripts.cjs.txt` reads these facts. Providers go by our names for them.
"""

from collections.abc import Mapping
from typing import Any

_LIKE_OPENAI = ("openai", "groq", "deepseek", "xai", "together")
# A reply of tool calls alone gives OpenAI's list of them. This is what one with text as well gives.
_CALLS_WITH_TEXT = dict.fromkeys((*_LIKE_OPENAI, "mistral"), "message") | {
    "openrouter": "calls",
    "azure": "text",
}
# The types of response format under which the text is parsed.
_PARSED = dict.fromkeys(
    (*_LIKE_OPENAI, "openrouter", "anthropic", "openai-responses", "azure-responses"), ("json_schema",)
) | {"azure": ("json_schema", "json_object")}


def output_forms(target: Mapping[str, Any]) -> dict[str, Any]:
    """The facts for one converted target. One that does not hold is false or None."""
    provider = target.get("model", "").partition(":")[0]
    params = target.get("params", {})
    asked_for = (
        params.get("response_format") or params.get("output_format") or params.get("text", {}).get("format")
    )
    return {
        "callsWithText": _CALLS_WITH_TEXT.get(provider) if "tools" in params else None,
        "parsesJson": isinstance(asked_for, dict) and asked_for.get("type") in _PARSED.get(provider, ()),
    }
