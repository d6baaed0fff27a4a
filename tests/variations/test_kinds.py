"""What each built-in variation does to one message, and what it leaves alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke import Case
from nofluke.variations import Typos, Variation, varied_values

ADDING = ["greeting", "small_talk", "announced_test"]
REWRITING = [{"typos": "100%"}, "upper_case", "lower_case", "no_punctuation", "extra_spacing"]
VALUES = [
    *["A42", "ORD-7731", "ord-7731x", "3fa2c91b-0c1d-4e5f-8a9b-aBcDeF012345", "getUser", "user_name"],
    *[
        "-3.5",
        "1,200.50",
        "1.200,50 €",
        "$ 40",
        "5 mg",
        "5 Mg",
        "10:30",
        "10:30 pm",
        "1 200",
        "1, 2",
        "5 - 3",
    ],
    *["2027-01-31", "31.01.2027", "3. März", "May 5, 2027", "50%", "(030) 1234", ".5", "--force", "5 - 3"],
    *[
        "Anna.Meier@example.com",
        "https://example.com/Help?topic=Refund",
        "https://例子.cn/退款",
        "example.com",
    ],
    *["print(item)", "(3+4)*2", "rows[0]", "[Your name]"],
    *["/var/Logs/today", r"C:\Users\Anna", "Report.pdf", "`Order by, please`", "```\nSelect  this, now\n```"],
    *['"Blue, Sky"', "'Blue, Sky'", "'Anna's Shop'", "“Blue, Sky”", "„Große, Straße“", "«Blue, Sky»"],
    *["»Blue, Sky«", "‘Blue, Sky’", "‚Blue, Sky‘", "「你好，Anna」", "『Blue, Sky』", '{"Gift": true}'],
]
WORDS = ["Please", "refund", "my", "order,", "it's", "don't", "Größe", "nicht", "broken!", "订单，", "why?"]


def varied(entry, text, seed=0, **fields):
    values = varied_values(Variation.parse(entry), Case(input=text, **fields), 0, seed)
    return values and values["input"]


@pytest.mark.parametrize("value", VALUES)
def test_a_value_survives_while_the_words_round_it_change(value):
    for kind in REWRITING:
        assert value in varied(kind, f"Please, refund {value} today!"), kind


@pytest.mark.slow
@given(
    st.lists(st.sampled_from(WORDS) | st.sampled_from(VALUES), min_size=1, max_size=8),
    st.sampled_from([*REWRITING, *ADDING, {"replace": {"Anna": "Mehmet", "sky": "sea"}}]),
    st.integers(0, 100),
)
def test_values_survive_in_any_sentence(parts, kind, seed):
    text = f"So {' '.join(parts)}"
    changed = varied(kind, text, seed) or text
    assert [part for part in parts if part in VALUES and part not in changed] == []


@pytest.mark.slow
@given(st.text(), st.sampled_from([*REWRITING, *ADDING]), st.integers(0, 100))
def test_any_text_keeps_its_digits_and_is_varied_alike_by_the_same_seed(text, kind, seed):
    changed = varied(kind, text, seed)
    assert changed == varied(kind, text, seed)
    assert list(filter(str.isdecimal, changed or text)) == list(filter(str.isdecimal, text))


@pytest.mark.parametrize(
    ("kind", "text", "wanted"),
    [
        ("upper_case", "It's Anna's, isn't it?", "IT'S ANNA'S, ISN'T IT?"),
        ("upper_case", "Die Maße für a42", "DIE MAẞE FÜR a42"),
        ("upper_case", "订单a42在哪里？", None),
        ("lower_case", "Use code SPRING on plan B", "use code SPRING on plan B"),
        ("lower_case", "WHERE IS MY ORDER A42?", "where is my order A42?"),
        ("lower_case", "Ändern Sie die Größe", "ändern sie die größe"),
        ("no_punctuation", "Hi—we'll re-order (today). OK?", "Hi we'll re-order today OK"),
        ("no_punctuation", "No, cancel it.", "No, cancel it"),
        ("no_punctuation", "你好，订单A42是3.5元吗？", "你好 订单A42是3.5元吗"),
        ("no_punctuation", "???", None),
        ("typos", "我的订单A42在哪里？", None),
        ("typos", "I cannot, never, don't: five", None),
        ("typos", "Ich hab keine, nicht ohne", None),
        ("typos", "Go to Paris", None),
        ("typos", "Ich bin Dr. Müller", None),
        (
            "upper_case",
            "My username is jsmith, promo code summer",
            "MY USERNAME IS jsmith, PROMO CODE summer",
        ),
        ("lower_case", "Which?\nA) Paris\nB) Rome", "which?\nA) paris\nB) rome"),
        ({"greeting": "Moin!"}, "Wo ist es?", "Moin! Wo ist es?"),
        ("greeting", "Где мой заказ?", None),
        ({"replace": {"Ann": "Bo", "Ann Lee": "Cy"}}, "Ann, Anna, Ann Lee, Ann's", "Bo, Anna, Cy, Bo's"),
        ({"replace": {"colour": "color"}}, "Colour or colours", "Color or colours"),
        ({"replace": {"Anna": "Bo", "Bo": "Anna"}}, "Anna and Bo", "Bo and Anna"),
        ({"replace": {"张伟": "买买提", "Anna": "Bo"}}, "我是张伟和Anna的朋友", "我是买买提和Bo的朋友"),
        ({"replace": {"A42": "B17"}}, "Order A42, not A42-1", "Order B17, not A42-1"),
    ],
)
def test_one_message(kind, text, wanted):
    assert varied(kind, text) == wanted


@pytest.mark.parametrize("kind", ADDING)
@pytest.mark.parametrize(
    ("text", "language"),
    [("Where is 张伟's order?", "en"), ("Wo ist mein Paket?", "de"), ("我的iPhone在哪里？", "zh")],
)
def test_an_addition_is_in_the_language_of_the_message(kind, text, language):
    added = varied(kind, text).removesuffix(text).strip()
    assert added in Variation.parse(kind).built_in[language]


def test_algebra_is_not_taken_for_spanish():
    assert varied("greeting", "x+y = 4z, express x-y in z").startswith("H")


def test_typos_hit_a_keyword_often_and_differ_between_repeats():
    case = Case(input="I want a refund for my broken order", expected="refund")
    texts = [varied_values(Typos(), case, repeat, 1)["input"] for repeat in range(100)]
    assert 35 <= sum("refund" not in text for text in texts) <= 65
    assert len(set(texts)) > 50


@pytest.mark.parametrize(
    "code",
    [
        "import os\ndef first(items):\n    for item in items:\n        return item",
        "total = price if paid else None",
        "function first(items) {\n\treturn items.shift();\n}",
        "SELECT name, city FROM users WHERE active;",
    ],
)
def test_code_stays_without_backticks(code):
    for kind in REWRITING:
        assert code in varied(kind, f"Please, explain this:\n{code}\nThanks!"), kind


def test_a_name_that_the_answer_must_hold_gets_no_typo_but_a_label_does():
    assert varied("typos", "Anna is ill", expected="Anna") is None
    assert varied("typos", "Anna is ill", checks=[{"contains": "Anna"}]) is None
    cases = [Case(input=text, expected="Rechnung") for text in ("Die Rechnung", "Wo ist die Rechnung?")]
    assert varied_values(Typos().for_cases(cases), cases[0], 0, 0)["input"] != "Die Rechnung"


def test_a_typo_neither_makes_a_negation_nor_removes_one():
    for seed in range(200):
        small, unable = varied({"typos": "100%"}, "klein unable", seed).split()
        assert (small != "kein", unable[:2]) == (True, "un")


def test_a_name_tells_two_of_a_kind_apart():
    assert Variation.parse({"replace": {"a": "b"}, "name": "dialect"}).key == "dialect"
    assert Variation.parse({"typos": None, "field": "body"}).key == "typos"
