"""LangChain's messages and documents, which the adapters of LangChain and of LangGraph both read."""

from collections.abc import Iterable, Sequence
from typing import Any

from nofluke.core.files import File
from nofluke.core.plain_data import as_plain, plain_with_files
from nofluke.core.trial import NOT_GIVEN, Ending
from nofluke.core.usage import UNKNOWN_CALL, ModelCall, Usage, openrouter_cost
from nofluke.frameworks.adapter import Reading, assistant_message, tool_call, tool_result, with_files
from nofluke.frameworks.classes import is_a
from nofluke.frameworks.history import HistoryEntry
from nofluke.providers.wire.base import Json, ending_of
from nofluke.providers.wire.unlisted_charges import unlisted_charge_in
from nofluke.readers.file_parts import files_in_content
from nofluke.readers.message_files import GENERATES_AN_IMAGE, files_made_by
from nofluke.readers.messages import LANGCHAIN_ROLES, text_of

MESSAGE = "langchain_core.BaseMessage"
AI_MESSAGE = "langchain_core.AIMessage"
_CHUNK = "langchain_core.AIMessageChunk"
_DOCUMENT = "langchain_core.Document"

STRUCTURED_RESULT = "Returning structured response:"  # how `create_agent` answers its output tool

# Each provider's package has its own key for why the model stopped, and its own words.
_STOP_KEYS = ("finish_reason", "normalized_finish_reason", "stop_reason", "stopReason", "done_reason")
_AT_A_LIMIT = ("length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_REFUSED = ("content_filter", "refusal", "safety", "recitation", "prohibited_content", "guardrail")
# Content blocks of these types repeat what `tool_calls` and `invalid_tool_calls` list.
_LISTED_CALLS = ("tool_use", "function_call", "tool_call", "invalid_tool_call", "custom_tool_call")


def documents_of(value: Any) -> list[Json] | None:
    """The documents in a list of them, or of pairs of a document and its score. None for anything else."""
    if not isinstance(value, list | tuple) or not value:
        return None
    documents = []
    for item in value:
        if is_a(item, _DOCUMENT):
            documents.append(as_plain(item))
        elif isinstance(item, list | tuple) and len(item) == 2 and is_a(item[0], _DOCUMENT):
            documents.append({**as_plain(item[0]), "score": as_plain(item[1])})
        else:
            return None
    return documents


def is_message_list(value: Any) -> bool:
    """Whether this is a list of LangChain's messages, among which some may be written as plain data."""
    if not isinstance(value, list | tuple) or not any(is_a(item, MESSAGE) for item in value):
        return False
    return all(is_a(item, MESSAGE) or _written_message(item) is not None for item in value)


def _written_message(item: Any) -> Json | None:
    """A message that is written as `{"role": …}` or as `("user", "…")`, in OpenAI's shape."""
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str):
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict) or "role" not in item:
        return None
    message = {
        **item,
        "role": LANGCHAIN_ROLES.get(item["role"], item["role"]),
        "content": text_of(item.get("content")),
    }
    return with_files(message, _files_in(item.get("content")))


def _files_in(content: Any) -> list[File]:
    """The files in a message's blocks, with those that OpenAI's own tool drew."""
    blocks = plain_with_files(content) if isinstance(content, list) else []
    drawn = [block for block in blocks if isinstance(block, dict) and block.get("type") == GENERATES_AN_IMAGE]
    return [*files_in_content(blocks), *(file for block in drawn for file in files_made_by(block))]


def read_messages(messages: Iterable[Any]) -> Reading:
    """The reading of a conversation. It has no output if the user has the last word."""
    whole = [
        message for message in joined_chunks(messages) if not is_a(message, "langchain_core.RemoveMessage")
    ]
    history = [_entry(message) for message in whole]
    if not history:
        return Reading()
    roles = [entry.message["role"] for entry in history]
    ends_with_model = is_a(whole[-1], AI_MESSAGE)
    return Reading(
        # A tool has the last word if it is set to `return_direct`.
        history[-1].message["content"] if roles[-1] in ("assistant", "tool") else NOT_GIVEN,
        history=history,
        has_every_call=("user" in roles or "tool" in roles) and not any(map(_is_summary, whole)),
        reasoning=_reasoning(whole[-1]) if ends_with_model else None,
        ending=_ending(whole[-1]) if ends_with_model else "complete",
    )


def structured_answer_in(history: Sequence[HistoryEntry]) -> Any:
    """The arguments of the output tool's call, if its result ends the history. Otherwise None."""
    last = history[-1].message if history else {}
    if last.get("role") != "tool" or not last["content"].startswith(STRUCTURED_RESULT):
        return None
    calls = (call for entry in history for call in entry.message.get("tool_calls") or ())
    arguments = {call["id"]: call["function"]["arguments"] for call in calls}
    return arguments.get(last["tool_call_id"])


