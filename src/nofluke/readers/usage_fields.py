"""Finds a model's usage in JSON of no declared shape: a recorded row, or what a service or a program returns.

Such data may be a provider's whole reply, or the user's own object with the counts copied into it. It also
holds the user's own fields, so a bare `model` means something only beside usage, and a bare `cost` only among
the counts of tokens: beside `usage`, it may be that of a product or a delivery.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.usage import ModelCall, Usage, openrouter_cost, total_usage
from nofluke.core.values import as_number

_USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata", "token_usage", "tokenUsage")
# The keys under which a provider's reply, or the facts about it, are commonly passed on.
_METADATA_KEYS = ("response_metadata", "metadata", "meta")
_WRAPPER_KEYS = (*_METADATA_KEYS, "output", "response", "body", "message", "data", "result", "x_groq")
_REPLY_KEYS = ("message", "response")  # under which Anthropic's and OpenAI's events hold the reply
_DEEPEST_WRAPPER = 2
_MODEL_KEYS = ("model", "model_name", "modelVersion", "model_version", "modelId")
_ID_KEYS = ("id", "responseId", "response_id")
_AROUND_A_MODELS_NAME = lazy_re(r"^.*/|-\d{4}-?\d\d-?\d\d$")  # its maker, and its date
_DOLLAR_KEYS = ("cost_usd", "total_cost_usd")

# Each count's names in OpenAI's and Anthropic's APIs, then in the Vercel AI SDK and Bedrock, then in Gemini's
# API and its Python SDK.
_INPUT = (
    "prompt_tokens",
    "input_tokens",
    "promptTokens",
    "inputTokens",
    "promptTokenCount",
    "prompt_token_count",
)
_OUTPUT = (
    "completion_tokens",
    "output_tokens",
    "completionTokens",
    "outputTokens",
    "candidatesTokenCount",
    "candidates_token_count",
)
_TOTAL = ("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")
_CACHE_READ = (
    "cached_tokens",
    "cache_read",
    "prompt_cache_hit_tokens",
    "cachedInputTokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
)
_CACHE_WRITE = ("cache_write_tokens", "cache_creation")
_INPUT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
# Anthropic and Bedrock count these on top of the input, where the others count them as part of it.
_FURTHER_CACHE_READ = ("cache_read_input_tokens", "cacheReadInputTokens")
_FURTHER_CACHE_WRITE = ("cache_creation_input_tokens", "cacheWriteInputTokens")
# Gemini counts these on top of the input and of the output.
_TOOL_RESULTS = ("toolUsePromptTokenCount", "tool_use_prompt_token_count")
_THOUGHTS = ("thoughtsTokenCount", "thoughts_token_count")

_TELLING_KEYS = frozenset((*_USAGE_KEYS, *_INPUT, *_OUTPUT))
_LARGEST_NUMBER = 1e14  # a sum of several still counts as a trial's measure


def model_calls_in(data: Any, depth: int = 0) -> list[ModelCall]:
    """The calls whose usage this data gives. A count that is no whole number is taken as unknown."""
    if not isinstance(data, dict):
        return []
    own = model_call_in(data)
    wrapped: list[ModelCall] = []
    if depth < _DEEPEST_WRAPPER:
        for key in _WRAPPER_KEYS:
            if key in data:
                wrapped = _without_copies(wrapped, model_calls_in(data[key], depth + 1))
    calls = _with_own_call(own, wrapped) if own else wrapped
    if not calls:
        return []
    model, provider = _model_in(data), _text(data, ("provider",))
    calls = [
        dataclasses.replace(call, model=call.model or model, provider=call.provider or provider)
        for call in calls
    ]
    stated = _number(data, _DOLLAR_KEYS)
    if stated is not None and any(call.cost is None for call in calls):  # it is the cost of them all
        return [dataclasses.replace(calls[-1], usage=total_usage(calls), cost=stated)]
    return calls


def _without_copies(earlier: list[ModelCall], later: list[ModelCall]) -> list[ModelCall]:
    """The calls from two places in one object. Where both count the same tokens, one is a copy or a total."""
    if not earlier or not later or _tokens_of(earlier) != _tokens_of(later):
        return [*earlier, *later]
    if len(earlier) == len(later) == 1:
        first, second = earlier[0], later[0]
        if have_different_models(first, second):
            return [first, second]
        cost = second.cost if first.cost is None else first.cost
        return [dataclasses.replace(first, model=first.model or second.model, cost=cost)]
    return max(earlier, later, key=len)


def _with_own_call(own: ModelCall, wrapped: list[ModelCall]) -> list[ModelCall]:
    """The calls of an object that has usage itself. That is their total, unless it is too small to be."""
    if not wrapped:
        return [own]
    own_tokens, wrapped_tokens = _tokens_of([own]), _tokens_of(wrapped)
    covers_them = own_tokens[0] >= wrapped_tokens[0] and own_tokens[1] >= wrapped_tokens[1]
    is_copy_of_one = any(_tokens_of([call]) == own_tokens for call in wrapped)
    if covers_them and (own_tokens != wrapped_tokens or own.cost is not None):
        return [own]
    if is_copy_of_one and len(wrapped) > 1:
        return wrapped
    return _without_copies([own], wrapped)


def _tokens_of(calls: list[ModelCall]) -> tuple[int, int]:
    return sum(call.usage.input or 0 for call in calls), sum(call.usage.output or 0 for call in calls)


def have_different_models(first: ModelCall, second: ModelCall) -> bool:
    """Whether both calls name a model, and not the same. `openai/gpt-4o` is `gpt-4o-2024-08-06`."""
    names = {_AROUND_A_MODELS_NAME.sub("", call.model) for call in (first, second) if call.model}
    return len(names) > 1


def model_named_in(data: Mapping[str, Any]) -> str | None:
    """The model that an event names: itself, in its metadata, or in the reply that it wraps."""
    return _model_in(data) or _text_in_reply(data, _MODEL_KEYS)


def id_in(data: Mapping[str, Any]) -> str | None:
    """The id of the reply that an event wraps, or else its own."""
    return _text_in_reply(data, _ID_KEYS) or _text(data, _ID_KEYS)


def _text_in_reply(data: Mapping[str, Any], keys: Iterable[str]) -> str | None:
    replies = (data[key] for key in _REPLY_KEYS if isinstance(data.get(key), dict))
    return next(filter(None, (_text(reply, keys) for reply in replies)), None)


def model_call_in(data: Mapping[str, Any]) -> ModelCall | None:
    """The call whose counts are under one of the data's usual keys, or else among its own fields."""
    if _TELLING_KEYS.isdisjoint(data):
        return None
    for counts in (*(_as_object(data.get(key)) for key in _USAGE_KEYS), data):
        usage = _usage_in(counts)
        if usage.input is not None or usage.output is not None:
            model = _text(counts, _MODEL_KEYS) or _model_in(data)
            return ModelCall(model, usage, cost=_cost_among(counts))
    return None


