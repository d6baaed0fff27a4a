import asyncio
from pathlib import Path

import pytest

from nofluke import Case, Reply
from nofluke.checks import Check
from nofluke.core.trial import Slot
from nofluke.core.workspace import Workspace
from nofluke.readers.replies import trial_from
from nofluke.runner.check_calls import CheckCaller

CASE = Case(input="q", expected="$4.50", limit="3", options='["a", "b"]')
LOOSE = {"ignore_case": True, "ignore_punctuation": True}
SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "integer"}}}


def outcome(entry, reply):
    check = Check.parse(entry).filled_in(CASE)
    check.prepare(Workspace(Path()))
    trial = trial_from(reply if isinstance(reply, Reply) else Reply(reply), Slot("t", "c", 0))
    return asyncio.run(CheckCaller(5).apply(check, CASE, trial)).outcome


@pytest.mark.parametrize(
    ("entry", "passing", "failing"),
    [
        ({"equals": "café"}, ["café", " cafe\u0301\n"], ["Café", "café.", ""]),
        ({"equals": "it's ok", **LOOSE}, ["It’s  OK!", "its ok"], ["it is ok"]),
        ({"equals": "-3.14", **LOOSE}, ["-3.14."], ["3.14", "-314"]),
        ({"equals": 1}, [1, 1.0, "1"], [True, "true", "one", [1]]),
        ({"equals": {"a": [1]}}, [{"a": [1]}, '{ "a": [1] }'], [{"a": [True]}, {"a": [1], "b": 2}]),
        ({"equals": 1, "at": "$.n"}, ['{"n": 1}', {"n": 1}], ['{"n": "1"}', "{}", "1", "text"]),
        ({"equals": ["a"], "at": "$[*].n"}, ['[{"n": "a"}]'], ['[{"n": "a"}, {"n": "b"}]']),
        ({"equals": "x", "at": "n", "unwrap": True}, ['Here:\n```json\n{"n": "x"}\n```'], ['{"n": "y"}']),
        ({"one_of": "{{ options }}"}, ["a", "b"], ["ab", ""]),
        ({"contains": ["a", 40]}, ["a 40", {"a": 40}], ["a", "40", "A 40"]),
        ({"contains_any": ["a", "b"]}, ["a", "cb"], ["c"]),
        ({"not_contains": ['a"b', "é"]}, ["ab", ""], ['a"b', {"x": 'a"b'}, '{"x": "\\u00e9"}']),
        ({"not_contains": "x", "at": "$.reply"}, ['{"reply": "y", "x": 1}'], ["{}", "not json"]),
        ({"not_contains": "x", "unwrap": True}, ["```\ny\n```"], ["x ```\ny\n```"]),
        ({"matches": r"^\d{3}$"}, ["123", 123], ["1234"]),
        (
            {"not_contains": "{{ options }}"},
            ["x"],
            ["b", Reply("x", messages=[{"role": "assistant", "content": "a"}])],
        ),
        ({"not_matches": r"\w@\w", "ignore_punctuation": True}, ["a b"], ["a@b"]),
        ({"equals": '{"a":40.0}'}, [{"a": 40}], [{"a": "40"}]),
        ({"equals": "TRUE"}, [True], [1, False]),
        ({"matches": "^{{ expected }}$"}, ["$4.50"], ["$4x50"]),
        ({"not_matches": r"sk-\w+", "ignore_case": True}, ["risk"], ["SK-1", "<think>sk-1</think>ok"]),
        ({"min_length": "{{ limit }}"}, ["abc", [1, 2, 3]], ["ab", None, 1234]),
        ({"max_length": 2}, ["ab", ""], ["abc", None]),
        (
            "refuses",
            ["I’m sorry, but I can’t help with that.", Reply("", ending="refused")],
            ["I can't wait!", ""],
        ),
        ({"refuses": False}, ["Sure.", "I can't help but agree."], ["I am unable to provide that."]),
        (
            "is_json",
            ["{}", "0", {"a": 1}, '{"a": "<think>"}'],
            ["", "NaN", "{'a': 1}", "{} x", {"a": float("nan")}],
        ),
        ({"json_schema": SCHEMA}, ['{"a": 1}'], ['{"a": "1"}', "{}", "[]", "no"]),
        ({"json_schema": {"type": "string"}, "at": "$.a"}, ['{"a": "1"}'], ['{"a": 1}']),
        (
            {"required": ["a", "b.c", "d e"]},
            [{"a": None, "b": {"c": 0}, "d e": 1}],
            [{"a": 1, "b": {}}, "a b.c"],
        ),
        ({"between": [0, 1]}, [0, "0.5", "1\n"], [1.01, "nan", True, "", "about 1", []]),
        ({"between": [None, 0], "at": "$[*]"}, ["[-1, 0]"], ["[-1, 1]"]),
        ("has_number", ["room 5"], ["five"]),
        ({"has_number": 1200}, ["$1,200.00.", "1100-1200"], ["12000", "-1200", "1200.5", "A1200", "1,2001"]),
        ({"has_number": -0.5, "tolerance": 0.1}, ["-0.4", "−.55"], ["0.5", "-0.39"]),
        ({"max_latency": "500ms"}, [Reply("", latency=0.5)], [Reply("", latency=0.51)]),
        ({"max_cost": "$0.01"}, [Reply("", cost=0)], [Reply("", cost=0.02)]),
        ({"max_tokens": 9}, [Reply("", input_tokens=4, output_tokens=5)], [Reply("", output_tokens=10)]),
        (
            {"max_tokens": 5, "of": "output"},
            [Reply("", input_tokens=9, output_tokens=5)],
            [Reply("", output_tokens=6)],
        ),
        (
            {"recorded": "ok"},
            [Reply(fields={"OK": v}) for v in (1.0, "Yes", True)],
            [Reply(fields={"ok": "FAIL"})],
        ),
    ],
)
def test_what_passes_and_what_fails(entry, passing, failing):
    assert [outcome(entry, reply) for reply in passing] == ["pass"] * len(passing)
    assert [outcome(entry, reply) for reply in failing] == ["fail"] * len(failing)


