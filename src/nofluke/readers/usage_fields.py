"""Finds a model's usage in JSON of no declared shape: a recorded row, or what a service or a program returns.

Such data may be a provider's whole reply, or the user's own object with the counts copied into it. It also
holds the user's own fields, so a bare `model` or `cost` means something only beside counts of tokens.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any

from nofluke.core.usage import ModelCall, Usage
from nofluke.core.values import as_number

_USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata", "token_usage", "tokenUsage")
# The keys under which a provider's reply, or the facts about it, are commonly passed on.
_METADATA_KEYS = ("response_metadata", "metadata", "meta")
_WRAPPER_KEYS = (*_METADATA_KEYS, "output", "response", "body", "message", "data", "result")
_DEEPEST_WRAPPER = 2
_MODEL_KEYS = ("model", "model_name", "modelVersion", "modelId")
_DOLLAR_KEYS = ("cost_usd", "total_cost_usd")

# Each count's names in OpenAI's and Anthropic's APIs, then in the Vercel AI SDK and Bedrock, then in Gemini.
_INPUT = ("prompt_tokens", "input_tokens", "promptTokens", "inputTokens", "promptTokenCount")
_OUTPUT = ("completion_tokens", "output_tokens", "completionTokens", "outputTokens", "candidatesTokenCount")
_TOTAL = ("total_tokens", "totalTokens", "totalTokenCount")
_CACHE_READ = (
    "cached_tokens",
    "cache_read",
    "prompt_cache_hit_tokens",
    "cachedInputTokens",
    "cachedContentTokenCount",
)
_CACHE_WRITE = ("cache_write_tokens", "cache_creation")
_INPUT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
# Anthropic and Bedrock count these on top of the input, where the others count them as part of it.
_FURTHER_CACHE_READ = ("cache_read_input_tokens", "cacheReadInputTokens")
_FURTHER_CACHE_WRITE = ("cache_creation_input_tokens", "cacheWriteInputTokens")

_TELLING_KEYS = frozenset((*_USAGE_KEYS, *_INPUT, *_OUTPUT))
_LARGEST_NUMBER = 1e14  # a sum of several still counts as a trial's measure


def model_call_in(data: Any, depth: int = 0) -> ModelCall | None:
    """The call whose usage this data gives, or None. A count that is no whole number is taken as unknown."""
    if not isinstance(data, dict):
        return None
    call = None if _TELLING_KEYS.isdisjoint(data) else _own_call(data)
    if call is None and depth < _DEEPEST_WRAPPER:
        wrapped = (model_call_in(data[key], depth + 1) for key in _WRAPPER_KEYS if key in data)
        call = next(filter(None, wrapped), None)
    if call is None:
        return None
    return dataclasses.replace(
        call,
        model=call.model or _model_in(data),
        provider=call.provider or _text(data, ("provider",)),
        cost=_number(data, _DOLLAR_KEYS) if call.cost is None else call.cost,
    )


def model_calls_in_stream(events: Iterable[Any]) -> list[ModelCall]:
    """The calls whose usage a stream's events give.

    Servers send a call's usage in parts, or again and again as it grows. Its input stays the same meanwhile,
    so only another count of input tokens starts another call.
    """
    calls: list[ModelCall] = []
    model = None
    for event in events:
        if not isinstance(event, dict):
            continue
        model = _text(event, _MODEL_KEYS) or model
        call = model_call_in(event)
        if call is None:
            continue
        if calls and call.usage.input in (None, calls[-1].usage.input):
            call = _updated(calls.pop(), call)
        calls.append(call)
    return [dataclasses.replace(call, model=call.model or model) for call in calls]


def _updated(earlier: ModelCall, later: ModelCall) -> ModelCall:
    output = earlier.usage.output if later.usage.output is None else later.usage.output
    usage = earlier.usage._replace(output=output)
    return dataclasses.replace(earlier, model=earlier.model or later.model, usage=usage, cost=later.cost)


def _own_call(data: Mapping[str, Any]) -> ModelCall | None:
    """The call whose counts are under one of the data's usual keys, or else among its own fields."""
    for counts in (*(_as_object(data.get(key)) for key in _USAGE_KEYS), data):
        usage = _usage_in(counts)
        if usage.input is not None or usage.output is not None:
            return ModelCall(_text(counts, _MODEL_KEYS), usage, cost=_number(counts, ("cost", *_DOLLAR_KEYS)))
    return None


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
    total = _count(counts, _TOTAL)
    if total is not None and input_tokens is not None:  # Gemini and xAI count thinking only in the total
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
