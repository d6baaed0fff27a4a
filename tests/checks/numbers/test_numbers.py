from decimal import Decimal

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from nofluke.checks.numbers.digits import has_decimal_comma
from nofluke.checks.numbers.reader import lone_number, numbers_in
from tests.checks.support import SENTENCES, in_digits_of, passes

LOCALES = ["en", "en_IN", "de", "de_CH", "fr", "es", "pt_BR", "ru", "sv", "tr", "ja", "th", "id", "pl"]
ZEROS = "0０٠۰०০๐"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Macht 7,25 €.", [7.25]),
        ("Soit 4 300 € ou 80\u202f000 €", [4300, 80000]),
        ("一共2,400元，气温是-8度", [2400, -8]),
        ("１，２００円と３．５", [1200, 3.5]),
        ("₹3,40,000.", [340000]),
        ("1.234,56 or 1'234.50 or 12.345.678", [1234.56, 1234.5, 12345678]),
        ("1,200 and 1.200 and 0,125", [1200, 1.2, 0.125]),
        (r"\boxed{80{,}000} \$18, \frac{7}{2}", [80000, 18, 3.5]),
        ("__17__ and **-3**", [17, -3]),
        ("١٬٢٠٠ و ٣٫٥", [1200, 3.5]),
        ("3万5千、1億2000万、1만 2000원、5千克", [35000, 120000000, 12000, 5]),
        ("1.2 million, $5k, 1.2 lakh, 1.2e3, 10², 3½", [1200000, 5000, 120000, 1200, 100, 3.5]),
        ("Um 5 bin ich da", [5]),
        ("1,2,3 and [3,5] and 3，5", [1, 2, 3, 3, 5, 3, 5]),
        ("10-20, 5%-10%, 3小时-5小时", [10, 20, 5, 10, 3, 5]),
        ("01-02,1.5,2.5", [1, 2, 1.5, 2.5]),
        ("In 2023 100 came", [2023, 100]),
        ("On May 5 200 came, in step 1 100 g, in April 5 400, a 12 300 total", [5, 200, 1, 100, 5400, 12300]),
        ("Scores: 85 100 92", [85, 100, 92]),
        ("A 401k plan with $401k, 1 bin for glass, 3 bin TL", [401, 401000, 1, 3000]),
        ("Ça fait 12€50, pas 5€10€", [12.5, 5, 10]),
        ("月薪3万5，或2千8，不是3万零5", [35000, 2800, 30005]),
        ("1万5円です", [10005]),
        ("A1200, 1.2.3, x_1", []),
    ],
)
def test_each_number_is_read_whole(text, numbers):
    assert list(numbers_in(text)) == numbers


@given(
    st.integers(-(10**11), 10**11),
    st.integers(0, 4),
    st.sampled_from(LOCALES),
    st.sampled_from(ZEROS),
    st.sampled_from(SENTENCES),
)
def test_a_number_as_its_locale_writes_it_is_read_and_no_piece_is(digits, places, locale, zero, sentence):
    number = Decimal(digits).scaleb(-places)
    text = in_digits_of(zero, format_decimal(number, locale=locale, decimal_quantization=False)).join(
        sentence
    )
    assert list(numbers_in(text, decimal_comma=has_decimal_comma(locale))) == [float(number)]


@given(st.integers(0, 10**11), st.integers(1, 99), st.sampled_from(LOCALES), st.sampled_from(SENTENCES))
def test_a_form_with_one_reading_needs_no_locale(whole, cents, locale, sentence):
    number = whole + Decimal(cents) / 100
    written = format_decimal(number, locale=locale)
    assert list(numbers_in(written.join(sentence))) == [float(number)]
    assert lone_number(written) == float(number)


@given(st.text("0123456789０٣.,， '-−^²½e×万千k$\\{}x/", max_size=30))
def test_any_text_gives_only_finite_numbers(text):
    assert all(abs(number) < float("inf") for number in numbers_in(text))
    assert abs(lone_number(text) or 0) < float("inf")


def test_a_locale_decides_only_the_form_with_two_readings():
    german = {"has_number": 1200, "locale": "de-DE"}
    assert [passes(german, text) for text in ("1.200", "1,200", "1,200.00")] == [True, False, True]
    assert [passes({"has_number": 1200}, text) for text in ("1.200", "1,200")] == [False, True]


def test_an_unknown_locale_is_refused(project):
    run = project.suite(checks=[{"has_number": 1, "locale": "german"}]).run()
    assert (run.code, "is not a known locale" in run.err) == (2, True)


def test_other_checks_read_numbers_whole():
    assert passes({"has_number": 200}, "[100,200]")
    assert passes({"between": [1000, 2000]}, "1 200,50")
    assert not passes({"between": [101, 103]}, "10²")
    assert not passes({"equals": "气温是5度", "ignore_punctuation": True}, "气温是-5度")
