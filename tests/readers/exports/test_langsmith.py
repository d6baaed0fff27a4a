"""LangSmith's examples and experiments, written by its SDK and in the ways of its UI."""

import datetime
import json
import uuid

import pytest

from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from tests.readers.exports.test_langfuse import NOON, run_on, table, texts_as_they_are
from tests.support import ECHO

EXAMPLE = {"inputs": {"question": "Größe 尺寸?"}, "outputs": {"answer": "M"}, "metadata": {"topic": "x"}}
EQUALS = [{"equals": "{{ expected }}"}]


def only_case(project, name, **options):
    (case,) = read_cases({"file": name, **options}, Workspace(project.folder), None)
    return case


def examples(count):
    from langsmith.schemas import Example

    return [
        Example(
            id=uuid.UUID(int=n + 1),
            dataset_id=uuid.UUID(int=99),
            inputs={"n": n},
            outputs={"answer": f"a{n}"},
        )
        for n in range(count)
    ]


def experiment(answer, server):
    """The results of the real `evaluate`, which uploads nothing."""
    from langsmith import Client, evaluate

    def exact(outputs, reference_outputs):
        return (outputs or {}).get("text") == reference_outputs["answer"]

    client = Client(api_url=server.url, api_key="none", auto_batch_tracing=False, info={})
    return evaluate(answer, examples(4), [exact], client=client, upload_results=False, num_repetitions=2)


def half_right(inputs):
    if inputs["n"] == 3:
        raise RuntimeError("down")
    return {"text": "a1"}


def test_an_examples_outputs_are_the_reference_and_hidden_from_the_target(project):
    project.rows("set.jsonl", [EXAMPLE])
    case = only_case(project, "set.jsonl")
    assert (case.input, case.expected, case["outputs"]) == (EXAMPLE["inputs"], "M", {"answer": "M"})
    assert "M" not in json.dumps(case.visible())
    chosen = only_case(project, "set.jsonl", fields={"input": "inputs.question"})
    assert (chosen.id[:5], chosen.input, chosen.expected) == ("größe", "Größe 尺寸?", "M")


def test_examples_are_not_answers_unless_the_suite_says_so(project):
    run = run_on(project, json.dumps([EXAMPLE]), EQUALS, name="set.json")
    assert (run.code, "`outputs` is the right answer" in run.err) == (2, True)
    options = {"name": "set.json", "fields": {"output": "outputs.answer"}}
    assert run_on(project, json.dumps([EXAMPLE]), [{"equals": "M"}], **options).code == 0
    assert run_on(project, json.dumps([EXAMPLE]), EQUALS, **options).code == 2  # it is not both


def test_examples_with_a_verdict_of_the_users_own_need_no_output(project):
    content = json.dumps([{**EXAMPLE, "dataset_id": "d", "approved": True}])
    assert run_on(project, content, [{"recorded": "approved"}], name="set.json").code == 0


def test_a_case_can_be_added_to_examples(project):
    project.rows("set.jsonl", [EXAMPLE])
    assert project.suite(cases="set.jsonl").cli("cases", "add", "new", "--expected", "L").code == 0
    assert [case.expected for case in read_cases("set.jsonl", Workspace(project.folder), None)] == ["M", "L"]


def test_the_uis_table_of_a_data_set(project):
    for name, options in [(f"dataset_{uuid.UUID(int=1)}.csv", {}), ("set.csv", {"format": "langsmith"})]:
        project.write(name, "input_question,output_answer\nSize?,M\n")
        case = only_case(project, name, **options)
        assert (case.input, case.expected, "M" in json.dumps(case.visible())) == (
            {"question": "Size?"},
            "M",
            False,
        )


def test_an_undeclared_table_of_a_data_set_says_how_to_declare_it(project):
    project.write("set.csv", "input_question,output_answer\nSize?,M\n")
    assert "`format: langsmith`" in project.suite(ECHO, cases="set.csv").run().err


def test_outputs_that_were_cut_short_are_refused(project):
    content = table(
        [{"inputs": {}, "reference_outputs": {}, "outputs": '{"text": "a sec'}], texts_as_they_are
    )
    assert "cut them short" in run_on(project, content, [{"not_contains": "secret"}]).err


def test_the_uis_table_of_an_experiment(project):
    row = {"inputs": {"q": "?"}, "reference_outputs": {"answer": "M"}, "run": {}, "status": "success"}
    row |= {"error": "", "latency": 1.5, "tokens": 9, "total_cost": 0.002, "correct": 1.0}
    rows = [
        {"id": "a", **row, "outputs": {"output": "M"}},
        {"id": "b", **row, "outputs": {"output": '"M"'}},
        {"id": "c", **row, "outputs": "", "error": "RuntimeError()"},
    ]
    checks = [*EQUALS, {"recorded": "correct"}, {"max_cost": 0.002}, {"max_latency": 2}]
    assert run_on(project, table(rows, texts_as_they_are), checks).counts == (1, 1, 1)


def test_two_experiments_in_one_file_are_pointed_out(project):
    row = {"id": "a", "inputs": {}, "reference_outputs": {"a": "M"}, "outputs": {"a": "M"}}
    run = run_on(project, table([{**row, "session_name": name} for name in "xy"], texts_as_they_are), EQUALS)
    assert "holds 2 experiments" in run.report["warnings"][0]


