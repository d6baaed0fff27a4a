import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nofluke import SuiteError
from nofluke.readers.text import read_text

WESTERN = [
    *("Größe", "Die Tür ist zu", "Müller", "Ä", "Où est ma commande ?", "Livraison à Paris", "à", "café"),
    *("è già qui", "É possível?", "¿Dónde está?", "blåbær", "It’s “fine” – thanks", "20°C", "5 €", "£10"),
]
OTHER = {
    "cp1251": "Где мой заказ",
    "cp1253": "Πού είναι η παραγγελία μου",
    "cp932": "注文はどこですか",
    "gb18030": "我的订单在哪里",
    "cp949": "주문은 어디에 있나요",
}
LAYOUTS = st.sampled_from(["input\n{}", "id;input\n1;{}\n", '{{"input": "{}"}}\n'])
ENGLISH = "id,input\n" + "1,Where is my order?\n" * 20_000


def read(content, encoding=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        path.write_bytes(content)
        return read_text(path, encoding)


def phrases(known):
    return st.lists(st.sampled_from(known), min_size=1, max_size=4).map(" ".join)


@settings(max_examples=40)
@given(LAYOUTS, phrases(WESTERN))
@example("input\n{}", "Livraison à Paris")
@example("input\n{}", "café")
def test_a_short_western_file_is_windows_1252(layout, words):
    text = layout.format(words)
    assert read(text.encode("cp1252")) == text


@settings(max_examples=40)
@given(
    LAYOUTS,
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_any_text_survives_unicode(layout, words, encoding):
    text = layout.format(words)
    assert read(text.encode(encoding)) == text


@settings(max_examples=40)
@given(phrases([*WESTERN, *OTHER.values()]), st.sampled_from(["utf-16-le", "utf-16-be"]))
def test_utf_16_needs_no_mark(words, encoding):
    text = f"id,input\n1,{words}\n"
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = ENGLISH + "2,Größe\n"
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("shift", range(4))
def test_a_sample_may_end_inside_a_letter(encoding, shift):
    text = "x" * shift + "input\n" + "1,注文 😀\n" * 20_000
    assert read(text.encode(encoding)) == text


def test_a_page_inside_a_cell_does_not_choose_the_encoding():
    for words in ("plain", "Größe"):
        text = f'input\n<meta charset="windows-1251">{words}\n'
        assert read(text.encode()) == text


@pytest.mark.parametrize("encoding", OTHER)
def test_another_script_must_be_named(encoding):
    text = f"id,input\n1,{OTHER[encoding]}\n"
    with pytest.raises(SuiteError, match=r"cases\.csv:2: this is not UTF-8.*`encoding: "):
        read(text.encode(encoding))
    assert read(text.encode(encoding), encoding) == text


def test_control_characters_do_not_make_text_binary():
    text = "input\n\x1b[31mü\x1b[0m\x07\x07\n"
    assert read(text.encode()) == text
