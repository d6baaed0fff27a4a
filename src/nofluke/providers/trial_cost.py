"""Works out the cost of a trial that states none.

Each call of a model is priced by itself: at the cost that it states, or else at the target's `price`, or
else at its model's listed price. If any call cannot be priced, the trial has no cost, because a partial sum
could pass a limit that the whole would break. What the other calls cost was still spent, so it is kept as
`Trial.extra_cost`, which only the budget and the run's total count.

Models that nofluke calls itself are priced in the same order by `ChatModel.cost_of`, in `models.py`. So a
`model` target's trial usually states its cost already.
"""

import dataclasses
import math
from collections.abc import Iterable

from nofluke.core.price import Price
from nofluke.core.trial import Evidence, Trial
from nofluke.core.usage import CostGap, ModelCall, Usage
from nofluke.providers.prices import find_listing, is_loaded, listed_cost
from nofluke.providers.provider import Provider


def needs_pricing(trial: Trial) -> bool:
    """Whether `priced` has anything to do."""
    if trial.retried_calls:
        return True
    has_usage = trial.model_calls or trial.input_tokens is not None or trial.output_tokens is not None
    return trial.cost is None and bool(has_usage)


def may_load_price_lists(trial: Trial, price: Price | None) -> bool:
    """Whether pricing this trial may be the first to need the price lists, which are slow to load."""
    if is_loaded():
        return False
    calls = (*trial.retried_calls, *trial.billed_calls())
    return any(call.cost is None and call.name and _is_looked_up(call, price) for call in calls)


def priced(trial: Trial, price: Price | None = None) -> Trial:
    """The trial with its cost, if that can be known. `price` is the one that the suite sets on its target."""
    if not needs_pricing(trial):
        return trial
    extra_cost = _known_sum([call_cost(call, price) for call in trial.retried_calls])
    if trial.cost is None:
        calls = _calls_to_price(trial)
        costs = [call_cost(call, price) for call in calls]
        if None in costs:
            trial = dataclasses.replace(trial, cost_gap=_gap_in(calls[costs.index(None)]))
            extra_cost += _known_sum(costs)
        elif costs:
            trial = dataclasses.replace(
                trial, cost=_known_sum(costs), captured=trial.captured | Evidence.COST
            )
    if trial.retried_calls or extra_cost:
        trial = dataclasses.replace(trial, extra_cost=extra_cost, retried_calls=())
    return trial


def _calls_to_price(trial: Trial) -> list[ModelCall]:
    """The trial's calls. No model answers with no tokens, so beside an answer such counts are unknown."""
    calls = trial.billed_calls()
    has_no_answer = trial.output in (None, "") and not trial.tool_calls
    if has_no_answer or not any(map(_counts_nothing, calls)):
        return calls
    unknown = Usage(input=None, output=None)
    return [dataclasses.replace(call, usage=unknown) if _counts_nothing(call) else call for call in calls]


def _counts_nothing(call: ModelCall) -> bool:
    return call.usage.is_zero and not call.stands_for_a_charge


def _gap_in(unpriced: ModelCall) -> CostGap:
    usage = unpriced.billed_usage()
    has_usage = usage.input is not None and usage.output is not None
    return CostGap("no_price" if has_usage else "partial_usage", unpriced.name)


def _known_sum(costs: Iterable[float | None]) -> float:
    return math.fsum(filter(None, costs))


def call_cost(call: ModelCall, price: Price | None) -> float | None:
    """What one call cost in US dollars, or None if its usage or its price is unknown."""
    if call.cost is not None:
        return call.cost
    if price is None and _is_free(call.provider):
        return 0.0
    usage = call.billed_usage()
    if usage.input is None or usage.output is None:
        return None
    if _is_looked_up(call, price):
        listing = find_listing(_price_list_of(call.provider), call.model, call.requested_model)
        if listing:
            return listed_cost(listing, usage)
    return None if price is None else price.cost(usage.input, usage.output)


def _is_looked_up(call: ModelCall, price: Price | None) -> bool:
    # A target's price is that of the model that answers, which is far above that of an embedding.
    return price is None or call.is_embedding


def _is_free(provider_name: str | None) -> bool:
    provider = _provider_named(provider_name)
    return provider is not None and provider.is_free


def _price_list_of(provider_name: str | None) -> str | None:
    """The name under which the price list has a provider of ours. Any other name or address stays."""
    provider = _provider_named(provider_name)
    return (provider and provider.price_list) or provider_name


def _provider_named(name: str | None) -> Provider | None:
    if not name:
        return None
    from nofluke.providers.registry import find_provider  # a run whose calls name no provider never needs it

    return find_provider(name.lower())
