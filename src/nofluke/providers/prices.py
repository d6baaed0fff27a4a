"""What a call cost, from the price list that genai-prices ships. Nothing is fetched."""

import functools

from nofluke.providers.wire import Usage


@functools.cache
def provider_at(url: str) -> str | None:
    """The list's id for whoever serves this address, such as `groq`."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, url).id
    except LookupError:
        return None


@functools.cache
def is_priced(provider: str, model: str) -> bool:
    return _cost(provider, model, Usage(1, 1)) is not None


def listed_cost(provider: str, models: list[str | None], usage: Usage) -> float | None:
    """The cost under the first of these names that the list knows."""
    model = next((model for model in models if model and is_priced(provider, model)), None)
    return _cost(provider, model, usage) if model else None


@functools.lru_cache(maxsize=4096)
def _cost(provider: str, model: str, usage: Usage) -> float | None:
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read or None,
            cache_write_tokens=usage.cache_write or None,
        )
        return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)
    except (LookupError, ValueError, TypeError):
        return None
