import json
import os

import jsonschema_rs
import pytest

from nofluke.core.declared import Declared
from nofluke.core.places import plain
from nofluke.readers.yaml import parse_yaml
from nofluke.suitefile.schema import schema_text
from tests.support import ECHO, REPOSITORY

START = "target: {python: 'bot.py:answer'}\ncases: [{input: good}]\n"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (
            "checks:\n  - is_json\n  - contain: x",
            'nofluke.yaml:5: unknown check "contain". Did you mean "contains"?',
        ),
        ("checks:\n  - is_jsno", 'nofluke.yaml:4: unknown check "is_jsno". Did you mean "is_json"?'),
        ("checks:\n  - equals: x\n    ignorecase: true", 'nofluke.yaml:5: unknown key "ignorecase"'),
        (
            "checks: [is_json]\nchecks: []",
            'nofluke.yaml:4: "checks" is written twice; the first is at nofluke.yaml:3',
        ),
        ("checks:\n  - equals: x\n    contains: y", 'nofluke.yaml:5: "equals" and "contains" are two checks'),
        ("checks:\n  - equals: {{ expected }}", "nofluke.yaml:4: a template must be in quotes"),
        ("checks:\n  - equals: '{{ expected'", 'nofluke.yaml:4: "{{ expected" is not a valid template'),
        ("checks:\n  - equals: '{{ input.__class__ }}'", "nofluke.yaml:4: for the case"),
        ("checks:\n  - contains", "nofluke.yaml:4: the contains check needs a value"),
        ("checks:\n  - is_json: false", "nofluke.yaml:4: is_json takes no value"),
        ("checks:\n  - matches: '('", 'nofluke.yaml:4: matches: "(" is not a regular expression'),
        ('checks:\n  - matches: "\\d"', "single quotes"),
        ("checks:\n  - equals: x\n    at: $[", "nofluke.yaml:5: at:"),
        ("checks:\n\t- is_json", "nofluke.yaml:4: not valid YAML"),
        ("repeats: 0", "nofluke.yaml:3: repeats:"),
        ("timeout: soon", "nofluke.yaml:3: timeout:"),
        ("format: 2", "nofluke.yaml:3: format:"),
        ("budget: 5", "nofluke.yaml:3: budget: the budget takes keys and values (cost, calls)"),
        ("budget:\n  call: 5", 'nofluke.yaml:4: unknown key "call" in the budget. Did you mean "calls"?'),
        ("owner: ${NOT_SET_ANYWHERE}", "nofluke.yaml:3: NOT_SET_ANYWHERE is not set"),
        (
            "profiles:\n  big: {repeat: 9}",
            'nofluke.yaml:4: the profile big cannot set "repeat". Did you mean "repeats"?',
        ),
    ],
)
def test_errors_name_the_line_and_the_fix(project, rest, message):
    project.write("bot.py", ECHO)
    project.write("nofluke.yaml", START + rest)
    run = project.run()
    assert run.code == 2
    assert message in run.err


def test_variables_come_from_the_environment_then_dotenv_then_defaults(project, server, monkeypatch):
    monkeypatch.setenv("A", "real")
    project.write(".env", "\ufeffA=dotenv\nexport B='two words'\nT=0.5\n")
    params = {"user": "${A} ${B} ${C:-fallback} $${A}", "temperature": "${T}"}
    assert project.suite(target=server.model(params=params), repeats="${N:-2}").run().counts == (2, 0, 0)
    assert server.requests[0].body["user"] == "real two words fallback ${A}"
    assert server.requests[0].body["temperature"] == 0.5
    assert "B" not in os.environ


def test_flags_beat_a_profile_which_beats_the_suite(project, server):
    profiles = {
        "big": {"repeats": 7, "target": {"params": {"top_p": 1}}},
        "local": {"target": {"python": "bot.py:answer"}},
    }
    project.suite(target=server.model(params={"temperature": 0}), profiles=profiles)
    flags = [[], ["--profile", "local"], ["--profile", "big"], ["--profile", "big", "--repeats", 2]]
    assert [project.run(*flag).report["calls"] for flag in flags] == [5, 5, 7, 2]
    assert len(server.requests) == 14
    assert {"temperature", "top_p"} < set(server.requests[-1].body)
    assert 'Did you mean "big"' in project.run("--profile", "bigg").err


def test_a_target_that_is_left_out_needs_no_variables(project):
    targets = {"local": {"python": "bot.py:answer"}, "remote": {"http": "${NOT_SET_ANYWHERE}"}}
    assert list(project.suite(target=None, targets=targets).run("--target", "local").report["targets"]) == [
        "local"
    ]
    assert 'Did you mean "local"' in project.run("--target", "locl").err


def test_names(project):
    checks = [
        "is_json",
        {"contains": "a"},
        {"contains": "b"},
        {"equals": 1, "at": "$.x"},
        {"equals": 1, "at": "$.y"},
    ]
    gates = [
        {"pass_rate": "90%"},
        {"pass_rate": "80%", "checks": "contains"},
        {"each_case": 0.5, "evidence": "observed"},
    ]
    run = project.suite(checks=checks, gates=gates).run()
    assert list(run.target["checks"]) == ["is_json", "contains:a", "contains:b", "equals:$.x", "equals:$.y"]
    assert [gate["name"] for gate in run.report["gates"]] == [
        "pass_rate:90%",
        "pass_rate:contains",
        "each_case",
    ]


def test_when_selects_by_tag_or_field(project):
    cases = [
        {"input": "a", "tags": ["x"], "lang": "de"},
        {"input": "b", "lang": "fr"},
        {"input": "c", "lang": "en"},
    ]
    checks = [
        {"equals": "good"},
        {"is_json": None, "when": "x"},
        {"contains": "g", "when": {"lang": ["de", "fr"]}},
    ]
    found = project.suite(cases=cases, checks=checks, repeats=1).run().target["checks"]
    assert [check["passed"] + check["failed"] for check in found.values()] == [3, 1, 2]


def test_the_published_schema_is_current():
    assert (REPOSITORY / "docs/nofluke.schema.json").read_text() == schema_text(), "run `make generated`"


def test_no_part_of_the_schema_is_described_by_the_docstring_of_its_base_class():
    assert Declared.__doc__ not in schema_text()


def test_the_schema_accepts_our_suites_and_refuses_slips():
    validator = jsonschema_rs.validator_for(json.loads(schema_text()))
    suites = [*REPOSITORY.glob("examples/*/nofluke.yaml"), *REPOSITORY.glob("src/**/nofluke.yaml")]
    assert len(suites) >= 3
    for path in suites:
        validator.validate(json.loads(json.dumps(plain(parse_yaml(path.read_text(), "")))))
    validator.validate({"repeats": "${N}", "checks": [{"max_length": "{{ limit }}"}, "refuses"]})
    slips = [
        {"repeat": 5},
        {"checks": [{"contain": "x"}]},
        {"checks": [{"equals": 1, "blocker": 7}]},
        {"gates": ["pass_rate"]},
    ]
    assert not any(map(validator.is_valid, slips))
