"""What a call cost, from the price list that genai-prices ships. Nothing is fetched.

A `price_list` is the package's id for a provider, such as `openai`. The package is slow to load and to
search, so it is imported on first use and its answers are cached.
"""

import functools

from nofluke.providers.wire import Usage


@functools.cache
def provider_at(url: str) -> str | None:
    """The price list of whoever serves this address, such as `groq`, or None."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, url).id
    except LookupError:
        return None


@functools.cache
def is_priced(price_list: str, model: str) -> bool:
    """Whether the list has a price for this model."""
    return _cost(price_list, model, Usage(input=1, output=1)) is not None


def listed_cost(price_list: str, model_names: list[str | None], usage: Usage) -> float | None:
    """The cost in US dollars under the first of these names that the list knows, or None."""
    for model in model_names:
        if model and is_priced(price_list, model):
            return _cost(price_list, model, usage)
    return None


@functools.lru_cache(maxsize=4096)
def _cost(price_list: str, model: str, usage: Usage) -> float | None:
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read or None,
            cache_write_tokens=usage.cache_write or None,
        )
        return float(genai_prices.calc_price(tokens, model, provider_id=price_list).total_price)
    except (LookupError, ValueError, TypeError):  # an unknown model, or counts that make no sense
        return None