def data_frame(*rows):
    """What `to_pandas().to_csv()` writes for these results."""
    common = {"inputs.q": "?", "execution_time": 1, "outputs.output": ""}
    whole = [{"example_id": f"e{number}", **common, **row} for number, row in enumerate(rows)]
    return table(whole, lambda name, value: "" if value is None else str(value))


def test_an_output_of_several_keys_has_its_lists_and_one_shape_in_every_row(project):
    rows = [{"outputs.answer": "M", "outputs.sources": sources} for sources in (["a"], [], None)]
    run = run_on(project, data_frame(*rows), [{"min_length": 1, "at": "sources[0]"}])
    assert run.counts == (1, 2, 0)
    assert run_on(project, data_frame(*rows[:2]), [{"min_length": 1, "at": "sources"}]).counts == (1, 1, 0)
    assert run_on(project, data_frame(*rows), [{"equals": "M", "at": "answer"}]).counts == (3, 0, 0)


def test_a_message_spread_over_columns_gives_its_text_and_no_proof_of_no_calls(project):
    message = {"content": "M", "additional_kwargs": {}, "type": "ai", "tool_calls": []}
    content = data_frame({f"outputs.{key}": value for key, value in message.items()})
    checks = run_on(project, content, [{"equals": "M"}]).target["checks"]
    assert checks["equals"]["passed"] == 1
    assert run_on(project, content, [{"never_calls": "refund"}]).code != 0


def test_a_data_frame_whose_first_input_is_null(project):
    content = data_frame({"inputs.q": None, "outputs.answer": "M"}, {"outputs.answer": "M"})
    assert run_on(project, content, [{"equals": "M"}]).counts == (2, 0, 0)


@pytest.mark.parametrize(
    "usage",
    [
        {"usage": {"prompt_tokens": 9, "completion_tokens": 2}},
        {"usage.prompt_tokens": 9, "usage.completion_tokens": 2},
    ],
)
def test_usage_as_pandas_writes_it(project, usage):
    content = table([{"input": "?", "output": "M", **usage}], lambda name, value: str(value))
    target = run_on(project, content, [{"equals": "M"}]).target
    assert (target["input_tokens"], target["output_tokens"]) == (9, 2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is in beta")
class TestTheRealSdk:
    def test_examples(self, project):
        project.write("set.jsonl", examples(1)[0].model_dump_json())
        case = only_case(project, "set.jsonl")
        assert (case.id, case.input, case.expected) == (str(uuid.UUID(int=1)), {"n": 0}, "a0")

    @pytest.mark.parametrize("name", ["results.csv", "results.jsonl", "results.parquet"])
    def test_results_through_pandas_are_paired_by_example(self, project, server, name):
        for prefix, answer in [("old", lambda inputs: {"text": f"a{inputs['n']}"}), ("new", half_right)]:
            frame = experiment(answer, server).to_pandas().astype({"id": str, "example_id": str})
            if name.endswith("jsonl"):
                frame.to_json(f"{prefix}-{name}", orient="records", lines=True)
            else:
                getattr(frame, f"to_{name.partition('.')[2]}")(f"{prefix}-{name}")
        targets = {prefix: {"recorded": f"{prefix}-{name}"} for prefix in ("old", "new")}
        run = project.suite(target=None, cases=None, targets=targets, baseline="old", checks=EQUALS).run()
        new = run.report["targets"]["new"]
        assert (new["passed"], new["failed"], new["errors"], len(new["cases"])) == (2, 4, 2, 4)
        assert run.comparison["regressed"] == 2
        for score in ("exact", "feedback.exact"):
            project.suite(target=targets["old"], cases=None, checks=[{"recorded": score}])
            assert project.run().counts == (8, 0, 0)

    def test_results_dumped_whole(self, project, server):
        def plain(value):
            return value.model_dump() if hasattr(value, "model_dump") else str(value)

        content = json.dumps(list(experiment(half_right, server)), default=plain)
        assert run_on(project, content, EQUALS, name="results.json").counts == (2, 4, 2)

    def test_examples_with_the_runs_of_a_graph(self, project):
        from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
        from langsmith.schemas import ExampleWithRuns, Run

        messages = [
            HumanMessage("?"),
            AIMessage("", tool_calls=[{"id": "1", "name": "look", "args": {"n": 0}}]),
            ToolMessage("found", tool_call_id="1"),
            AIMessage("a0"),
        ]
        run = Run(
            id=uuid.UUID(int=5),
            trace_id=uuid.UUID(int=5),
            name="graph",
            run_type="chain",
            start_time=NOON,
            end_time=NOON + datetime.timedelta(seconds=1),
            outputs={"messages": [message.model_dump() for message in messages]},
            feedback_stats={"exact": {"n": 1, "avg": 1.0}},
            total_cost="0.001",
        )
        answered, skipped = (example.model_dump() for example in examples(2))
        rows = [ExampleWithRuns(**answered, runs=[run, run]), ExampleWithRuns(**skipped, runs=[])]
        checks = [*EQUALS, {"calls_tool": "look", "arguments": {"n": 0}}, {"recorded": "exact"}]
        checks += [{"max_latency": 1}, {"max_cost": 0.001}]
        content = "\n".join(row.model_dump_json() for row in rows)
        assert run_on(project, content, checks, name="results.jsonl").counts == (2, 0, 1)
