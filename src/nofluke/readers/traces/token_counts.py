"""Token counts and costs, as spans and exports state them."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.usage import Usage
from nofluke.core.values import as_number, loose
from nofluke.readers.messages import data_in
from nofluke.readers.usage_fields import model_call_in


def count_of(value: Any) -> int | None:
    """A count of tokens, or None for any value that cannot be one."""
    number = as_number(value)
    return int(number) if number is not None and number >= 0 and number.is_integer() else None


def dollars_of(value: Any) -> float | None:
    """A stated cost. Tracing services write 0 for a model whose price they lack, so that states nothing."""
    number = as_number(value)
    return number if number is not None and number > 0 else None


def mapping_in(value: Any) -> dict[str, Any]:
    """The mapping that a value is or spells as JSON, or else an empty one."""
    data = data_in(value)
    return data if isinstance(data, dict) else {}


def usage_in(value: Any) -> Usage | None:
    """The usage in a mapping of a provider, of LangChain or of Langfuse, or None if it has no counts."""
    counts = mapping_in(value)
    if "input" in counts or "output" in counts:
        return _split_by_kind(counts)
    call = model_call_in({"usage": counts})
    return call.usage if call else None


def _split_by_kind(counts: Mapping[str, Any]) -> Usage:
    """Langfuse's own form, in which `input` leaves out what `input_cache_read` and the like count."""

    def counts_under(*prefixes: str) -> dict[str, int]:
        # A tier of service counts the same tokens a second time.
        names = [name for name in counts if name.startswith(prefixes) and "priority" not in name]
        return {name: count for name in names if (count := count_of(counts[name])) is not None}

    inputs, outputs = counts_under("input", "cache_"), counts_under("output")
    input_tokens = sum(inputs.values()) if inputs else None
    return Usage(input_tokens, sum(outputs.values()) if outputs else None, *_cached(inputs))


def _cached(details: Mapping[str, Any]) -> tuple[int, int]:
    """How many of the input's tokens were read from the cache, and how many were written to it."""

    def total(*words: str) -> int:
        names = [name for name in details if any(word in loose(name) for word in words)]
        return sum(count_of(details[name]) or 0 for name in names)

    return total("cacheread", "cached"), total("cachecreation", "cachewrite") or total("ephemeral")
