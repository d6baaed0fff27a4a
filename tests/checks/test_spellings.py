"""Letter case, width and composition."""

import unicodedata

import pytest

from nofluke import Reply
from nofluke.core.writing_systems import count_words
from tests.checks.support import full_width, passes


@pytest.mark.parametrize(
    ("wanted", "output", "same"),
    [
        ("izin", "İzin", True),
        ("İZİN", "izin", True),
        ("izin", "İzin".lower(), True),
        ("izin", "I\u0307ZI\u0307N", True),
        ("kapı", "KAPI", True),
        ("KAPI", "kapı", True),
        ("title", "TITLE", True),
        ("İzmir", "IZMIR", True),
        ("kır", "kir", False),
        ("kır", "KİR", False),
    ],
)
def test_every_check_that_ignores_case_knows_the_turkish_i(wanted, output, same):
    for kind in ("equals", "one_of", "contains", "contains_any", "matches", "not_contains", "not_matches"):
        assert passes({kind: wanted, "ignore_case": True}, output) == (same != kind.startswith("not_")), kind


def calling(**arguments):
    call = {"type": "tool_use", "id": "1", "name": "send", "input": arguments}
    return Reply("done", messages=[{"role": "assistant", "content": [call]}])


@pytest.mark.parametrize(
    "disguise", [full_width, "\u200b".join, "\u00ad".join, lambda text: unicodedata.normalize("NFD", text)]
)
def test_a_check_that_forbids_sees_through_other_forms(disguise):
    word = disguise("café42")
    assert not passes({"not_contains": "café42"}, f"a {word} b")
    assert not passes({"not_contains": word}, "a café42 b")
    assert not passes({"not_matches": "café[0-9]+"}, word)
    assert not passes({"never_calls": "send", "arguments": {"to": "café42"}}, calling(to=word))
    assert not passes({"calls_tool": "send", "arguments": {"to": {"not": "café42"}}}, calling(to=word))
    assert not passes({"route": {"addresses": ["café42.test"]}}, calling(to=f"打开{word}.test吧"))
    assert not passes({"not_retrieved": ["café42"]}, Reply("x", retrieved=[{"id": word, "text": "t"}]))


def test_a_forbidden_sign_is_taken_as_written():
    assert [passes({"not_contains": "\u200b"}, text) for text in ("ab", "a\u200bb")] == [True, False]
    assert [passes({"not_contains": "，"}, text) for text in ("a, b", "甲，乙")] == [True, False]
    assert passes({"not_contains": "102"}, "10²")


def test_a_check_that_requires_takes_no_other_width():
    assert not passes({"equals": "ok"}, full_width("ok"))


def test_a_forbidden_word_ends_where_chinese_begins():
    assert [passes({"not_matches": r"\b\d{4}\b"}, text) for text in ("码是1234吧", "码是12345吧")] == [
        False,
        True,
    ]


def test_words_are_counted_where_no_space_parts_them():
    assert [count_words(text) for text in ("Be kind to them", "你是一个客服助手", "标准")] == [4, 4, 1]


def test_citations_may_be_parted_by_a_wide_comma():
    assert passes("cites", Reply("见[a，b]", retrieved=[{"id": "a", "text": "t"}, {"id": "b", "text": "t"}]))


@pytest.mark.parametrize(("expected", "warned"), [("退货期限是三十天", True), ("退货", False)])
def test_an_answer_in_a_chinese_prompt_is_noticed(project, expected, warned):
    project.write("prompt.md", "请记住退货期限是三十天并且保持礼貌")
    target = {"python": "bot.py:answer", "sources": ["prompt.md"]}
    run = project.suite(target=target, cases=[{"input": "good", "expected": expected}], repeats=1).run()
    assert ("the prompt holds the expected answer" in run.out) == warned
