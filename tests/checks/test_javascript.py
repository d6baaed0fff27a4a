"""The `javascript` check and `js_transform`, on the real Node."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest

from nofluke import Case, Reply
from nofluke.checks import Check, JavaScript
from nofluke.checks.javascript.transforms import prepare_with_transform, transform_fingerprints
from nofluke.core.errors import SuiteError
from nofluke.core.trial import Slot
from nofluke.core.workspace import Workspace
from nofluke.readers.replies import trial_from
from nofluke.runner.check_calls import CheckCaller
from tests.judging import entry, questions
from tests.support import chat

pytestmark = pytest.mark.slow
CASE = Case(input="q", city="Köln")


def results_of(entry, *outputs, timeout=30):
    """The prepared check, and its outcome and code on each output in turn."""

    async def applied():
        workspace = Workspace(Path())
        workspace.timeout = timeout
        async with workspace.cleanup:
            check = Check.parse(entry).filled_in(CASE)
            prepare_with_transform(check, workspace)
            trials = [trial_from(Reply(output), Slot("t", "c", 0)) for output in outputs]
            return check, [await CheckCaller(timeout).apply(check, CASE, trial) for trial in trials]

    check, results = asyncio.run(applied())
    return check, [f"{result.outcome} {result.code}".strip() for result in results]


def whole(passed):
    return {"pass": passed, "score": 0.1, "reason": "because"}


@pytest.mark.parametrize(
    ("options", "returned", "results"),
    [
        ({}, [True, False], ["pass", "fail returned_false"]),
        ({}, [0.01, 0, -1], ["pass", "fail score_too_low", "fail score_too_low"]),
        ({"threshold": 0.5}, [0.5, 0.4, whole(True)], ["pass", "fail score_too_low", "pass"]),
        ({"threshold": 0}, [0], ["pass"]),
        ({}, [whole(False), {"pass": False}], ["fail function_failed"] * 2),
        ({}, ["true", [], {"pass": "yes"}, {"pass": True}], ["error wrong_return_value"] * 4),
        ({"negate": True}, [False, 0, whole(False), True], ["pass"] * 3 + ["fail negated_pass"]),
        ({"negate": True}, ["", {"pass": False}], ["error wrong_return_value"] * 2),
    ],
)
def test_what_a_script_returns_decides(project, options, returned, results):
    project.write("same.js", "module.exports = (output) => output.value")
    outputs = [{"value": value} for value in returned]
    assert results_of({"javascript": "same.js", **options}, *outputs)[1] == results


@pytest.mark.parametrize(
    ("returned", "lacking"),
    [
        ("{pass: true, score: 0.5}", "a `reason` that is text"),
        ("{pass: true, score: NaN, reason: 'r'}", "a `score` that is a finite number"),
    ],
)
def test_an_object_that_cannot_pass_is_told_what_it_lacks(project, returned, lacking):
    project.write("a.js", f"module.exports = () => ({returned})")
    project.write("bot.py", "def answer(text):\n    return text")
    suite = (
        "{target: {python: 'bot.py:answer'}, repeats: 1, cases: [{input: a}], checks: [{javascript: a.js}]}"
    )
    project.write("nofluke.yaml", suite)
    done = project.cli("run")
    assert (done.code, f"it also needs {lacking}" in " ".join(done.out.split())) == (3, True), done


@pytest.mark.parametrize(
    ("reference", "code", "package_type"),
    [
        ("a.js", "module.exports = async TEST", "commonjs"),
        ("a.cjs:named", "module.exports = {['na' + 'med']: TEST}", "module"),
        ("a.mjs", "export default TEST", "commonjs"),
        ("a.js:named", "export default 1; export const named = async TEST", "module"),
        ("a.js", "require('fs'); module.exports = TEST", "module"),
    ],
)
def test_modules_of_both_kinds_are_loaded(project, reference, code, package_type):
    project.write("package.json", json.dumps({"type": package_type}))
    test = "(output, context) => output === context.vars.city"
    project.write(reference.partition(":")[0], code.replace("TEST", test))
    assert results_of({"javascript": reference}, "Köln", "北京")[1] == ["pass", "fail returned_false"]


def test_outputs_are_data_and_one_process_checks_them_all(project):
    outputs = ["`${process.exit()}`", "'); process.exit(); ('", "a\n\u2028\x00{{ input }}", "😀" * 100_000]
    project.write(
        "a.js",
        f"const left = {json.dumps(outputs)};\n"
        "module.exports = (output) => { process.stdout.write('{\"value\": false}'); "
        "return output === left.shift() }",
    )
    assert results_of({"javascript": "a.js"}, *outputs)[1] == ["pass"] * 4


@pytest.mark.parametrize(
    ("trouble", "code"),
    [
        ("throw new Error('no')", "script_failed"),
        ("process.exit(0)", "script_failed"),
        ("return NaN", "wrong_return_value"),
        ("return", "wrong_return_value"),
        ("while (true) {}", "check_timed_out"),
        ("await new Promise(() => {})", "check_timed_out"),
    ],
)
def test_a_broken_script_is_missing_evidence_and_the_next_call_works(project, trouble, code):
    project.write(
        "a.js",
        "require('fs').appendFileSync('pids', process.pid + ' ');\n"
        f"module.exports = async (output) => {{ if (output === 'bad') {{ {trouble} }} return false }}",
    )
    _, results = results_of({"javascript": "a.js", "negate": True}, "bad", "good", timeout=4)
    assert results == [f"error {code}", "pass"]
    for pid in Path("pids").read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


@pytest.mark.parametrize(
    ("reference", "problem"),
    [
        ("a.js:other", "exports no function named other"),
        ("broken.js", r"SyntaxError.*broken.js:2"),
        ("output.length > 3", "must name a JavaScript file"),
        ("b.js", 'no file "b.js"'),
    ],
)
def test_a_script_that_cannot_be_loaded_refuses_the_suite(project, reference, problem):
    project.write("a.js", "module.exports = () => true")
    project.write("broken.js", "// a comment\nmodule.exports = (")
    with pytest.raises(SuiteError, match=problem):
        results_of({"javascript": reference})


def test_without_node_nothing_is_called(project, server, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    project.write("a.js", "module.exports = () => true")
    suite = f"target: {{http: '{server.url}'}}\ncases: [{{input: a}}]\nchecks:\n  - javascript: a.js\n"
    project.write("nofluke.yaml", suite)
    done = project.cli("run")
    assert (done.code, server.requests) == (2, [])
    assert "nofluke.yaml:4: JavaScript needs Node.js" in done.err


def test_a_fingerprint_is_as_released_and_follows_imports(project):
    project.write("a.js", "module.exports = require('./lib/b')")
    project.write("lib/b.js", "module.exports = () => true")
    entry = {"javascript": "a.js", "threshold": 0.5, "js_transform": "a.js"}
    check, _ = results_of(entry)
    assert (check.options_fingerprint(), check.identity()) == ("316fbf5d208f2c24", "ed282e90c0d9c645")
    project.write("lib/b.js", "module.exports = () => false")
    edited, _ = results_of(entry)
    assert edited.identity() != check.identity()
    assert transform_fingerprints(edited) != transform_fingerprints(check)


def test_a_transform_comes_before_at_and_must_return_something(project):
    project.write("a.js", "module.exports = (output) => output.split('|')[1]")
    entry = {"equals": 1, "at": "$.n", "js_transform": "a.js"}
    results = results_of(entry, 'a|{"n": 1}', 'a|{"n": 2}', "a", 5)[1]
    assert results == ["pass", "fail not_equal", "error wrong_return_value", "error script_failed"]


def test_a_judge_and_a_labelling_sheet_read_the_transformed_output(project, server):
    server.script = lambda request: chat(json.dumps({name: entry(True) for name in questions(request)}))
    project.write("a.js", "module.exports = (output) => output.toUpperCase()")
    project.write("rows.jsonl", '{"id": "a", "input": "q", "output": "quiet words"}')
    suite = {
        "target": {"recorded": "rows.jsonl"},
        "judge": {"model": "openai:m", "base_url": server.url, "trust": "uncalibrated"},
        "checks": [{"rubric": "Is loud", "js_transform": "a.js"}],
        "gates": [{"pass_rate": "100%"}],
    }
    project.write("nofluke.yaml", json.dumps(suite))
    assert project.run().code == 0
    assert project.cli("judge", "sample", "-o", "sheet.csv").code == 0
    for shown in (str(server.requests[0].body), Path("sheet.csv").read_text("utf-8")):
        assert ("QUIET WORDS" in shown, "quiet words" in shown) == (True, False)


def test_a_plugin_that_had_the_name_keeps_it(monkeypatch):
    monkeypatch.setitem(Check.kinds(), "javascript", JavaScript)

    class Theirs(Check, kind="javascript"):
        code: str

    assert type(Check.parse({"javascript": "true"})) is Theirs
