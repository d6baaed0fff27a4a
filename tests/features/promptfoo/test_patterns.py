"""A test that fails in promptfoo does not pass once converted. What JavaScript finds is from Node 20."""

import json

import pytest
import regex

from nofluke.features.promptfoo.conversion import NotCarried
from nofluke.features.promptfoo.patterns import translate


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\bID\d+\b", "注文ID123です", True),
        (r"\bID\b", "VALID", False),
        (r"caf\B", "café", False),
        (r"^\w+$", "café", False),
        (r"\W", "é", True),
        (r"\d", "٣１", False),
        (r"[^\d]", "٣", True),
        (r"^[^\W\d]+$", "é", False),
        (r"\s", "\x1c\x85", False),
        (r"\s", "\ufeff", True),
        (r"^yes$", "yes\n", False),
        (r"a.*b", "a\rb", False),
        (r"a[^]*b", "a\nb", True),
        (r"a[]", "a]", False),
        (r"\Ayes", "yes", False),
        (r"\p{L}", "a", False),
        (r"[[:alpha:]]", "b", False),
        (r"a{,2}b", "b", False),
        (r"(?:cat){e<=1}", "car", False),
        (r"[\w-.]", "-", True),
        (r"(a)?\1b", "b", True),
        (r"(?<year>\d{4})\u002d\x41", "2024-A", True),
    ],
)
def test_a_pattern_keeps_its_meaning(pattern, text, found):
    assert bool(regex.search(translate(pattern).pattern, text)) == found


@pytest.mark.parametrize("pattern", ["(?i)yes", "a++", "(?>a)", "[a", "a\\", r"\1(a)", r"(?<n>a)\k<n>"])
def test_a_pattern_with_no_sure_meaning_is_not_carried(pattern):
    with pytest.raises(NotCarried):
        translate(pattern)


def converted(project, tests, **more):
    config = {"prompts": ["{{text}}"], "providers": ["echo"], "tests": tests, **more}
    done = project.cli("convert", project.write("promptfooconfig.yaml", json.dumps(config)))
    assert done.code == 0, done.err
    return done, project.run()


def test_each_test_gets_promptfoos_verdict(project):
    rows = [  # the assertion, its value, the output, a variable, and whether promptfoo passes it
        ("not-regex", r"\bID\d+\b", "注文ID123です", "", False),
        ("not-regex", "code is {{own}}", "The code is A123", r"A\d+", False),
        ("regex", "code is {{own}}", "The code is A123", r"A\d+", True),
        ("regex", "^{{own}}$", "a+", "a+", False),
        ("regex", "{{own}}", "é", r"\w", False),
        ("regex", "^.{1,3}$", "ab😀", "", False),
        ("regex", "^.{1,4}$", "ab😀", "", True),
        ("not-regex", "[😀]", "😁", "", False),
        ("equals", "Paris", "Paris\n", "", False),
        ("equals", "Paris", "Paris", "", True),
        ("equals", "Paris ", "Paris", "", False),
        ("equals", "{{own}}", "Paris", "Paris ", False),
        ("equals", 4, "4.0", "", False),
        ("equals", 4, "4", "", True),
        ("not-equals", "{% if own %}a{% endif %}", "a", "x", False),
    ]
    tests = [
        {
            "description": f"t{index}",
            "vars": {"text": text, "own": own},
            "assert": [{"type": kind, "value": value}],
        }
        for index, (kind, value, text, own, _) in enumerate(rows)
    ]
    passed = {case["id"]: case["passed"] for case in converted(project, tests)[1].target["cases"]}
    assert passed == {f"t{index}": int(row[-1]) for index, row in enumerate(rows)}


def test_a_default_pattern_takes_each_cases_variable(project):
    tests = [{"vars": {"text": "A1", "shape": [r"A\d", r"B\d"]}}]
    default = {"assert": [{"type": "assert-set", "assert": [{"type": "not-regex", "value": "{{shape}}"}]}]}
    assert converted(project, tests, defaultTest=default)[1].counts == (1, 1, 0)


@pytest.mark.parametrize(
    "test",
    [
        {"assert": [{"type": "not-regex", "value": "{{env.SHAPE}}"}]},
        {"assert": [{"type": "regex", "value": "(?i)hi"}]},
        {"assert": [{"type": "python", "value": "0.2"}], "threshold": 0.8},
    ],
)
def test_what_cannot_be_kept_is_named_and_does_not_pass(project, test):
    done, run = converted(project, [{"vars": {"text": "hi"}, **test}])
    assert ("Not carried over" in done.out, run.code) == (True, 3)