def without_output_tool(history: Sequence[HistoryEntry], schema_name: str) -> list[HistoryEntry]:
    """The history without the calls by which the model only hands over its structured answer."""
    results = [entry.message for entry in history if entry.message["role"] == "tool"]
    ids = {result["tool_call_id"] for result in results if result["content"].startswith(STRUCTURED_RESULT)}
    entries = []
    for entry in history:
        calls = entry.message.get("tool_calls") or ()
        kept = [call for call in calls if call["id"] not in ids and call["function"]["name"] != schema_name]
        entries.append(entry._replace(message={**entry.message, "tool_calls": kept}))
    return entries


def joined_chunks(messages: Iterable[Any]) -> list[Any]:
    """The messages, with the chunks of each streamed reply added up."""
    groups: list[list[Any]] = []
    is_open = False
    for message in messages:
        if is_open and is_a(message, _CHUNK):
            groups[-1].append(message)
        else:
            groups.append([message])
        is_open = is_a(message, _CHUNK) and getattr(message, "chunk_position", None) != "last"
    return [first + rest if rest else first for first, *rest in groups]


def _entry(message: Any) -> HistoryEntry:
    if not is_a(message, MESSAGE):
        return HistoryEntry(_written_message(message) or {"role": "user", "content": text_of(message)})
    entry = _entry_of_text(message)
    return entry._replace(message=with_files(entry.message, _files_in(message.content)))


def _entry_of_text(message: Any) -> HistoryEntry:
    text = text_of(message.content)
    if is_a(message, AI_MESSAGE):
        text = text or message.additional_kwargs.get("refusal") or ""
        return HistoryEntry(assistant_message(text, _calls(message)), message.id, _model_call(message))
    if is_a(message, "langchain_core.ToolMessage"):
        result = tool_result(message.tool_call_id, text, is_error=message.status == "error")
        return HistoryEntry(result, message.id, documents=documents_of(message.artifact))
    if _is_summary(message):  # its own tokens, and those of the messages that it replaced, are not known
        return HistoryEntry({"role": "user", "content": text}, message.id, UNKNOWN_CALL)
    role = getattr(message, "role", message.type)  # a ChatMessage names its own
    return HistoryEntry({"role": LANGCHAIN_ROLES.get(role, role), "content": text}, message.id)


def _is_summary(message: Any) -> bool:
    """Whether `SummarizationMiddleware` wrote this message in place of earlier ones."""
    return is_a(message, MESSAGE) and message.additional_kwargs.get("lc_source") == "summarization"


def _blocks(message: Any) -> list[Json]:
    content = message.content if isinstance(message.content, list) else []
    return [block for block in content if isinstance(block, dict)]


def _calls(message: Any) -> list[Json]:
    """All that the model called: tools that its provider ran, and the app's, even with broken arguments."""
    calls = []
    for block in _blocks(message):
        block_type = str(block.get("type"))
        if block_type.endswith(("_call", "tool_use")) and block_type not in _LISTED_CALLS:
            arguments = block.get("args") or block.get("input") or block.get("action")
            calls.append(tool_call(block.get("id"), block.get("name") or block_type, arguments))
    for call in (*message.tool_calls, *message.invalid_tool_calls):
        calls.append(tool_call(call.get("id"), call.get("name") or "", as_plain(call.get("args"))))
    if not calls and (older_call := message.additional_kwargs.get("function_call")):
        calls.append(tool_call(None, older_call["name"], older_call.get("arguments")))
    return calls


def _model_call(message: Any) -> ModelCall | None:
    about = message.response_metadata
    model = about.get("model_name") or about.get("model")
    counts = message.usage_metadata or {}
    if not model and not counts:  # the app wrote this message itself
        return None
    details = counts.get("input_token_details") or {}
    usage = Usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache_read=details.get("cache_read") or 0,
        cache_write=details.get("cache_creation") or 0,
    )
    providers_usage = as_plain(about.get("token_usage") or about.get("usage"))
    return ModelCall(
        model,
        usage,
        provider=about.get("model_provider"),
        id=about.get("id"),
        cost=openrouter_cost(providers_usage) if isinstance(providers_usage, dict) else None,
        unlisted_charge=unlisted_charge_in({**about, "usage": providers_usage, "output": _blocks(message)}),
    )


def _reasoning(message: Any) -> str | None:
    texts = [message.additional_kwargs.get("reasoning_content")]
    for block in _blocks(message):
        if block.get("type") in ("thinking", "reasoning"):
            summary: Sequence[Json] = block.get("summary") or ()
            texts += [block.get("thinking"), block.get("reasoning"), *(part.get("text") for part in summary)]
    return "\n".join(text for text in texts if isinstance(text, str) and text) or None


def _ending(message: Any) -> Ending:
    about = message.response_metadata
    given = [*map(about.get, _STOP_KEYS), (about.get("incomplete_details") or {}).get("reason")]
    reasons = [str(reason).lower() for reason in given if reason]
    has_refusal = any(block.get("type") == "refusal" for block in _blocks(message))
    was_filtered = any(reason.startswith(_REFUSED) for reason in reasons)
    return ending_of(
        refused=has_refusal or was_filtered or bool(message.additional_kwargs.get("refusal")),
        cut_off=any(reason in _AT_A_LIMIT for reason in reasons),
    )
