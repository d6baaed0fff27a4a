"""JavaScript assertions and transforms keep promptfoo's meaning. They run on the real Node."""

import json
import shutil

import pytest

from tests.features.promptfoo.converting import convert
from tests.support import chat

pytestmark = pytest.mark.slow


def js(value, **more):
    return {"type": "javascript", "value": value, **more}


def append(letter):
    return f"output + '{letter}'"


def test_each_assertion_gets_promptfoos_verdict(project):
    project.write("lib/a.js", "module.exports = (o, c) => o.length > c.config.n; module.exports.no = () => 0")
    project.write("b.mjs", "export const near = async (o) => ({pass: o === 'Grüße', score: 1, reason: 'r'})")
    rows = [  # on the output "Grüße"
        (js("output.includes('ü');\n"), True),
        (js("const n = output.length; let s = 'a;b'; n === 5 && s !== ';'"), True),
        (js("sloppy = `${output}\n  !`\nreturn sloppy === 'Grüße\\n  !' // a comment"), True),
        (js("output.length / 10", threshold=0.5), True),
        (js("output.length / 10", threshold=0.6), False),
        ({"type": "not-javascript", "value": "output.length / 10", "threshold": 0.6}, True),
        ({"type": "not-javascript", "value": "Promise.resolve(true)"}, False),
        (js("({pass: false, score: 1, reason: 'no'})"), False),
        (js("output === '{{ expected }}' && {{ n }} === 2"), True),
        (js("Object.keys(context.vars).join() === 'text,expected,n' && context.vars.n === 2"), True),
        (js("context.test.metadata.topic === '问候' && context.prompt === context.vars.expected"), True),
        (js("context.provider.id() === 'echo' && context.metadata === undefined"), True),
        (js("process.mainModule.require('node:path').basename('a/b') === 'b'"), True),
        (js("process.mainModule.require('./lib/a.js').no() === 0"), True),
        (js("{{ expected | dump }} === output"), True),
        (js("JSON.parse(JSON.stringify(context)).vars.n === 2 && context.config === undefined"), True),
        (js("file://lib/a.js", config={"n": 4}), True),
        (js("file://lib/a.js", config={"n": 5}), False),
        ({"type": "assert-set", "config": {"n": 5}, "assert": [js("context.config?.n !== 5")]}, False),
        (js("file://lib/a.js:no"), False),
        (js("file://b.mjs:near"), True),
        (js("output.n === 5", transform="({n: output.length})"), True),
        ({"type": "equals", "value": "ü", "transform": "` ${output}`[3]"}, True),
        ({"type": "equals", "value": "Grüße", "transform": "output + ' '"}, False),
        ({"type": "not-contains", "value": "ü", "transform": "output.slice(3)"}, True),
        ({"type": "contains", "value": '{"n":5}', "transform": "({n: output.length})"}, True),
        ({"type": "python", "value": "output['n'] == 5", "transform": "({n: output.length})"}, True),
    ]
    test = {"vars": {"text": "Grüße", "expected": "Grüße", "n": 2}, "metadata": {"topic": "问候"}}
    tests = [{**test, "description": f"t{index}", "assert": [row[0]]} for index, row in enumerate(rows)]
    assert "Not carried" not in convert(project, tests).out
    target = project.run().target
    passed = {case["id"]: case["passed"] for case in target["cases"]}
    assert (passed, target["errors"]) == ({f"t{index}": row[1] for index, row in enumerate(rows)}, 0)


def test_transforms_come_in_order_and_a_tests_own_replaces_the_default(project):
    project.write("t.cjs", "module.exports = (output, context) => output + context.vars.letter")
    providers = [{"id": "echo", "label": "plain"}, {"id": "echo", "label": "p", "transform": append("p")}]
    default = {
        "vars": {"text": "x", "letter": "t"},
        "options": {"transform": append("d")},
        "assert": [{"type": "equals", "value": "{{ whole }}", "transform": append("a")}],
    }
    tests = [
        {"vars": {"whole": "xpda"}},
        {"vars": {"whole": "xpta"}, "options": {"transform": "file://t.cjs"}},
    ]
    convert(project, tests, providers=providers, defaultTest=default)
    targets = project.run().report["targets"]
    assert (targets["p"]["passed"], targets["plain"]["failed"]) == (2, 2)

    suite = project.folder / "nofluke.yaml"
    suite.write_text(suite.read_text("utf-8").replace("  plain:", "  renamed:"), "utf-8")
    assert project.run().report["targets"]["renamed"]["errors"] == 2  # its transform cannot be known


