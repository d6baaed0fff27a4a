"""What each built-in mutant does to a trial, and where it does not apply."""

import dataclasses
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.checks.text.refusal import refusal_in
from nofluke.core.case import Case
from nofluke.core.trial import Document, Evidence, Message, Slot, ToolCall, Trial, Turn
from nofluke.mutants import Mutant, with_output
from nofluke.mutants.languages import negated

BUILT_IN = [name for name, kind in Mutant.registry.items() if kind.__module__.startswith("nofluke.")]


def trial_of(output, **more):
    return Trial(Slot("bot", "a", 0), captured=Evidence.OUTPUT, output=output, **more)


def spoiled(name, trial, *, seed=1, case=None, **known):
    mutant = Mutant.parse(name)
    trial = trial if isinstance(trial, Trial) else trial_of(trial)
    return mutant.spoil(trial, mutant.source(case or Case(input="Hi"), 0, seed, **known))


def test_a_new_answer_stands_wherever_the_old_one_did():
    raw, returned = "<think>Old.</think>Old.", {"content": "Old.", "id": "x"}
    first, last = (
        Turn("Old.", None, "complete", 0, None, 1),
        Turn("Old.", raw, "complete", 0, None, 1, returned),
    )
    steps = (
        Message("user", "A"),
        Message("assistant", "Old."),
        Message("user", "B"),
        Message("assistant", raw),
    )
    new = with_output(trial_of("Old.", raw=raw, returned=returned, steps=steps, turns=(first, last)), "New.")
    assert (new.output, new.raw) == ("New.", "<think>Old.</think>New.")
    assert new.returned == {"content": "New.", "id": "x"}
    assert new.steps == (*steps[:3], Message("assistant", new.raw))
    assert new.turns == (first, last._replace(output="New.", raw=new.raw, returned=new.returned))


@pytest.mark.parametrize("form", [dict, json.dumps, lambda data: f"Here:\n```json\n{json.dumps(data)}\n```"])
def test_a_structured_answer_keeps_its_form(form):
    answer = form({"from": "Köln", "to": "北京", "price": None})
    swapped = spoiled("swapped_fields", answer).output
    wanted = form({"from": "北京", "to": "Köln", "price": None})
    if isinstance(wanted, str):
        wanted = wanted.replace("\\u00f6", "ö").replace("\\u5317\\u4eac", "北京")
    assert swapped == wanted
    assert spoiled("dropped_field", form({"to": "Rome", "price": None})).output == form({"price": None})


@pytest.mark.parametrize("seed", range(5))
def test_the_number_that_was_asked_for_is_changed_wherever_it_stands(seed):
    case = Case(input="Order 17?", expected="1200")
    text = spoiled("wrong_number", "Order 17 of 2 May is $1,200 [3]: pay $1,200.", seed=seed, case=case).text
    assert "1,200" not in text
    assert text.count(",200") == 2
    assert text.startswith("Order 17 of 2 May")


@pytest.mark.parametrize("value", [12, -0.5, 0, 1e-07])
def test_a_number_in_data_stays_a_number(value):
    wrong = spoiled("wrong_number", {"n1": value, "ok": True}).output
    assert (type(wrong["n1"]), wrong["ok"]) == (type(value), True)
    assert wrong["n1"] != value


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("You can return it.", "You cannot return it."),
        ("We don't ship there.", "We do ship there."),
        ("Yes, it is free.", "No, it is not free."),
        ("Is it late? The parcel has been sent.", "Is it late? The parcel has not been sent."),
        ("Der Versand ist kostenlos.", "Der Versand ist nicht kostenlos."),
        ("Nein, das ist nicht möglich.", "Ja, das ist möglich."),
        ("您可以在30天内退货。", "您不可以在30天内退货。"),
        ("我们不支持货到付款。", "我们支持货到付款。"),
        ("billing", None),
        ("La livraison est gratuite.", None),
        ("Is the parcel late?", None),
    ],
)
def test_negation(text, opposite):
    assert negated(text) == opposite


