"""Which events of a stream are about the same call of a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.core.limits import MOST_INTERLEAVED_CALLS
from nofluke.core.usage import ModelCall, Usage
from nofluke.readers.stream_usage import model_calls_in_stream

UNKNOWN = (None, None)


def used(input_tokens, output_tokens, **fields):
    return {"usage": {"input_tokens": input_tokens, "output_tokens": output_tokens}, **fields}


def step(input_tokens, output_tokens):
    return used(input_tokens, output_tokens, type="finish-step")


def calls_in(*events):
    return model_calls_in_stream(events, lambda event: "text" in event)


def tokens_in(*events):
    return [call.usage[:2] for call in calls_in(*events)]


@pytest.mark.parametrize(
    "events",
    [
        [used(900, 5, id="a"), used(900, 70, id="b")],
        [used(900, 5, model="gpt-4o"), used(900, 70, model="gpt-4o-mini")],
        [{"model": "a"}, used(900, 5), {"model": "b"}, used(900, 70)],
        [step(900, 5), step(900, 70)],
        [step(900, 5), step(900, 70), used(1800, 75, type="finish")],
        [used(900, 2, id="a"), used(900, 9, id="b"), used(900, 5, id="a"), used(900, 70, id="b")],
    ],
)
def test_two_calls_with_the_same_input_both_count(events):
    assert tokens_in(*events) == [(900, 5), (900, 70)]


def test_output_that_falls_is_another_call():
    assert tokens_in(used(900, 70), used(900, 5)) == [(900, 70), (900, 5)]


@pytest.mark.parametrize(
    "events",
    [
        [used(900, 70), used(900, 70)],
        [used(900, 5, text="a"), used(900, 70)],
        [used(900, 5, id="a", model="gpt-4o"), used(900, 70, id="a", model="gpt-4o-2024-08-06")],
        [used(901, 0), used(900, 70)],
        [used(901, 5, responseId="a"), used(900, 70, responseId="a")],
        [used(900, 0), used(0, 30), used(0, 40)],
        [{"type": "message_start", "message": used(200, 3)}, used(900, 70, type="message_delta")],
        [step(900, 70), used(900, 70, type="finish")],
    ],
)
def test_one_call_counts_once(events):
    assert tokens_in(*events) == [(900, 70)]


@pytest.mark.parametrize(
    "events",
    [
        [used(900, 5), used(900, 70)],
        [used(400, 5, id="request"), used(900, 70, id="request")],
        [used(900, 70, text="a"), used(900, 5, text="b")],
        [used(900, 70), used(None, 5)],
    ],
)
def test_what_could_be_one_call_or_two_leaves_the_usage_unknown(events):
    assert tokens_in(*events) == [(900, 70), UNKNOWN]


def test_cached_tokens_count_from_the_first_event_or_the_last():
    start = {"model": "m", "usage": {"input_tokens": 10, "cache_read_input_tokens": 890, "output_tokens": 3}}
    early = calls_in({"type": "message_start", "message": start}, used(10, 70, type="message_delta"))
    end = {"prompt_tokens": 900, "completion_tokens": 70, "prompt_tokens_details": {"cached_tokens": 890}}
    late = calls_in(used(900, 1, model="m"), {"usage": end})
    assert early == late == [ModelCall("m", Usage(900, 70, cache_read=890))]


def test_an_answer_does_not_take_the_name_of_an_embedding_model():
    calls = calls_in(used(8, 0, model="text-embedding-3-small"), {"model": "m"}, used(900, 70))
    assert [call.model for call in calls] == ["text-embedding-3-small", "m"]
    assert calls_in(used(8, 0, model="text-embedding-3-small"), used(900, 70))[-1] == ModelCall(
        None, Usage(900, 70)
    )


def test_a_totals_stated_cost_stands_for_its_steps():
    (call,) = calls_in(step(400, 5), step(500, 65), used(900, 70, cost_usd=2))
    assert (call.usage, call.cost) == (Usage(900, 70), 2)


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), max_size=5))
def test_calls_with_their_own_ids_are_never_counted_too_low(counts):
    found = tokens_in(*(used(*pair, id=f"call-{number}") for number, pair in enumerate(counts)))
    assert found == counts or UNKNOWN in found


@pytest.mark.parametrize(("past_the_limit", "counted_twice"), [(0, []), (1, [(900, 1)])])
def test_an_event_finds_its_call_by_id_up_to_the_limit(past_the_limit, counted_twice):
    others = MOST_INTERLEAVED_CALLS - 1 + past_the_limit
    between = [used(20, 5, id=f"other-{number}") for number in range(others)]
    found = tokens_in(used(900, 1, id="first"), *between, used(900, 70, id="first"))
    assert found == [*counted_twice, *[(20, 5)] * others, (900, 70)]
