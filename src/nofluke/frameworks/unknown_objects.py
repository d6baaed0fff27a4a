"""Notices an output that looks like a model's reply, and that no adapter has read.

Such an object is checked as JSON data, so `is_json` passes whatever the model said. The user must hear of it.
"""

from typing import Any

from nofluke.core.returned_data import UNREAD_OBJECT
from nofluke.frameworks.classes import objects_in

# An object looks like a reply if it has a field from each of these sets. A user's own record often has one.
_HOLDS_AN_ANSWER = frozenset(
    {"choices", "candidates", "generations", "replies", "completion", "content", "text", "message"}
    | {"messages", "output", "final_output", "response", "parts", "raw"}
)
_DESCRIBES_A_CALL = frozenset(
    {"usage", "usage_metadata", "token_usage", "llm_output", "response_metadata", "finish_reason"}
    | {"stop_reason", "done_reason", "tool_calls", "source_nodes", "prompt_tokens", "input_tokens"}
)
_LOOKS_LIKE_A_MESSAGE = frozenset({"role", "content"})


def warning_about(output: Any) -> str | None:
    """The warning for an output that is, or holds, something like a model's reply. Otherwise None."""
    for value_class, value in objects_in(output).items():
        if _looks_like_a_reply(value):
            name = f"{value_class.__module__}.{value_class.__qualname__}"
            what = name if value is output else f"data that holds {name}"
            return f"the output is {what}, {UNREAD_OBJECT}"
    return warning_about_data(output)


def warning_about_data(output: Any) -> str | None:
    """The same for plain data, which looks like a reply only if it is a whole Chat Completions one."""
    choices = output.get("choices") if isinstance(output, dict) else None
    if not isinstance(choices, list) or not choices:
        return None
    has_message = isinstance(choices[0], dict) and isinstance(choices[0].get("message"), dict)
    return f"the output is a dict with `choices`, {UNREAD_OBJECT}" if has_message else None


def _looks_like_a_reply(value: Any) -> bool:
    # Names only: reading a property would run the library's code.
    names = {*getattr(value, "__dict__", ()), *vars(type(value))}
    names.update(getattr(value, "__pydantic_extra__", None) or ())
    if names >= _LOOKS_LIKE_A_MESSAGE or names >= {"choices", "model"}:
        return True
    return not names.isdisjoint(_HOLDS_AN_ANSWER) and not names.isdisjoint(_DESCRIBES_A_CALL)