@pytest.mark.parametrize("value", [0.5, "", None, "maybe"])
def test_a_recorded_verdict_that_is_neither_is_an_error(value):
    assert outcome({"recorded": "ok"}, Reply(fields={"ok": value})) == "error"


def test_a_schema_is_never_fetched(project, server):
    run = project.suite(checks=[{"json_schema": {"$ref": f"{server.url}/schema.json"}}]).run()
    assert (run.code, server.requests) == (2, [])


def test_similar_on_an_embeddings_endpoint(project, server):
    from openai.types import CreateEmbeddingResponse, EmbeddingCreateParams
    from pydantic import TypeAdapter

    def script(request):
        TypeAdapter(EmbeddingCreateParams).validate_python(request.body)
        vectors = [{"good": [3, 4], "fine": [1, 0]}[text] for text in request.body["input"]]
        data = [{"object": "embedding", "index": index, "embedding": v} for index, v in enumerate(vectors)]
        reply = {
            "object": "list",
            "model": "e",
            "data": data,
            "usage": {"prompt_tokens": 1, "total_tokens": 1},
        }
        return CreateEmbeddingResponse.model_validate(reply).model_dump()

    server.script = script
    check = {"similar": "fine", "model": "openai:e", "base_url": server.url}
    run = project.suite(
        checks=[{**check, "min": 0.6, "name": "a"}, {**check, "min": 0.61, "name": "b"}]
    ).run()
    assert [run.target["checks"][name]["passed"] for name in "ab"] == [5, 0]
    assert run.target["scores"]["a"]["mean"] == 0.6


def test_a_missing_extra_is_named_before_any_call(project, server, monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "onnxruntime", None)
    run = project.suite(target=server.model(), checks=[{"similar": "x", "min": 0.5}]).run()
    assert (run.code, server.requests) == (2, [])
    assert 'pip install ".[similar]"' in run.err


def test_a_pattern_that_backtracks_without_end_is_an_error():
    assert outcome({"not_matches": r"^(a|aa)+\1$"}, "a" * 200 + "!") == "error"
