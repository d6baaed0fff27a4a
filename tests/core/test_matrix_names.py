import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.core.matrix import expand_matrices

TOKEN = "tok9Zq81LmP0x7Vb3Nc5Rt2Ky"


def names(key, values, **shared):
    kind = (
        {} if key in ("model", "python", "recorded", "http", "command") or shared else {"model": "openai:m"}
    )
    return list(expand_matrices({"target": {"matrix": {key: values}, **kind, **shared}}).keys["targets"])


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        (
            "model",
            ["openai:gpt-4.1", "ollama:llama3:8b", "openrouter:meta/llama-3"],
            "gpt-4.1 llama3-8b llama-3",
        ),
        ("model", ["openai:gpt-4o", "azure:gpt-4o", "openai:o3"], "openai-gpt-4o azure-gpt-4o o3"),
        ("system", [{"file": "prompts/terse.md"}, {"file": "prompts/long_v2.md"}], "terse long_v2"),
        ("system", [{"file": "old/router.md"}, {"file": "new/router.md"}], "old-router new-router"),
        (
            "system",
            [None, "Be brief.", "Think step by step, and then answer."],
            "no-system be-brief think-step-by",
        ),
        (
            "system",
            ["You are a helpful assistant. Be brief.", "You are a helpful assistant. Explain it all."],
            "you-are-be-brief you-are-explain-it-all",
        ),
        (
            "system",
            ["请用一句话简短地回答用户的问题。", "你是一个乐于助人的客服。"],
            "请用一句话简短地 你是一个乐于助人",
        ),
        (
            "system",
            ["你是一个乐于助人的客服助手，请简短回答。", "你是一个乐于助人的客服助手，请详细回答。"],
            "你是一个-简短回答 你是一个-详细回答",
        ),
        (
            "system",
            ["Grüße höflich und antworte kurz.", "Übersetze ins Englische."],
            "grüße-höflich übersetze-ins",
        ),
        ("prompt", ["Ticket: {{ input }}", "{{ input }}"], "ticket input"),
        ("prompt", [[{"role": "user", "content": "Sort this: {{ input }}"}]], "sort-this"),
        ("params.temperature", [0, 0.7, -1], "temperature-0 temperature-0.7 temperature-minus-1"),
        ("params.reasoning_effort", ["low", "high"], "low high"),
        ("params", [{}, {"top_p": 1, "seed": 2}], "no-params seed-2-top_p-1"),
        ("version", ["1", "true", "=SUM(A1)"], "version-1 version-true SUM-A1"),
        ("python", ["bot.py:quick", "pkg.bot:careful"], "quick careful"),
        ("python", ["old.py:answer", "new.py:answer"], "old-answer new-answer"),
        ("python", [len, repr], "len repr"),
        ("recorded", ["logs/gpt-3.5.jsonl", "my run.jsonl.gz", Path("b.csv")], "gpt-3.5 my-run b"),
        ("command", [["python", "bot.py", "--fast"], ["./other"]], "bot-fast other"),
        ("http", ["https://staging.example.test/chat", "http://localhost:81/x"], "staging localhost-81"),
        ("http", ["https://a.test/v1/chat", "https://a.test/v2/chat"], "a-v1-chat a-v2-chat"),
        ("base_url", ["${EU_URL}", "${US_URL:-http://x}/v1"], "eu_url us_url"),
        ("api_key", ["${TEAM_KEY}", "plain"], "team_key api_key-2"),
    ],
)
def test_a_value_is_named_as_a_person_would_name_it(key, values, expected):
    assert names(key, values) == expected.split()


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("api_key", ["hunter", TOKEN]),
        ("headers", [{"X-Team": "hunter"}, {"Authorization": f"Bearer {TOKEN}"}]),
        ("headers.X-Team", ["hunter", TOKEN]),
        ("params", [{"api_key": "hunter"}, {"extra": {"token": TOKEN}}]),
        (
            "base_url",
            ["https://me:hunter@a.test/v1", f"https://a.test/v1?key={TOKEN}", f"https://{TOKEN}@a.test"],
        ),
        ("base_url", [f"https://a.test/{TOKEN}/v1", "https://a.test/v1", "${URL}/" + TOKEN, "${URL}"]),
        ("base_url", ["${URL:-https://me:hunter@a.test}", "${URL}/v1?password=hunter"]),
        ("command", [["./bot", "--token", "hunter"], f"./bot --password hunter {TOKEN}", ["./bot", TOKEN]]),
        ("command", [["curl", "-u", "me:hunter"], "curl --user you:hunter", ["curl", "--user=we:hunter"]]),
        ("system", ["opensesame1 is the word", f"{TOKEN} is the key"]),
        ("model", ["openai:opensesame1", "openai:b"]),
    ],
)
def test_no_secret_reaches_a_name(monkeypatch, key, values):
    monkeypatch.setenv("DOOR_PASSWORD", "opensesame1")
    found = names(key, values)
    assert len(found) == len(values)
    assert not re.search("hunter|tok9|opensesame", " ".join(found), re.IGNORECASE)


def test_labels_that_run_together_are_still_told_apart():
    matrix = {"system": [{"file": "a_b.md"}, {"file": "a.md"}], "version": ["c", "b_c"]}
    assert len(expand_matrices({"target": {"model": "openai:m", "matrix": matrix}}).keys["targets"]) == 4


def test_adding_a_value_keeps_the_other_names():
    assert set(names("model", ["openai:a"])) < set(names("model", ["openai:b", "openai:a"]))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("aAb1 .-_/:=ü字\n", max_size=60), min_size=1, max_size=5, unique=True))
def test_any_texts_get_short_safe_and_distinct_names(texts):
    found = names("system", texts)
    assert len({name.casefold() for name in found}) == len(texts)
    for name in found:
        assert re.fullmatch(r"[^\W_][\w.-]{0,54}", name)
    if not any(name.startswith("system-") for name in found):  # which is left for values without a word
        assert names("system", texts[::-1]) == found[::-1]
