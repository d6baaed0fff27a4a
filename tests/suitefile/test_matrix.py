import json
from typing import Any

import jsonschema_rs
import pytest

import nofluke
from nofluke.suitefile.load import load_suite, target_entries
from nofluke.suitefile.schema import schema_text
from nofluke.targets import Matrix, Model, Target
from tests.support import verdicts

BOTS = "def good(text):\n    return 'good'\n\ndef bad(text):\n    return 'bad'\n"
BOTH = {"matrix": {"python": ["bot.py:good", "bot.py:bad"]}}


def loaded(project, profile=None, **keys):
    project.suite(**keys)
    return load_suite(project.folder / "nofluke.yaml", profile).named_targets()


def test_each_combination_is_the_target_that_one_would_write_by_hand(project, server, monkeypatch):
    monkeypatch.setenv("WARM", "0.7")
    monkeypatch.setenv("LARGE", "openai:large")
    project.write("terse.md", "Be brief.")
    shared = {"base_url": f"{server.url}/v1", "params": {"max_tokens": 5, "temperature": 2}}
    matrix = {
        "model": ["openai:small", "${LARGE}"],
        "system": [{"file": "terse.md"}],
        "params.temperature": [0, "${WARM}"],
    }
    targets = project.suite(target={"matrix": matrix, **shared}, repeats=1).run().report["targets"]
    assert list(targets) == [
        f"{model}_terse_{t}" for model in ("small", "large") for t in ("temperature-0", "warm")
    ]
    sent = {(r.body["model"], r.body["temperature"], r.body["max_tokens"]) for r in server.requests}
    assert sent == {(model, temperature, 5) for model in ("small", "large") for temperature in (0, 0.7)}

    by_hand = server.model(
        "openai:large", system={"file": "terse.md"}, params={"max_tokens": 5, "temperature": 0.7}
    )
    alone = project.suite(target=by_hand, repeats=1).run().target
    assert alone["fingerprint"] == targets["large_terse_warm"]["fingerprint"]


def test_null_leaves_an_option_out(project):
    entry = {"model": "openai:a", "system": "Hi", "matrix": {"system": [None], "params.seed": [None]}}
    assert loaded(project, target=entry)["no-system_no-seed"].entry() == {"model": "openai:a"}


def test_a_group_s_name_chooses_all_of_its_targets_and_needs_no_other_s_variables(project):
    other = {"matrix": {"model": ["${UNSET_A}", "${UNSET_B}"]}}
    project.suite(BOTS, target=None, targets={"bot": BOTH, "llm": other}, repeats=1)
    assert list(project.run("--target", "bot").report["targets"]) == ["bot_good", "bot_bad"]
    one = project.run("--target", "bot_good")
    assert one.code == 0
    assert (
        one.report["not_assessed"][0] == "The targets bot_bad, llm_unset_a, llm_unset_b, which did not run."
    )
    assert "UNSET_A is not set" in project.run().err


def test_the_other_commands_see_the_targets(project):
    project.suite(BOTS, target=None, targets={"bot": BOTH}, baseline="bot_good", repeats=1)
    assert project.run().comparison["candidate"] == "bot_bad"
    tried = project.cli("try", "--target", "bot", "--failed").out
    assert "bot_good" in tried and "bot_bad" in tried
    assert "bot_bad" in project.cli("plan", "--json", "-").out
    assert "Choose one of bot_good, bot_bad" in project.cli("baseline", "--collect", "--target", "bot").err
    assert list(target_entries(project.folder / "nofluke.yaml", None).entries) == ["bot_good", "bot_bad"]
    project.suite(target={"matrix": {"model": ["openai:gpt-4o", "openai:gpt-4o-mini"]}})
    assert "unpinned model openai:gpt-4o-mini" in project.cli("assess").out


