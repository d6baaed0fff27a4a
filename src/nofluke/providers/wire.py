"""The three wire formats that reach nearly every model."""

from typing import Any, NamedTuple, Protocol

from nofluke.core.trial import Ending
from nofluke.providers.versions import CLAUDE_4_6, claude_generation

Json = dict[str, Any]

_PNG = "data:image/png;base64,"

# Anthropic requires a limit. Its newer models think by default, and thinking counts against the limit.
_ANTHROPIC_MAX_TOKENS, _ANTHROPIC_MAX_TOKENS_WITH_THINKING = 4096, 16_000

# The values of `finish_reason` that compatible servers use, in lower case. Gemini adds details to some.
_FILTERED = ("content_filter", "safety", "recitation", "prohibited_content", "blocklist", "spii", "guardrail")
_AT_A_LIMIT = ("length", "model_length", "max_tokens")


class Usage(NamedTuple):
    input: int | None  # cached tokens included
    output: int | None
    cache_read: int = 0
    cache_write: int = 0


class Completion(NamedTuple):
    text: str
    ending: Ending
    reasoning: str | None
    model: str | None
    usage: Usage
    tool_messages: list[Json] | None  # the reply as messages, if it calls tools
    commentary: str = ""  # what it told the user before its answer
    phase: str | None = None  # the answer's, which the Responses API wants back in later turns
    defect: str | None = None  # why the model's reply is no answer


class Wire(Protocol):
    path: str

    def request(self, model: str, system: str | None, messages: list[Json], params: Json) -> Json: ...

    def read(self, reply: Json, request: Json) -> Completion:
        """Raises LookupError, TypeError or AttributeError for a reply in another shape."""

    def structured(self, schema: Json) -> Json:
        """The params that ask for JSON of this schema."""

    def tools(self, functions: list[Json]) -> list[Json]:
        """From each one's name, description and parameters."""

    def with_image(self, text: str, png: str) -> list[Json]:
        """A message's content. The image is in base64."""

    def with_results(self, asked: list[Json], results: list[tuple[str, str]]) -> list[Json]:
        """A reply that calls tools, as it is sent back, and then each call's result by its id."""


def _parts(parts: Any, kind: str, key: str = "text") -> str:
    return "".join(part.get(key) or "" for part in parts or [] if part.get("type") == kind)


class Chat:
    """OpenAI Chat Completions."""

    path = "/chat/completions"

    def with_image(self, text: str, png: str) -> list[Json]:
        return [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": _PNG + png}}]

    def tools(self, functions: list[Json]) -> list[Json]:
        return [{"type": "function", "function": function} for function in functions]

    def with_results(self, asked: list[Json], results: list[tuple[str, str]]) -> list[Json]:
        kept = ("role", "content", "tool_calls", "reasoning_content", "reasoning_details", "extra_content")
        said = [{key: message[key] for key in kept if key in message} for message in asked]
        return said + [{"role": "tool", "tool_call_id": id_, "content": text} for id_, text in results]

    def structured(self, schema: Json) -> Json:
        return {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            }
        }

    def request(self, model: str, system: str | None, messages: list[Json], params: Json) -> Json:
        opening = [] if system is None else [{"role": "system", "content": system}]
        return {"model": model, "messages": opening + messages, **params}

    def read(self, reply: Json, request: Json) -> Completion:
        choice = reply["choices"][0]
        finish = (choice.get("finish_reason") or "").lower()
        filtered, cut_off = finish.startswith(_FILTERED), finish in _AT_A_LIMIT
        malformed = "malformed_function_call" in finish
        # Gemini leaves the message out when there is nothing in it.
        message = (choice.get("message") or {}) if filtered or cut_off or malformed else choice["message"]
        content, refusal = message.get("content"), message.get("refusal")
        usage = reply.get("usage") or {}
        cached = usage.get("prompt_tokens_details") or {}
        return Completion(
            text=(content if isinstance(content, str) else _parts(content, "text")) or refusal or "",
            ending="refused" if refusal or filtered else "cut_off" if cut_off else "complete",
            reasoning=message.get("reasoning_content") or message.get("reasoning"),
            model=reply.get("model"),
            usage=Usage(
                usage.get("prompt_tokens"),
                _billed_output(usage),
                cached.get("cached_tokens") or 0,
                cached.get("cache_write_tokens") or 0,
            ),
            tool_messages=[{"role": "assistant", **message}] if message.get("tool_calls") else None,
            defect="the model wrote a malformed tool call" if malformed else None,
        )


def first_choice(reply: Json) -> Json | None:
    """The first choice of a Chat Completions reply or chunk, or None for JSON of another shape."""
    choices = reply.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    return choice if isinstance(choice, dict) else None


def _billed_output(usage: Json) -> Any:
    """Gemini counts thinking only in the total, and bills it as output."""
    prompt, completion, total = (usage.get(f"{part}_tokens") for part in ("prompt", "completion", "total"))
    if isinstance(prompt, int) and isinstance(total, int) and total > prompt:
        return max(completion or 0, total - prompt)
    return completion


