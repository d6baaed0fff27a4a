"""Listed prices, from the lists that genai-prices ships. Nothing is fetched.

A `price_list` is the package's id for a provider, such as `openai`. The package is slow to load and to
search, so it is imported on first use and its answers are cached.
"""

import functools
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.usage import Usage

# Libraries give these names to any server that speaks the provider's format, so they prove nothing.
_FORMAT_NAMES = ("openai", "anthropic")
# The names of their embedding models, such as `text-embedding-3-small`, do not tell the provider.
_LISTS_OF_EMBEDDINGS = ("openai", "google", "cohere")
_LOCAL_MODEL_TAG = lazy_re(r":(latest|[\d.]+b)", re.IGNORECASE)  # as in Ollama's `deepseek-r1:7b`
_PREFIXED_NAME = re.compile(r"([\w-]+)[/:](.+)")  # as in `openai/gpt-4o-mini` and `openai:gpt-4o-mini`
_LONGEST_NAME = 300
_MOST_TOKENS_AT_RATES = 100_000  # in or out. Some models charge more for each token of a longer call


class Listing(NamedTuple):
    """Where a model's price is listed."""

    price_list: str
    model: str


def is_loaded() -> bool:
    """Whether the price lists are in memory, so that the next look-up is quick."""
    return "genai_prices.data" in sys.modules


def load() -> None:
    """Loads the price lists now, where that cannot add to a call's latency."""
    _has_price(Listing("openai", "gpt-4o"))  # the package imports more of itself for its first sum


def has_price_list(url: str) -> bool:
    """Whether this address is that of a provider with listed prices, such as Groq."""
    return _price_list_for(provider=url) is not None


@functools.lru_cache(maxsize=4096)
def find_listing(provider: str | None, *model_names: str | None) -> Listing | None:
    """The listing of the first of these names that has one. `provider` is a name or an address.

    A provider that is known has only its own prices, since others charge differently for the same model.
    For any other, such as a proxy, the model's name says whose price it is.
    """
    names = [name for name in model_names if name and len(name) <= _LONGEST_NAME]
    if not names:
        return None
    price_list = _price_list_for(provider=provider) if provider else None
    candidates: list[Iterator[Listing]] = []
    if price_list:
        candidates += [_listings_in(price_list, name) for name in names]
    if price_list is None or provider in _FORMAT_NAMES:
        candidates += [_listings_by_name(name) for name in names]
    return next((listing for listings in candidates for listing in listings if _has_price(listing)), None)


def _listings_in(price_list: str, name: str) -> Iterator[Listing]:
    yield Listing(price_list, name)
    if prefixed := _PREFIXED_NAME.fullmatch(name):
        yield from _listings_in(price_list, prefixed[2])


def _listings_by_name(name: str) -> Iterator[Listing]:
    prefixed = _PREFIXED_NAME.fullmatch(name)
    if prefixed and (price_list := _price_list_for(provider=prefixed[1])):
        yield from _listings_in(price_list, prefixed[2])
        return
    if _LOCAL_MODEL_TAG.search(name):
        return
    if price_list := _price_list_for(model=name.lower()):
        yield Listing(price_list, name)
    if "embed" in name:
        yield from (Listing(price_list, name) for price_list in _LISTS_OF_EMBEDDINGS)
    if "." in name:  # as in Bedrock's `us.anthropic.claude-…`
        yield Listing("aws", name)


@functools.lru_cache(maxsize=4096)
def _price_list_for(*, provider: str | None = None, model: str | None = None) -> str | None:
    """The price list of a provider's name or address, or else that of the maker of a model."""
    from genai_prices.data_snapshot import get_snapshot

    is_address = provider is not None and "://" in provider
    name, address = (None, provider) if is_address else (provider, None)
    try:
        return get_snapshot().find_provider(model, name, address).id
    except LookupError:
        return None


def _has_price(listing: Listing) -> bool:
    return _calculated_cost(listing, Usage(input=1, output=1)) is not None


def listed_cost(listing: Listing, usage: Usage) -> float | None:
    """The cost in US dollars, or None if the list lacks the model or the counts make no sense."""
    rates = _rates_of(listing) if _is_ordinary(usage) else None
    cost = rates.cost(usage) if rates else _calculated_cost(listing, usage)
    return None if cost is None else float(cost)


def _is_ordinary(usage: Usage) -> bool:
    are_counts = all(isinstance(count, int) and 0 <= count <= _MOST_TOKENS_AT_RATES for count in usage)
    return are_counts and usage.cache_read + usage.cache_write <= (usage.input or 0)


class _Rates(NamedTuple):
    """US dollars for one token of each sort. The package's own sum takes as long as the rest of a trial."""

    uncached: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal

    def cost(self, usage: Usage) -> Decimal:
        uncached = (usage.input or 0) - usage.cache_read - usage.cache_write
        cached_cost = usage.cache_read * self.cache_read + usage.cache_write * self.cache_write
        return uncached * self.uncached + cached_cost + (usage.output or 0) * self.output


@functools.lru_cache(maxsize=4096)
def _rates_of(listing: Listing) -> _Rates | None:
    """The model's rates, or None if they do not give its cost, as with a fee for each request."""
    single_tokens = (Usage(1, 0), Usage(0, 1), Usage(1, 0, cache_read=1), Usage(1, 0, cache_write=1))
    costs = [cost for usage in single_tokens if (cost := _calculated_cost(listing, usage)) is not None]
    if len(costs) < len(single_tokens):
        return None
    rates = _Rates(*costs)
    largest = Usage(_MOST_TOKENS_AT_RATES, _MOST_TOKENS_AT_RATES, cache_read=1, cache_write=1)
    return rates if rates.cost(largest) == _calculated_cost(listing, largest) else None


@functools.lru_cache(maxsize=4096)
def _calculated_cost(listing: Listing, usage: Usage) -> Decimal | None:
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read or None,
            cache_write_tokens=usage.cache_write or None,
        )
        return genai_prices.calc_price(tokens, listing.model, provider_id=listing.price_list).total_price
    except (LookupError, ValueError, TypeError):
        return None