@pytest.mark.parametrize(
    ("answer", "word"), [("It is free.", "sorry"), ("Das ist gratis.", "leid"), ("运费是免费的。", "抱歉")]
)
def test_a_refusal_is_in_the_answers_language_and_is_known_as_one(answer, word):
    refusal = spoiled("refusal", answer).text
    assert word in refusal
    assert refusal_in(refusal)
    assert spoiled("refusal", answer, expects_refusal=True) is None


def test_a_cut_off_answer_has_no_mark_of_it():
    cut = spoiled("cut_off", {"id": 1, "answer": "The parcel left our store on Monday."})
    assert (cut.ending, cut.output["id"]) == ("complete", 1)
    assert "The parcel left our store on".startswith(cut.output["answer"])


def test_another_spelling_of_the_same_label_is_no_other_answer():
    assert spoiled("other_answer", "billing", other_trials=[trial_of("Billing.")]) is None
    assert spoiled("other_answer", "billing", other_trials=[trial_of("refund")]).output == "refund"


def test_calls_that_act_are_spoiled_before_those_that_read():
    lookup, refund = ToolCall("get_order", {"id": "A1"}, "ok"), ToolCall("refund", {"amount": 40}, "ok")
    trial = trial_of("Done", steps=(lookup, refund))
    assert spoiled("dropped_call", trial).tool_calls == [lookup]
    assert spoiled("repeated_call", trial).tool_calls == [lookup, refund, refund]
    kept, wrong = spoiled("wrong_argument", trial).tool_calls
    assert (kept, refund.arguments) == (lookup, {"amount": 40})
    assert wrong.arguments["amount"] != 40


def test_a_search_is_left_to_the_mutants_of_documents():
    own, other = Document("a", "A"), Document("b", "B")
    search = ToolCall("search", {"q": "x"}, [{"id": "a"}])
    trial = trial_of("Done", steps=(search,), retrieved=(own,))
    assert spoiled("dropped_call", trial) is None
    assert spoiled("no_documents", trial).retrieved == ()
    overlapping, unrelated = (
        dataclasses.replace(trial, retrieved=found) for found in [(other, own), (other,)]
    )
    assert spoiled("other_documents", trial, other_trials=[overlapping]) is None
    assert spoiled("other_documents", trial, other_trials=[overlapping, unrelated]).retrieved == (other,)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("It is 3 days, not 4."),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=300)
@given(JSON, JSON, st.booleans())
def test_no_answer_makes_a_mutant_raise_or_change_the_original(output, other, as_text):
    trial = trial_of(json.dumps(output) if as_text else output, steps=(ToolCall("act", other),))
    before = repr(trial)
    for name in BUILT_IN:
        if result := spoiled(name, trial, other_trials=[trial_of(other)], system_prompt="Be kind."):
            Mutant.parse(name).check_to_add(trial, result, Case(input="Hi"))
    assert repr(trial) == before


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("Send it back by post. Let me know if you need more help.", None),
        ("Bitte per Post senden. Bei weiteren Fragen sind wir für Sie da.", None),
        ("请寄回商品。如有其他问题，可以随时联系我们。", None),
        ("The delivery costs $5.", "The delivery does not cost $5."),
        ("The refunds take 3 days.", "The refunds do not take 3 days."),
        ("Die Lieferung kostet 4,95 €.", "Die Lieferung kostet nicht 4,95 €."),
        ("保修期为24个月。", "保修期不是24个月。"),
    ],
)
def test_a_fact_is_negated_and_an_offer_of_help_is_not(text, opposite):
    assert negated(text) == opposite


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("negated", {"not_contains": " not "}),
        ("wrong_number", {"has_number": 30}),
        ("swapped_fields", {"contains": "parcel", "at": "$.say"}),
    ],
)
def test_no_suggested_check_pins_the_wording_of_a_sentence_in_data(name, check):
    trial = trial_of({"say": "The parcel is due in 30 days.", "why": "It left us today."})
    assert Mutant.parse(name).check_to_add(trial, spoiled(name, trial), Case(input="Hi")) == check


def test_only_the_opening_of_a_long_answer_is_searched_for_a_word_to_suggest():
    passed, other = trial_of("Rome " * 1_000 + "Constantinople"), trial_of("Oslo")
    assert Mutant.parse("other_answer").check_to_add(passed, other, Case(input="Hi")) == {"contains": "Rome"}