def _cost_among(counts: Mapping[str, Any]) -> float | None:
    if not counts.get("is_byok"):
        return _number(counts, ("cost", *_DOLLAR_KEYS))
    cost = openrouter_cost(counts)
    return cost if cost is not None and cost < _LARGEST_NUMBER else None


def _usage_in(counts: Mapping[str, Any]) -> Usage:
    if _TELLING_KEYS.isdisjoint(counts):
        return Usage(input=None, output=None)
    details = next((counts[key] for key in _INPUT_DETAILS if isinstance(counts.get(key), dict)), counts)
    further_read = _count(counts, _FURTHER_CACHE_READ) or 0
    further_write = _count(counts, _FURTHER_CACHE_WRITE) or 0
    input_tokens, output_tokens = _count(counts, _INPUT), _count(counts, _OUTPUT)
    # A gateway that passes Anthropic's counts on in OpenAI's shape has added them already.
    if input_tokens is not None and "prompt_tokens" not in counts:
        input_tokens += further_read + further_write
    if input_tokens is not None:
        input_tokens += _count(counts, _TOOL_RESULTS) or 0
    if thoughts := _count(counts, _THOUGHTS):
        output_tokens = (output_tokens or 0) + thoughts
    total = _count(counts, _TOTAL)
    if total is not None and input_tokens is not None:  # some count thinking only in the total
        output_tokens = max(output_tokens or 0, total - input_tokens)
    return Usage(
        input=input_tokens,
        output=output_tokens,
        cache_read=_count(details, _CACHE_READ) or further_read,
        cache_write=_count(details, _CACHE_WRITE) or further_write,
    )


def _model_in(data: Mapping[str, Any]) -> str | None:
    """The model that the data names, itself or in its metadata."""
    holders = (data, *(data[key] for key in _METADATA_KEYS if isinstance(data.get(key), dict)))
    return next(filter(None, (_text(holder, _MODEL_KEYS) for holder in holders)), None)


def _as_object(value: Any) -> Mapping[str, Any]:
    """The value if it is an object, or the object that a table's cell spells. Otherwise an empty one."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def _text(data: Mapping[str, Any], keys: Iterable[str]) -> str | None:
    return next((data[key] for key in keys if isinstance(data.get(key), str) and data[key]), None)


def _number(data: Mapping[str, Any], keys: Iterable[str]) -> float | None:
    for key in keys:
        number = as_number(data[key]) if key in data else None
        if number is not None and 0 <= number < _LARGEST_NUMBER:
            return number
    return None


def _count(data: Mapping[str, Any], keys: Iterable[str]) -> int | None:
    number = _number(data, keys)
    return int(number) if number is not None and number.is_integer() else None