@pytest.mark.parametrize(
    ("assertion", "is_listed"),
    [
        (js("output.includes("), True),
        (js("}; exports.check_1 = () => true; function f() {\n"), True),
        (js("const output = 1\nreturn true"), True),
        (js("file://a.ts"), True),
        (js("'{{ env.HOME }}' !== ''"), True),
        ({"type": "not-javascript", "value": "output.no.such"}, False),
        (js("!context.providerResponse.isRefusal"), False),
        (js("!(context.providerResponse.tokenUsage?.total > 100)"), False),
        (js("!(context.providerResponse.cost > 1)"), False),
        (js("!('madeUp' in context.test)"), False),
        (js("!Object.hasOwn(context, 'trace')"), False),
        ({"type": "python", "value": "not context.get('providerResponse', {}).get('isRefusal')"}, False),
        ({"type": "python", "value": "'options' not in context['test']"}, False),
        (js("try { context.logProbs } catch {}\nreturn true"), False),
        ({"type": "not-contains", "value": "z", "transform": "output.trim()\n"}, False),
    ],
)
def test_a_script_that_cannot_answer_never_passes(project, assertion, is_listed):
    done = convert(project, [{"vars": {"text": "hi"}, "assert": [assertion, js("true")]}])
    run = project.run()
    assert ("Not carried over" in done.out, run.code, run.counts) == (is_listed, 3, (0, 0, 1))


def test_a_models_reply_has_promptfoos_form(project, server):
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Köln"}'}}
    server.script = lambda request: (
        chat(None, tool_calls=[call]) if "tools" in request.body else chat('{"n": 1}')
    )
    configs = {
        "tools": {"tools": [{"type": "function", "function": {"name": "weather"}}]},
        "schema": {"response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": {}}}},
        "text": {},
    }
    providers = [
        {"id": "openai:m", "label": label, "config": {"apiBaseUrl": server.url, **config}}
        for label, config in configs.items()
    ]
    code = """return context.prompt === 'Say hi' && {
        tools: () => JSON.parse(output[0].function.arguments).city === 'Köln',
        schema: () => output.n === 1,
        text: () => output === '{"n": 1}',
    }[context.provider.label]()"""
    convert(
        project, [{"vars": {"text": "hi"}, "assert": [js(code)]}], providers=providers, prompts="Say {{text}}"
    )
    assert project.run().code == 0


def test_an_http_providers_response_is_transformed_first(project, server):
    server.script = lambda request: {"parts": ["a", request.body["q"]]}
    config = {"body": {"q": "{{prompt}}"}, "transformResponse": "({output: json.parts.join('-')})"}
    provider = {"id": server.url, "config": config, "transform": append("p")}
    tests = [{"vars": {"text": ["b", "c"]}, "assert": [{"type": "equals", "value": "a-bp"}]}]
    convert(project, tests, providers=[provider])
    assert project.run().counts == (1, 1, 0)


def test_a_python_providers_tokens_reach_a_script(project):
    project.write("own.py", "def call_api(*_):\n    return {'output': 'x', 'tokenUsage': {'total': 500}}")
    tests = [{"vars": {"text": "a"}, "assert": [js("!(context.providerResponse.tokenUsage?.total > 100)")]}]
    convert(project, tests, providers=["file://own.py"])
    assert project.run().counts == (0, 1, 0)


def test_a_variable_that_is_data_can_be_dumped_into_code(project):
    variables = {"text": "<Köln>", "o": {"b": "<Köln>", "a": [1]}}
    code = "Object.values({{ o | dump }})[0] === output"
    convert(project, [{"vars": variables, "assert": [js(code)]}])
    assert project.run().counts == (1, 0, 0)


def test_a_failure_shows_the_code(project):
    convert(project, [{"vars": {"text": "hello"}, "assert": [js("output.length < 5")]}])
    assert "false from output.length < 5" in " ".join(project.cli("run").out.split())


def test_without_node_it_converts_and_both_commands_say_so(project, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "needs Node.js" in convert(project, [{"vars": {"text": "a"}, "assert": [js("true")]}]).out
    done = project.cli("run")
    assert (done.code, "needs Node.js" in done.err) == (2, True)


def test_editing_a_users_script_makes_a_new_check(project):
    project.write("a.js", "module.exports = () => true")
    convert(project, [{"vars": {"text": ["a", "b"]}, "assert": [js("file://a.js")]}])
    suite = project.folder / "nofluke.yaml"
    suite.write_text(suite.read_text("utf-8") + f"budget: {json.dumps({'calls': 1})}\n", "utf-8")
    project.cli("run")
    project.write("a.js", "module.exports = () => 1")
    done = project.cli("run", "--resume")
    assert (done.code, "checks" in done.err) == (2, True), done