class Responses:
    """OpenAI Responses."""

    path = "/responses"

    def with_image(self, text: str, png: str) -> list[Json]:
        return [
            {"type": "input_text", "text": text},
            {"type": "input_image", "image_url": _PNG + png, "detail": "auto"},
        ]

    def tools(self, functions: list[Json]) -> list[Json]:
        return [{"type": "function", **function, "strict": False} for function in functions]

    def with_results(self, asked: list[Json], results: list[tuple[str, str]]) -> list[Json]:
        # Nothing is stored, so reasoning can go back only where it came with its content.
        said = [
            {key: value for key, value in item.items() if key != "id" or item["type"] != "function_call"}
            for item in asked
            if item.get("type") != "reasoning" or item.get("encrypted_content")
        ]
        return said + [
            {"type": "function_call_output", "call_id": id_, "output": text} for id_, text in results
        ]

    def structured(self, schema: Json) -> Json:
        return {
            "text": {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}}
        }

    def request(self, model: str, system: str | None, messages: list[Json], params: Json) -> Json:
        opening = {} if system is None else {"instructions": system}
        return {"model": model, **opening, "input": messages, "store": False, **params}

    def read(self, reply: Json, request: Json) -> Completion:
        items = reply["output"]
        if reply.get("status") in ("failed", "cancelled", "queued", "in_progress"):
            raise LookupError("no finished response")
        messages = [item for item in items if item.get("type") == "message"]
        final = [item for item in messages if item.get("phase") == "final_answer"]
        final = final or [item for item in messages if item.get("phase") != "commentary"]
        said = [part for item in final for part in item["content"]]
        remarks = [part for item in messages if item not in final for part in item["content"]]
        calls_tools = any(item.get("type") == "function_call" for item in items)
        thoughts = [
            part.get("text") or ""
            for item in items
            if item.get("type") == "reasoning"
            for part in [*(item.get("summary") or []), *(item.get("content") or [])]
        ]
        usage = reply.get("usage") or {}
        cached = usage.get("input_tokens_details") or {}
        refusal = _parts([*remarks, *said], "refusal", "refusal")
        incomplete = (reply.get("incomplete_details") or {}).get("reason")
        # llama.cpp says "completed" when it stops at the limit.
        at_limit = (usage.get("output_tokens") or 0) >= (request.get("max_output_tokens") or float("inf"))
        refused = refusal or incomplete == "content_filter"
        ending: Ending = "refused" if refused else "cut_off" if incomplete or at_limit else "complete"
        only_commentary = messages and not final and not calls_tools and ending == "complete"
        return Completion(
            text=_parts(said, "output_text") or refusal,
            ending=ending,
            reasoning="\n".join(thoughts) or None,
            model=reply.get("model"),
            usage=Usage(
                usage.get("input_tokens"),
                usage.get("output_tokens"),
                cached.get("cached_tokens") or 0,
                cached.get("cache_write_tokens") or 0,
            ),
            tool_messages=items if calls_tools else None,
            commentary=_parts(remarks, "output_text"),
            phase=final[-1].get("phase") if final else None,
            defect="the model gave commentary and no final answer" if only_commentary else None,
        )


class Messages:
    """Anthropic Messages."""

    path = "/messages"

    def with_image(self, text: str, png: str) -> list[Json]:
        source = {"type": "base64", "media_type": "image/png", "data": png}
        return [{"type": "text", "text": text}, {"type": "image", "source": source}]

    def tools(self, functions: list[Json]) -> list[Json]:
        return [
            {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
            for f in functions
        ]

    def with_results(self, asked: list[Json], results: list[tuple[str, str]]) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": id_, "content": text} for id_, text in results]
        return [*asked, {"role": "user", "content": blocks}]

    def structured(self, schema: Json) -> Json:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def request(self, model: str, system: str | None, messages: list[Json], params: Json) -> Json:
        rules = [system, *(message["content"] for message in messages if message["role"] == "system")]
        opening = {"system": "\n\n".join(map(str, filter(None, rules)))} if any(rules) else {}
        turns = [message for message in messages if message["role"] != "system"]
        thinks = claude_generation(model) >= CLAUDE_4_6
        limit = _ANTHROPIC_MAX_TOKENS_WITH_THINKING if thinks else _ANTHROPIC_MAX_TOKENS
        return {"model": model, **opening, "messages": turns, "max_tokens": limit, **params}

    def read(self, reply: Json, request: Json) -> Completion:
        blocks, stop = reply["content"], reply.get("stop_reason")
        defect = None
        if stop == "schema_enforcement_failed":  # the API says to discard the reply and its tool calls
            blocks, defect = [], f"the model's reply did not match the schema ({stop})"
        usage = reply.get("usage") or {}
        read, written = (usage.get(f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
        fresh = usage.get("input_tokens")
        cut_off = stop in ("max_tokens", "model_context_window_exceeded", "pause_turn")
        calls_tools = any(block.get("type") == "tool_use" for block in blocks)
        return Completion(
            text=_parts(blocks, "text"),
            ending="refused" if stop == "refusal" else "cut_off" if cut_off else "complete",
            reasoning=_parts(blocks, "thinking", "thinking") or None,
            model=reply.get("model"),
            usage=Usage(
                None if fresh is None else fresh + read + written, usage.get("output_tokens"), read, written
            ),
            tool_messages=[{"role": "assistant", "content": blocks}] if calls_tools else None,
            defect=defect,
        )
