"""Langfuse's flat exports, written from its SDK's models and in the ways of its UI."""

import csv
import datetime
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, Names
from nofluke.readers.rows import read_rows

NOON = datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.UTC)
TRACE = {"id": "t1", "input": "Which queue?", "output": "billing", "tags": ["a"], "metadata": {"topic": "x"}}
SIGNS = {"sessionId": None, "bookmarked": False}


def table(rows, encode=lambda name, value: json.dumps("" if value is None else value)):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([encode(name, value) for name, value in row.items()] for row in rows)
    return text.getvalue().encode()


def texts_as_they_are(name, value):
    return value if isinstance(value, str) else json.dumps(value)


def run_on(project, content, checks, name="export.csv", **options):
    project.write(name, content)
    return project.suite(target={"recorded": name, **options}, cases=None, checks=checks).run()


def test_a_table_of_traces_is_known_by_its_columns(project):
    content = table([{**TRACE, **SIGNS, "accuracy": [1]}])
    checks = [{"equals": "billing", "when": {"metadata.topic": "x"}}, {"recorded": "accuracy"}]
    run = run_on(project, content, checks)
    assert (run.code, run.target["cases"][0]["id"], run.report["warnings"]) == (0, "t1", [])
    assert run_on(project, content, [{"equals": '"billing"'}], format="plain").code == 0


def test_a_suite_that_took_the_quotes_off_itself_still_works(project):
    assert run_on(project, table([{**TRACE, **SIGNS}]), [{"equals": "billing", "at": "$"}]).code == 0


def test_a_table_with_few_columns_has_to_be_declared(project):
    run = run_on(project, table([TRACE]), [{"equals": "billing"}])
    assert (run.code, "`format: langfuse`" in run.report["warnings"][0]) == (1, True)
    declared = run_on(project, table([TRACE]), [{"equals": "billing"}], format="langfuse")
    assert (declared.code, declared.report["warnings"]) == (0, [])


def test_quotes_that_a_model_wrote_stay(project):
    rows = [{**TRACE, **SIGNS, "output": '"billing"'}]
    for content in (table(rows), table(rows, texts_as_they_are)):
        assert run_on(project, content, [{"equals": '"billing"'}]).code == 0
    assert run_on(project, json.dumps(rows), [{"equals": '"billing"'}], name="export.json").code == 0


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(outputs=st.lists(st.text(min_size=1) | st.sampled_from(['"a"', "null", "[1]", "7"]), min_size=1))
def test_any_text_comes_back_as_it_was(tmp_path, outputs):
    (tmp_path / "a.csv").write_bytes(table([{**TRACE, **SIGNS, "output": output} for output in outputs]))
    rows = read_rows(tmp_path / "a.csv", Names({**CASE_NAMES, **ANSWER_NAMES}, {}))
    assert [row["output"] for row in rows] == outputs


def test_one_edited_cell_does_not_change_the_others(project):
    content = table([{**TRACE, **SIGNS}, {**TRACE, **SIGNS, "id": "t2"}])
    assert (
        run_on(project, content.replace(b'"""billing"""', b"billing", 1), [{"equals": "billing"}]).code == 0
    )


def test_a_trace_with_no_output_is_missing_evidence(project):
    rows = [{**TRACE, **SIGNS}, {**TRACE, **SIGNS, "id": "t2", "output": None}]
    assert run_on(project, table(rows), [{"not_contains": "secret"}]).counts == (1, 0, 1)


def test_an_output_that_is_a_whole_message(project):
    content = table([{**TRACE, **SIGNS, "output": {"role": "assistant", "content": "billing"}}])
    run = run_on(project, content, [{"equals": "billing", "at": "$.content"}])
    assert (run.code, "`format: langfuse`" in run.report["warnings"][0]) == (0, True)
    assert run_on(project, content, [{"equals": "billing"}], format="langfuse").code == 0


def test_adding_a_case_does_not_change_how_the_others_are_read(project):
    path = project.write("export.csv", table([{**TRACE, **SIGNS}]))
    before = path.read_bytes()
    added = project.suite(cases="export.csv").cli("cases", "add", "new")
    assert (added.code, "no longer be read" in added.err, path.read_bytes()) == (2, True, before)


def dataset_item(id, status="ACTIVE"):
    from langfuse.api import DatasetItem

    return DatasetItem(
        id=id,
        status=status,
        input={"question": "Größe 尺寸?"},
        expected_output="M",
        metadata={"topic": "x"},
        dataset_id="d",
        dataset_name="sizes",
        created_at=NOON,
        updated_at=NOON,
        media_references=[],
    )


@pytest.mark.slow
@pytest.mark.parametrize("by_alias", [True, False])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("items.json", lambda rows: json.dumps({"data": rows, "meta": {"page": 1}})),
        ("items.csv", table),
        ("items.csv", lambda rows: table(rows, texts_as_they_are)),
    ],
)
def test_items_of_a_data_set_are_cases_and_not_answers(project, name, write, by_alias):
    items = [dataset_item("a"), dataset_item("old", "ARCHIVED")]
    content = write([item.model_dump(mode="json", by_alias=by_alias) for item in items])
    assert "is the right answer" in run_on(project, content, [{"contains": "M"}], name=name).err
    workspace = Workspace(project.folder)
    (case,) = read_cases(name, workspace, None)
    assert (case.id, case.input, case.expected) == ("a", {"question": "Größe 尺寸?"}, "M")
    assert ("M" in case.visible().values(), case.labels("metadata.topic")) == (False, ["x"])
    assert "archived" in workspace.warnings[0]


@pytest.mark.slow
def test_items_of_an_experiment_are_repeats_of_their_data_sets_item(project):
    from langfuse.api import ExperimentItem

    score = {"id": "s", "project_id": "p", "name": "exact", "source": "API", "environment": "default"}
    score |= {"timestamp": NOON, "created_at": NOON, "updated_at": NOON, "data_type": "NUMERIC", "value": 1}
    shared = {"start_time": NOON, "end_time": NOON + datetime.timedelta(seconds=2), "environment": "default"}
    shared |= {"experiment_id": "e", "experiment_name": "v1", "experiment_item_id": "a", "input": "Size?"}
    shared |= {"expected_output": "M", "scores": [score]}
    items = [
        ExperimentItem(id="1", trace_id="1", level="DEFAULT", output="M", **shared),
        ExperimentItem(id="2", trace_id="2", level="ERROR", output="Error: M is gone", **shared),
    ]
    content = "\n".join(item.json() for item in items)
    checks = [{"contains": "{{ expected }}"}, {"recorded": "exact"}, {"max_latency": 2}]
    run = run_on(project, content, checks, name="items.jsonl")
    assert (run.counts, [case["id"] for case in run.target["cases"]]) == ((1, 0, 1), ["a"])


@pytest.mark.slow
def test_results_of_run_experiment(project):
    from langfuse.experiment import Evaluation, ExperimentItemResult

    results = [
        ExperimentItemResult(
            item=item, output="M", evaluations=[Evaluation(name="exact", value=True)], trace_id="t"
        )
        for item in (dataset_item("a"), {"input": "Local", "expected_output": "L"})
    ]
    content = json.dumps(results, default=lambda each: each.isoformat() if each is NOON else vars(each))
    checks = [{"equals": "{{ expected }}"}, {"recorded": "exact"}]
    assert run_on(project, content, checks, name="results.json").counts == (1, 1, 0)
