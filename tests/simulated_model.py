"""A simulated model for the scripted server, which real SDKs and frameworks can call.

It speaks Chat Completions, Responses, Anthropic's Messages and OpenAI's embeddings, streamed or not:

    server.script = simulated_model(lambda request: Says("30 days"))
"""

import json
import zlib
from dataclasses import dataclass, field

from tests.support import Answer

# One call at its listed price: 1,000 tokens in and 100 out.
GPT_4O_MINI_CALL = 1000 * 0.15e-6 + 100 * 0.6e-6
EMBEDDING_TOKENS = 10


@dataclass
class Says:
    text: str = ""
    calls: list = field(default_factory=list)  # pairs of a tool's name and its arguments
    input_tokens: int = 1000
    output_tokens: int = 100


def has_tool_result(request):
    """Whether the request ends with what a tool returned, in any of the three formats."""
    conversation = request.body.get("messages") or request.body["input"]
    last = conversation[-1]
    if not isinstance(last, dict):
        return False
    if last.get("role") == "tool" or last.get("type") == "function_call_output":
        return True
    parts = last.get("content")
    return isinstance(parts, list) and any(part.get("type") == "tool_result" for part in parts)


def calling_then_saying(name, arguments, text):
    """A model that calls one tool, and answers once it has the result."""
    return simulated_model(
        lambda request: Says(text) if has_tool_result(request) else Says(calls=[(name, arguments)])
    )


def simulated_model(decide):
    """A script for the server. `decide(request)` gives what the model says, or an Answer to send as it is."""

    def script(request):
        path = request.path.partition("?")[0]
        if path.endswith("/embeddings"):
            return _embeddings(request)
        says = decide(request)
        if not isinstance(says, Says):
            return says
        whole, events = _FORMATS[path.rpartition("/")[2]]
        reply = whole(request, says)
        if not request.body.get("stream"):
            return reply
        return Answer("".join(events(request, reply)), headers={"content-type": "text/event-stream"})

    return script


def _pieces(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _numbered_calls(request, says):
    return [(f"call_{request.number}_{index}", *call) for index, call in enumerate(says.calls)]


def _chat(request, says):
    message = {"role": "assistant", "content": says.text or None}
    if says.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for call_id, name, given in _numbered_calls(request, says)
        ]
    return {
        "id": f"chatcmpl-{request.number}",
        "object": "chat.completion",
        "created": 1,
        "model": request.body["model"],
        "choices": [
            {"index": 0, "finish_reason": "tool_calls" if says.calls else "stop", "message": message}
        ],
        "usage": {
            "prompt_tokens": says.input_tokens,
            "completion_tokens": says.output_tokens,
            "total_tokens": says.input_tokens + says.output_tokens,
        },
    }


def _chat_events(request, reply):
    (choice,) = reply["choices"]
    common = {"id": reply["id"], "object": "chat.completion.chunk", "created": 1, "model": reply["model"]}
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"content": piece} for piece in _pieces(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        function = call["function"]
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
        for piece in _pieces(function["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    for delta in deltas:
        yield _event({**common, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    yield _event({**common, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if (request.body.get("stream_options") or {}).get("include_usage"):  # as OpenAI does
        yield _event({**common, "choices": [], "usage": reply["usage"]})
    yield "data: [DONE]\n\n"


def _response(request, says):
    output = []
    if says.text:
        content = [{"type": "output_text", "text": says.text, "annotations": []}]
        message = {"type": "message", "role": "assistant", "status": "completed", "content": content}
        output.append({**message, "id": f"msg_{request.number}"})
    for call_id, name, given in _numbered_calls(request, says):
        call = {"type": "function_call", "status": "completed", "name": name, "arguments": json.dumps(given)}
        output.append({**call, "id": f"fc_{call_id}", "call_id": call_id})
    return {
        "id": f"resp_{request.number}",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": request.body["model"],
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": says.input_tokens,
            "output_tokens": says.output_tokens,
            "total_tokens": says.input_tokens + says.output_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _response_events(_request, reply):
    events = [("created", {"response": {**reply, "status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(reply["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            (part,) = item["content"]
            in_part = {**place, "content_index": 0, "logprobs": []}
            events.append(("output_item.added", {**place, "item": {**item, "content": []}}))
            events.append(("content_part.added", {**in_part, "part": {**part, "text": ""}}))
            events += [("output_text.delta", {**in_part, "delta": piece}) for piece in _pieces(part["text"])]
            events.append(("output_text.done", {**in_part, "text": part["text"]}))
            events.append(("content_part.done", {**in_part, "part": part}))
        else:
            events.append(("output_item.added", {**place, "item": {**item, "arguments": ""}}))
            for piece in _pieces(item["arguments"]):
                events.append(("function_call_arguments.delta", {**place, "delta": piece}))
        events.append(("output_item.done", {**place, "item": item}))
    events.append(("completed", {"response": reply}))
    for number, (name, data) in enumerate(events):
        yield _event({"type": f"response.{name}", "sequence_number": number, **data})


def _message(request, says):
    content = [{"type": "text", "text": says.text}] if says.text else []
    for call_id, name, given in _numbered_calls(request, says):
        content.append({"type": "tool_use", "id": call_id, "name": name, "input": given})
    return {
        "id": f"msg_{request.number}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": "tool_use" if says.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": says.input_tokens, "output_tokens": says.output_tokens},
    }


def _message_events(_request, reply):
    usage = reply["usage"]
    opening = {**reply, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield _event({"type": "message_start", "message": opening})
    for index, block in enumerate(reply["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
        else:
            empty = {**block, "input": {}}
            pieces = _pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield _event({"type": "content_block_start", "index": index, "content_block": empty})
        for delta in deltas:
            yield _event({"type": "content_block_delta", "index": index, "delta": delta})
        yield _event({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield _event(
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
    )
    yield _event({"type": "message_stop"})


def _embeddings(request):
    """Each text's vector counts its words, so that texts which share words are near."""
    given = request.body["input"]
    data = []
    for index, text in enumerate([given] if isinstance(given, str) else given):
        vector = [0.0] * 256
        for word in str(text).lower().split():
            vector[zlib.crc32(word.strip(".,?").encode()) % len(vector)] += 1
        data.append({"object": "embedding", "index": index, "embedding": vector})
    usage = {"prompt_tokens": EMBEDDING_TOKENS, "total_tokens": EMBEDDING_TOKENS}
    return {"object": "list", "model": request.body["model"], "data": data, "usage": usage}


_FORMATS = {
    "completions": (_chat, _chat_events),
    "responses": (_response, _response_events),
    "messages": (_message, _message_events),
}
