import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.checks.judges.model_names import NameHider
from nofluke.core.personal_data import PERSONAL, PERSONAL_IN_IDS
from nofluke.core.secrets import Secrets
from tests.checks.support import SENTENCES, full_width
from tests.judging import judged, judging, label
from tests.support import chat

DATA = [
    ("email", "sam.lee@example.co.jp"),
    ("email", full_width("sam@example.com")),
    ("phone", "+81 90 0000 0000"),
    ("phone", "090-0000-0000"),
    ("phone", "139 0000 0000"),
    ("phone", full_width("090-0000-0000")),
    ("card", "5500 0000 0000 0004"),
    ("card", full_width("5500-0000-0000-0004")),
    ("key", "sk-abcdefghijklmnop1234"),
    ("key", "AKIAABCDEFGHIJKLMNOP"),
]


def redacting():
    secrets = Secrets()
    secrets.redact(PERSONAL)
    return secrets


@pytest.mark.parametrize("sentence", SENTENCES)
def test_the_data_goes_and_the_words_beside_it_stay(sentence):
    secrets = redacting()
    secrets.add("TOKEN", "hunter2hunter2")
    for kind, value in DATA:
        assert secrets.hide(value.join(sentence)) == f"[redacted:{kind}]".join(sentence)
    assert secrets.hide("hunter2hunter2".join(sentence)) == "[secret:TOKEN]".join(sentence)
    assert secrets.hide("2030-01-02 1,200.50".join(sentence)) == "2030-01-02 1,200.50".join(sentence)


def test_data_goes_beside_letters_that_json_has_escaped():
    for value in ("5500000000000004", "+81 90 0000 0000", "090-0000-0000", "sk-abcdefghijklmnop1234"):
        assert json.loads(redacting().hide(json.dumps(f"号{value}吧"))).startswith("号[redacted:")


@pytest.mark.parametrize("before", ["邮箱是", "联系：", "メールは", "อีเมล", "주소는"])
def test_an_email_address_goes_and_the_escapes_round_it_stay(before):
    hidden = redacting().hide(json.dumps(f"{before}li.wei@example.cn谢谢"))
    assert json.loads(hidden) == f"{before}[redacted:email]谢谢"


PIECES = [
    "sam",
    "é",
    "@",
    ".",
    "com",
    " ",
    "-",
    "+",
    "(",
    ")",
    "020",
    "5500",
    "7",
    "sk-",
    "abcdefgh",
    "Bearer ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_latin_text_is_redacted_as_in_the_first_release(text):
    assert redacting().hide(text) == redacting().for_ids().hide(text)


def test_a_models_name_is_hidden_beside_chinese():
    assert NameHider([], "").hide("我是ChatGPT助手") == "我是[model name]助手"


def redact_as_the_first_release(patch):
    for name, pattern in PERSONAL_IN_IDS.items():
        patch.setitem(PERSONAL, name, pattern)


def test_a_label_from_the_first_release_still_counts(project, server, monkeypatch):
    server.script = judging(lambda *_: True)
    judged(project, server, [{"id": "a", "output": "bad 电话是090-0000-0000吧"}], trusted=True, redact=True)
    with monkeypatch.context() as patch:
        redact_as_the_first_release(patch)
        assert project.run().code == 0
        label(project)
    assert project.run().code == 1
    assert "电话是[redacted:phone]吧" in server.requests[-1].prompt


def test_a_blocker_failure_from_the_first_release_still_stands(project, server, monkeypatch):
    target = {**server.model(), "system": "客服电话是090-0000-0000吧"}
    project.suite(target=target, checks=[{"equals": "good", "blocker": True}], redact=True, repeats=1)
    with monkeypatch.context() as patch:
        redact_as_the_first_release(patch)
        server.script = lambda _: chat("bad")
        assert project.run().code == 1
    server.script = lambda _: chat("good")
    assert project.run().gate("blockers")["status"] == "fail"


def test_a_case_keeps_its_id_unless_the_id_shows_the_data(project):
    inputs = ["卡号是5500000000000004吧", "one two three four 卡号是5500000000000004吧"]
    project.rows("rows.jsonl", [{"input": text, "output": "good"} for text in inputs])
    run = project.suite(target={"recorded": "rows.jsonl"}, cases=None, redact=True).run()
    assert sorted(case["id"].rpartition("-")[0] for case in run.target["cases"]) == [
        "one-two-three-four",
        "row",
    ]
    assert b"5500000000000004" not in project.stored_bytes()
