"""Notices an output that looks like a model's reply, and that no adapter has read.

Such an object is checked as JSON data, so `is_json` passes whatever the model said. The user must hear of it.
"""

from typing import Any

from nofluke.core.returned_data import UNREAD_OBJECT
from nofluke.frameworks.classes import DEEPEST_OBJECT, is_a, objects_in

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
_SDK_OBJECTS = ("openai.BaseModel", "anthropic.BaseModel")
_DOCUMENTS = ("langchain_core.Document", "llama_index.NodeWithScore", "llama_index.BaseNode")
_BLOCKS_OF_TEXT = ("text", "output_text")


def warning_about(output: Any) -> str | None:
    """The warning for an output that is, or holds, something like a model's reply. Otherwise None."""
    objects = objects_in(output)
    for value_class, value in objects.items():
        if is_a(value, *_SDK_OBJECTS) or _looks_like_a_reply(value):
            name = f"{value_class.__module__}.{value_class.__qualname__}"
            what = name if value is output else f"data that holds {name}"
            return f"the output is {what}, {UNREAD_OBJECT}"
    if any(is_a(value, *_DOCUMENTS) for value in objects.values()) and _has_text_beside_documents(output):
        return f"the output is text beside documents, {UNREAD_OBJECT}"
    return warning_about_data(output)


def _has_text_beside_documents(value: Any, depth: int = DEEPEST_OBJECT) -> bool:
    """Whether there may be an answer, which a check could not tell from the documents' words."""
    if not depth or not isinstance(value, dict | list | tuple):
        return isinstance(value, str)
    items = value.values() if isinstance(value, dict) else value
    return any(_has_text_beside_documents(item, depth - 1) for item in items)


def warning_about_data(output: Any) -> str | None:
    """The same for plain data, which looks like a reply only if it has the very shape of an API's."""
    what = _reply_shape_of(output)
    return f"the output is {what}, {UNREAD_OBJECT}" if what else None


def _reply_shape_of(output: Any) -> str | None:
    if _is_content_blocks(output):
        return "a list of content blocks"
    if not isinstance(output, dict):
        return None
    choices = output.get("choices")
    first_choice = choices[0] if isinstance(choices, list) and choices else None
    if isinstance(first_choice, dict) and isinstance(first_choice.get("message"), dict):
        return "a dict with `choices`"
    if output.get("object") == "response" and isinstance(output.get("output"), list):
        return "a dict with `output`"
    is_message = output.get("role") == "assistant" or output.get("type") == "ai"
    return "a message as a dict" if is_message and "content" in output else None


def _is_content_blocks(value: Any) -> bool:
    if not isinstance(value, list) or not all(isinstance(item, dict) and "type" in item for item in value):
        return False
    return any(block["type"] in _BLOCKS_OF_TEXT and "text" in block for block in value)


def _looks_like_a_reply(value: Any) -> bool:
    # Names only: reading a property would run the library's code.
    names = {*getattr(value, "__dict__", ()), *vars(type(value))}
    names.update(getattr(value, "__pydantic_extra__", None) or ())
    if names >= _LOOKS_LIKE_A_MESSAGE or names >= {"choices", "model"}:
        return True
    return not names.isdisjoint(_HOLDS_AN_ANSWER) and not names.isdisjoint(_DESCRIBES_A_CALL)
