"""The pairing of lists in any order, and the laws that hold of any data."""

import copy
import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.checks.fields import comparison
from nofluke.core.limits import DEEPEST
from tests.checks.fields.support import compared, mistakes

KEYS = st.sampled_from(["a", "b", "名", "ß"])
PLAIN = st.one_of(st.none(), st.booleans(), st.integers(-2, 2), st.floats(), st.text("aAIı1[] ", max_size=2))
NESTED = st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=10)
DATA = st.dictionaries(KEYS, NESTED, min_size=1) | st.lists(NESTED, max_size=5)
OPTIONS = st.fixed_dictionaries({"ignore_case": st.booleans(), "tolerance": st.sampled_from([0, 1, "50%"])})
POINTS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=5)


def shuffled(data, order):
    if isinstance(data, dict):
        return {key: shuffled(data[key], order) for key in order.sample(list(data), len(data))}
    if isinstance(data, list):
        return [shuffled(item, order) for item in order.sample(data, len(data))]
    return data


def places_in(data, place=()):
    if not isinstance(data, dict | list):
        yield place
        return
    for step, part in data.items() if isinstance(data, dict) else enumerate(data):
        yield from places_in(part, (*place, step))


def as_objects(points):
    return [{"x": x, "y": y} for x, y in points]


@pytest.mark.slow
@given(DATA, OPTIONS, st.randoms(use_true_random=False))
def test_data_matches_itself_and_in_any_order_every_shuffle_of_itself(data, options, order):
    assert mistakes(data, data, **options) == {}
    assert mistakes(data, shuffled(data, order), any_order=True, **options) == {}


@pytest.mark.slow
@given(DATA.filter(lambda data: any(places_in(data))), st.randoms(use_true_random=False))
def test_one_changed_value_is_found_and_named(data, order):
    place = order.choice(list(places_in(data)))
    changed = parent = copy.deepcopy(data)
    for step in place[:-1]:
        parent = parent[step]
    parent[place[-1]] = "changed"
    name = "".join("[*]" if isinstance(step, int) else f".{step}" for step in place)
    name = name.removeprefix(".").rstrip("[*]") or "$"

    assert list(mistakes(data, changed).values()) == [[name]]
    in_any_order = mistakes(data, shuffled(changed, order), any_order=True)
    assert any(name in names for names in in_any_order.values())


@pytest.mark.slow
@given(POINTS, st.randoms(use_true_random=False))
def test_it_passes_exactly_when_some_order_is_within_the_tolerance(points, order):
    moved = [(x + order.choice([-1, 0, 1, 2]), y + order.choice([-1, 0, 1])) for x, y in points]
    order.shuffle(moved)
    some_order_fits = any(
        all(abs(x - u) <= 1 and abs(y - v) <= 1 for (x, y), (u, v) in zip(points, attempt, strict=True))
        for attempt in itertools.permutations(moved)
    )
    found = mistakes(as_objects(points), as_objects(moved), any_order=True, tolerance=1)
    assert (found == {}) == some_order_fits


def test_an_exact_match_gives_way_where_the_rest_need_its_partner():
    expected = as_objects([(0, 1), (1, 0), (1, 2)])
    output = as_objects([(0, 1), (0, 2), (2, 2)])
    assert mistakes(expected, output, any_order=True, tolerance=1) == {}
    assert mistakes(["I", "i"], ["I", "ı"], any_order=True, ignore_case=True) == {}


def test_duplicates_count():
    assert mistakes({"t": ["a", "a", "b"]}, {"t": ["b", "a", "a"]}, any_order=True) == {}
    result = compared({"t": ["a", "a", "b"]}, {"t": ["b", "a", "b"]}, any_order=True)
    assert result.reason == 'missing: t[*] ("a"); invented: t[2] ("b")'


def test_an_item_is_set_beside_the_one_that_it_is_most_like():
    tea, cake = {"name": "tea", "price": 5, "count": 1}, {"name": "cake", "price": 7, "count": 1}
    output = [{"name": "pen", "price": 1}, {**cake, "price": 5}, {**tea, "price": 4.5}]
    result = compared([tea, cake], output, any_order=True, ignore="[*].id")
    assert result.reason == (
        'wrong: [2].price is 4.5, not 5, [1].price is 5, not 7; invented: [0] ({"name": "pen", "price": 1})'
    )
    assert result.score == 4 / 8


def test_a_long_list_that_is_nearly_right_takes_few_comparisons(monkeypatch):
    monkeypatch.setattr(comparison, "MOST_PAIRING_STEPS", 20_000)
    expected = [{"name": f"item {number % 7}", "price": number} for number in range(1000)]
    output = [{**item, "price": item["price"] + 0.01} for item in expected]
    output[500]["price"] = -1
    random.Random(1).shuffle(output)
    assert mistakes(expected, output, any_order=True, tolerance=0.01) == {"wrong": ["[*].price"]}
    assert (
        compared([1] * 1000, [2] + [1] * 999, any_order=True).reason == "missing: [*] (1); invented: [0] (2)"
    )


def test_lists_that_are_too_unlike_to_pair_give_no_evidence(monkeypatch):
    monkeypatch.setattr(comparison, "MOST_PAIRING_STEPS", 1000)
    result = compared(list(range(100)), list(range(100, 200)), any_order=True)
    assert (result.outcome, result.code) == ("error", "too_many_items")
    assert compared(list(range(2000)), list(range(1, 2001))).outcome == "fail"  # in order, there is no limit


def test_lists_may_be_nested_as_deeply_as_any_data():
    expected, output = [1, 2], [2, 3]
    for _ in range(DEEPEST - 1):
        expected, output = [expected, 0], [0, output]
    assert mistakes(expected, output, any_order=True) == {"missing": ["$"], "invented": ["$"]}
