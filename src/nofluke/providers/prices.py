"""Listed prices, from the lists that genai-prices ships. Nothing is fetched.

A `price_list` is the package's id for a provider, such as `openai`. The package is slow to load and to
search, so it is imported on first use and its answers are cached.
"""

import functools
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from nofluke.core.usage import Usage

# Libraries give these names to any server that speaks the provider's format, so they prove nothing.
_FORMAT_NAMES = ("openai", "anthropic")
# These lists have models whose names do not tell their provider, such as `text-embedding-3-small`.
_LISTS_OF_UNMARKED_NAMES = ("openai", "google", "aws", "cohere")
_PREFIXED_NAME = re.compile(r"([\w.-]+)[/:](.+)")  # as in `openai/gpt-4o-mini` and `openai:gpt-4o-mini`
_LONGEST_NAME = 300


class Listing(NamedTuple):
    """Where a model's price is listed."""

    price_list: str
    model: str


def is_loaded() -> bool:
    """Whether the price lists are in memory, so that the next look-up is quick."""
    return "genai_prices.data" in sys.modules


def load() -> None:
    """Loads the price lists now, where that cannot add to a call's latency."""
    _price_list_for(provider="openai")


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
    if price_list := _price_list_for(model=name.lower()):
        yield Listing(price_list, name)
    for price_list in _LISTS_OF_UNMARKED_NAMES:
        yield Listing(price_list, name)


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
    return listed_cost(listing, Usage(input=1, output=1)) is not None


@functools.lru_cache(maxsize=4096)
def listed_cost(listing: Listing, usage: Usage) -> float | None:
    """The cost in US dollars, or None if the list lacks the model or the counts make no sense."""
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read or None,
            cache_write_tokens=usage.cache_write or None,
        )
        price = genai_prices.calc_price(tokens, listing.model, provider_id=listing.price_list)
        return float(price.total_price)
    except (LookupError, ValueError, TypeError):
        return None