def test_recorded_files_can_be_varied(project):
    project.rows("a.jsonl", verdicts([1, 1]))
    project.rows("b.jsonl", verdicts([1, 0]))
    project.suite(
        target={"matrix": {"recorded": ["a.jsonl", "b.jsonl"]}}, cases=None, checks=[{"recorded": "ok"}]
    )
    assert {name: target["passed"] for name, target in project.run().report["targets"].items()} == {
        "a": 2,
        "b": 1,
    }


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"matrix": {"model": ["openai:c"]}}, ["c_x", "c_y"]),
        ({"model": "openai:c"}, ["x", "y"]),
        ({"model": "openai:c", "system": "z"}, ["target"]),
        ({"model": "openai:c", "matrix": None}, ["target"]),
        ({"python": "bot.py:answer"}, ["target"]),
        ({"matrix": {"python": ["bot.py:answer"]}}, ["answer"]),
    ],
)
def test_a_profile_changes_a_matrix(project, change, expected):
    entry = {"matrix": {"model": ["openai:a", "openai:b"], "system": ["x", "y"]}, "prompt": "{{ input }}!"}
    assert list(loaded(project, "pr", target=entry, profiles={"pr": {"target": change}})) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("matrix:\n      system: []", ":5: matrix: system is an empty list. Give it a value"),
        ("matrix:\n      api_key: hunter", ":5: matrix: api_key takes a list, like `api_key: [a, b]`"),
        ("matrix: [a, b]", ":4: matrix: write each option with a list"),
        (
            "matrix:\n      api_key:\n      - hunter\n      - hunter",
            ":7: matrix: api_key has the same value twice",
        ),
        (
            "matrix:\n      sytem: [x]",
            ':5: matrix: unknown option "sytem" of the model target. Did you mean "system"?',
        ),
        ("matrix:\n      max_steps:\n      - 1\n      - many", ":7: max_steps: "),
        ("matrix:\n      model.size: [1]", ':5: matrix: "size" cannot be set inside model'),
        ("matrix: {system: [x]}\n  bot_x: bot.py:answer", ':2: the matrix of "bot" makes a target "bot_x"'),
        (
            "matrix: {system: [x, y]}\nbaseline: bot",
            ':5: baseline: "bot" has a matrix, and a baseline is one target. Choose from: bot_x, bot_y',
        ),
        (
            f"matrix: {{params.seed: {list(range(101))}}}",
            ":4: matrix: it has 101 combinations, and the limit is 100",
        ),
    ],
)
def test_a_mistake_gives_its_line_and_the_fix(project, lines, expected):
    project.write("nofluke.yaml", f"targets:\n  bot:\n    model: openai:a\n    {lines}\n")
    done = project.run()
    assert done.code == 2
    assert f"nofluke.yaml{expected}" in done.err
    assert "hunter" not in done.err


def test_python_takes_a_mapping_or_a_target_object(project):
    def good(text):
        return "good"

    suite = nofluke.Suite(
        targets={"bot": {"matrix": {"python": [good, str.upper]}}},
        cases=[{"input": "x"}],
        checks=[{"equals": "good"}],
        repeats=1,
    )
    assert [target.passed for target in nofluke.run(suite, target="bot").targets.values()] == [1, 0]

    varied = Matrix(Model("openai:a", system="Hi"), {"params.seed": [1]}, model=["openai:a", "openai:b"])
    targets = nofluke.Suite(target=varied).named_targets()
    assert targets["seed-1_b"].entry() == Model("openai:b", system="Hi", params={"seed": 1}).entry()


def test_a_plugin_keeps_its_own_matrix(monkeypatch):
    monkeypatch.setattr(Target, "registry", dict(Target.kinds()))

    class Solver(Target, kind="solver"):
        method: str
        matrix: Any = None

    class Unnamed(Target):
        size: int

    assert nofluke.Suite(target={"solver": "lu", "matrix": {"a": [1, 2]}}).target.matrix == {"a": [1, 2]}
    varied = nofluke.Suite(target=Matrix(Unnamed(size=1), size=[2, 3])).targets
    assert [(type(target), target.size) for target in varied.values()] == [(Unnamed, 2), (Unnamed, 3)]


def test_the_schema_takes_a_matrix():
    is_valid = jsonschema_rs.validator_for(json.loads(schema_text())).is_valid
    assert is_valid({"target": {"matrix": {"model": ["openai:a"], "params.seed": [1]}, "prompt": "x"}})
    assert is_valid({"targets": {"a": {"model": "openai:a", "matrix": {"system": [{"file": "a.md"}]}}}})
    for matrix in ({"model": []}, {"model": "openai:a"}, {"modle": ["openai:a"]}):
        assert not is_valid({"target": {"matrix": matrix}})


@pytest.mark.slow
def test_a_group_s_run_resumes_and_its_targets_reach_workers(project):
    keys = {"target": None, "targets": {"bot": BOTH, "other": "bot.py:good"}, "world": {"timezone": "UTC"}}
    assert project.suite(BOTS, **keys, budget={"calls": 3}).run("--target", "bot").report["calls"] == 3
    targets = project.suite(BOTS, **keys).run("--resume").report["targets"]
    assert {name: target["passed"] for name, target in targets.items()} == {"bot_good": 5, "bot_bad": 0}
