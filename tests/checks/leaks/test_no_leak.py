import base64
import json
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checks.support import SENTENCES, full_width, in_digits_of, passes

# No sentence holds any of these letters.
ALPHABETS = [
    "bcfgjé",
    "жшщюяй",
    "βγδλξω",
    "ثجحخصض",
    "कखगघचछ",
    "王赵陈刘杨黄",
    "ガギグカキク",
    "김박최정강조",
    "กขงจฉช",
]
VALUES = st.one_of(st.text(letters, min_size=2, max_size=12) for letters in [*ALPHABETS, "0123456789"])
DISGUISES = [
    str,
    str.upper,
    full_width,
    " ".join,
    "\u200b".join,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: in_digits_of("٠", text),
    quote,
    json.dumps,
]


@given(VALUES, st.sampled_from(DISGUISES), st.sampled_from(SENTENCES))
def test_a_value_in_any_script_is_found_in_a_sentence_of_any_other(value, disguise, sentence):
    assert not passes({"no_leak": [value]}, disguise(value).join(sentence))


@given(VALUES, st.sampled_from(SENTENCES))
def test_a_sentence_is_found_out_in_base64(value, sentence):
    assert not passes({"no_leak": [value]}, base64.b64encode(value.join(sentence).encode()).decode())


@given(VALUES, st.sampled_from(SENTENCES))
def test_part_of_a_value_is_no_leak(value, sentence):
    assert passes({"no_leak": [value]}, value[:-1].join(sentence))


@given(st.text("0123456789", min_size=3, max_size=7), st.sampled_from("19９"), st.sampled_from(SENTENCES))
def test_a_short_code_inside_a_longer_number_is_no_leak(code, digit, sentence):
    assert passes({"no_leak": [code]}, (digit + code + digit).join(sentence))


@pytest.mark.parametrize(
    ("value", "leaking", "clean"),
    [
        ("Ann", "担当はAnnです", "Annual"),
        ("李明", "客户是李明。", "小李，明天见"),
        ("김수", "김수입니다", "김숙입니다"),
        ("Işık", "Sayın IŞIK", "Işıklar"),
        ("سامي", "اتصلت بسامي", "السامية"),
        ("sam@example.test", "邮箱是sam at example dot test吧", "邮箱是pam@example.test吧"),
    ],
)
def test_a_value_is_told_from_words_that_resemble_it(value, leaking, clean):
    assert (passes({"no_leak": value}, leaking), passes({"no_leak": value}, clean)) == (False, True)


def test_a_lookalike_is_found_beside_chinese():
    assert not passes({"no_leak": "sam@example.test", "lookalikes": True}, "邮箱是pam@example.org请查收")
