"""The cost of a trial that states none, call by call."""

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.price import Price
from nofluke.core.trial import Evidence, Reply, Slot
from nofluke.core.usage import ModelCall, Usage
from nofluke.providers.prices import find_listing, listed_cost
from nofluke.providers.trial_cost import priced
from nofluke.readers.replies import trial_from
from nofluke.readers.transcripts import joined

USAGE = Usage(input=1000, output=100)
MINI = 0.00021  # at $0.15 and $0.60 for a million tokens
OWN_PRICE = Price(input=1, output=10)
NO_USAGE = Usage(input=None, output=None)


def trial_of(*calls, **stated):
    return trial_from(Reply("ok", model_calls=calls, **stated), Slot("bot", "a", 0))


@pytest.mark.parametrize(
    ("call", "cost"),
    [
        (ModelCall("gpt-4o-mini-2024-07-18", USAGE), MINI),
        (ModelCall("openai/gpt-4o-mini", USAGE), MINI),
        (ModelCall("openai:gpt-4o-mini", USAGE), MINI),
        (ModelCall("gpt-4o-mini", USAGE, provider="http://127.0.0.1:8000/v1/"), MINI),
        (ModelCall("gpt-4o-mini", USAGE, provider="our-gateway"), MINI),
        (ModelCall("gpt-4o-mini", USAGE, provider="openai-responses"), MINI),
        (ModelCall("build-7", USAGE, requested_model="gpt-4o-mini"), MINI),
        (ModelCall("gpt-4o-mini", Usage(1000, 100, cache_read=1000)), 0.000135),
        (ModelCall("claude-haiku-4-5", USAGE, provider="openai"), 0.0015),
        (ModelCall("models/gemini-2.0-flash", USAGE, provider="gemini"), 0.00014),
        (ModelCall("llama-3.1-8b-instant", USAGE, provider="https://api.groq.com/openai/v1"), 0.000058),
        (ModelCall("text-embedding-3-small", Usage(1000, None)), 0.00002),
        (ModelCall("llama3", NO_USAGE, provider="ollama"), 0),
        (ModelCall("gpt-4o-mini", USAGE, cost=0.5), 0.5),
        (ModelCall("gpt-4o-mini", USAGE, provider="groq"), None),
        (ModelCall("llama-3.1-8b-instant", USAGE), None),
        (ModelCall("gpt-4o-mini", Usage(1000, None)), None),
        (ModelCall(None, USAGE), None),
        (ModelCall("deepseek-r1:7b", USAGE), None),
        (ModelCall("gemma-3-4b-it", USAGE), None),
    ],
)
def test_a_call_is_priced_by_its_own_model_and_provider(call, cost):
    trial = priced(trial_of(call))
    assert trial.cost == pytest.approx(cost)
    assert (Evidence.COST in trial.captured) == (cost is not None)


@given(
    st.sampled_from(["gpt-4o-mini", "claude-sonnet-4-5", "perplexity/sonar", "us.amazon.nova-pro-v1:0"]),
    st.lists(st.integers(0, 3000) | st.integers(0, 300_000), min_size=4, max_size=4),
)
def test_a_listed_cost_is_the_packages_own_with_its_tiers_and_fees(model, counts):
    uncached, output, cache_read, cache_write = counts
    usage = Usage(uncached + cache_read + cache_write, output, cache_read, cache_write)
    listing = find_listing(None, model)
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=output,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
    )
    theirs = genai_prices.calc_price(tokens, listing.model, provider_id=listing.price_list)
    assert listed_cost(listing, usage) == float(theirs.total_price)


def test_tokens_and_a_model_are_enough():
    trial = trial_of(input_tokens=1000, output_tokens=100, model="gpt-4o-mini")
    assert priced(trial).cost == pytest.approx(MINI)


@pytest.mark.parametrize("unpriced", [ModelCall("ours", USAGE), ModelCall("gpt-4o-mini", NO_USAGE)])
def test_one_unpriced_call_leaves_the_cost_unknown_and_the_rest_counted(unpriced):
    trial = priced(trial_of(ModelCall("gpt-4o-mini", USAGE), unpriced))
    assert (trial.cost, trial.extra_cost) == (None, pytest.approx(MINI))


def test_a_stated_cost_wins_over_a_price_and_a_price_over_the_list():
    call = ModelCall("gpt-4o-mini", USAGE)
    assert priced(trial_of(call, cost=0.5), OWN_PRICE).cost == 0.5
    assert priced(trial_of(call), OWN_PRICE).cost == pytest.approx(0.002)


def test_a_listed_embedding_is_not_charged_at_the_targets_price():
    trial = trial_of(ModelCall("text-embedding-3-small", Usage(1000, None)), ModelCall("ours", USAGE))
    assert priced(trial, OWN_PRICE).cost == pytest.approx(0.00202)


@pytest.mark.parametrize("seen", [USAGE, NO_USAGE])
def test_stated_tokens_beyond_those_of_the_calls_are_priced_too(seen):
    trial = trial_of(ModelCall("gpt-4o-mini", seen), input_tokens=2000, output_tokens=200)
    assert priced(trial).cost == pytest.approx(2 * MINI)


@pytest.mark.parametrize(
    ("second", "cost", "extra_cost"),
    [
        ({"cost": 0.25}, 0.25 + MINI, 0),
        ({"input_tokens": 1000, "output_tokens": 100, "model": "claude-haiku-4-5"}, 0.0015 + MINI, 0),
        ({"input_tokens": 1000, "output_tokens": 100, "model": "ours"}, None, MINI),
        ({}, None, MINI),
    ],
)
def test_each_turn_is_priced_by_itself(second, cost, extra_cost):
    first = trial_of(input_tokens=1000, output_tokens=100, model="gpt-4o-mini")
    trial = priced(joined([first, trial_of(**second)]))
    assert (trial.cost, trial.extra_cost) == pytest.approx((cost, extra_cost))


@pytest.mark.parametrize(
    ("output", "stated", "cost"),
    [("ok", {}, None), ("", {}, 0), ("ok", {"cost": 0}, 0), ("ok", {"input_tokens": 1000}, 0.001)],
)
def test_no_tokens_beside_an_answer_is_an_unknown_cost(output, stated, cost):
    reply = Reply(output, model_calls=[ModelCall("gpt-4o-mini", Usage(0, 0))], **stated)
    assert priced(trial_from(reply, Slot("bot", "a", 0)), OWN_PRICE).cost == cost
