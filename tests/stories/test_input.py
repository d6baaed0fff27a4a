import pytest

from tests.support import ECHO, chat

LOOKS_LIKE_CODE = "Hi {{7*7}} {# x {% y ${HOME} $(id) `id` \"'; \r\n é\n"


@pytest.mark.parametrize("kind", ["python", "model", "prompt", "http", "command"])
@pytest.mark.parametrize("from_file", [False, True])
def test_data_is_never_a_template(project, server, kind, from_file):
    server.script = lambda request: chat(request.prompt) if "messages" in request.body else request.body
    target = {
        "python": {"python": "bot.py:answer"},
        "model": server.model(),
        "prompt": server.model(prompt="{# {{ input }}"),
        "http": {"http": server.url, "body": {"q": "> {{ input }}"}, "output": "$.q"},
        "command": {"command": ["printf", "%s\\n", "{{ input }}"]},
    }[kind]
    cases = [{"input": LOOKS_LIKE_CODE, "expected": LOOKS_LIKE_CODE}]
    project.rows("cases.jsonl", cases)
    project.write(
        "mine.py", f"def check(case, trial):\n    return trial.output.endswith({LOOKS_LIKE_CODE!r})"
    )
    checks = [{"python": "mine.py:check"}, {"contains": "{{ expected }}"}, {"matches": "^.*{{ expected }}"}]
    run = project.suite(ECHO, target=target, cases="cases.jsonl" if from_file else cases, checks=checks).run()
    assert run.counts == (5, 0, 0)


def test_falsy_is_not_missing(project):
    values = [False, 0, "", None]
    cases = [
        {"id": f"{i}{j}", "input": a, "expected": b}
        for i, a in enumerate(values)
        for j, b in enumerate(values)
    ]
    run = project.suite(ECHO, cases=cases, checks=[{"equals": "{{ expected }}"}], repeats=1).run()
    assert [case["id"] for case in run.target["cases"] if case["passed"]] == ["00", "11", "22", "33"]
    assert run.counts == (4, 12, 0)


def test_yaml_leaves_words_and_codes_as_text(project):
    project.write(
        "cases.yaml",
        """
        - {id: 007, input: "No", expected: No}
        - {id: 1.10, input: "2028-02-01", expected: 2028-02-01}
        - {id: 1.1, input: "12:30", expected: 12:30}
        """,
    )
    run = project.suite(ECHO, cases="cases.yaml", checks=[{"equals": "{{ expected }}"}], repeats=1).run()
    assert [(case["id"], case["passed"]) for case in run.target["cases"]] == [
        ("007", 1),
        ("1.10", 1),
        ("1.1", 1),
    ]


def test_a_list_is_not_a_matrix(project):
    cases = [{"input": ["a", "b"], "allowed": [["a", "b"], "c"]}]
    assert project.suite(ECHO, cases=cases, checks=[{"one_of": "{{ allowed }}"}], repeats=1).run().counts == (
        1,
        0,
        0,
    )


def test_two_cases_with_one_id_names_both_rows(project):
    project.write("cases.csv", "id,input\na,one\nb,two\na,three\n")
    run = project.suite(cases="cases.csv").run()
    assert run.code == 2
    assert "cases.csv:4" in run.err
    assert "cases.csv:2" in run.err


def test_an_id_follows_the_input_not_the_position(project):
    cases = [{"input": "good one"}, {"input": "good two"}]
    ids = [
        [case["id"] for case in project.suite(cases=order).run().target["cases"]]
        for order in (cases, cases[::-1])
    ]
    assert ids[0] == ids[1][::-1]


def test_a_target_never_sees_the_expected_answer(project, server):
    project.rows("cases.jsonl", [{"question": "q", "ground_truth": "the-answer", "topic": "t"}])
    bot = "def answer(text, context):\n    return repr(context)"
    checks = [{"contains": "'topic': 't'"}, {"not_contains": "{{ ground_truth }}"}]
    assert project.suite(bot, cases="cases.jsonl", checks=checks).run().code == 0
    run = project.suite(target=server.model(prompt="{{ input }} {{ expected }}"), cases="cases.jsonl").run()
    assert run.code == 2
    assert 'no field "expected"' in run.err


def test_nor_the_field_that_holds_it(project):
    project.rows("cases.jsonl", [{"input": "q", "labels": {"queue": "the-answer"}}])
    cases = {"file": "cases.jsonl", "fields": {"expected": "labels.queue"}}
    bot = "def answer(text, context):\n    return repr(context)"
    assert project.suite(bot, cases=cases, checks=[{"not_contains": "{{ expected }}"}]).run().code == 0


def test_spellings_of_one_value_are_one_slice(project):
    topics = ["Café", "cafe\u0301", "CAFÉ.", "-1", "1"]
    project.suite(
        cases=[{"input": topic, "topic": topic} for topic in topics], gates=[{"pass_rate": 1, "by": "topic"}]
    )
    slices = project.run().gate("pass_rate")["slices"]
    assert [(found["name"], found["cases"]) for found in slices] == [("-1", 1), ("1", 1), ("Café", 3)]
