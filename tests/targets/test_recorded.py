import pytest

RECORDED = {"recorded": "rows.jsonl"}


def test_each_row_is_one_trial_whatever_the_repeats(project):
    project.rows(
        "rows.jsonl", [{"id": i, "answer": o} for i, o in [(1, "good"), (2, "bad"), (1, "good"), (1, "bad")]]
    )
    target = project.suite(target=RECORDED, cases=None, repeats=10).run().target
    assert [(case["id"], case["trials"], case["passed"]) for case in target["cases"]] == [
        ("1", 3, 2),
        ("2", 1, 0),
    ]
    assert target["pass_rate"] == pytest.approx(1 / 3)


def test_a_case_without_rows_is_missing_evidence_and_stray_rows_are_named(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good"}, {"id": "z", "output": "good"}])
    run = project.suite(target=RECORDED, cases=[{"id": "a"}, {"id": "b"}]).run()
    assert (run.code, run.counts) == (3, (1, 0, 1))
    assert "belong to no case: z" in run.err


def test_gates_read_the_first_attempt(project):
    project.rows(
        "rows.jsonl",
        [{"id": "a", "output": "bad", "attempt": 1}, {"id": "a", "output": "good", "attempt": 2}],
    )
    assert project.suite(target=RECORDED).run().counts == (0, 1, 0)


def test_a_table_brings_its_cases_and_measures(project):
    project.write("rows.csv", "Question;Reference;Response;Latency;Cost\nq;a;a;0,5;0,01\nq;a;;1500ms;$0.03\n")
    run = project.suite(
        target={"recorded": "rows.csv"}, cases=None, checks=[{"equals": "{{ expected }}"}]
    ).run()
    assert (run.counts, run.target["p95_latency"], run.target["cost"]) == ((1, 1, 0), 1.5, 0.04)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"output": "x"}], "rows.jsonl:1: this row has no id"),
        ([{"id": "z", "output": "x"}], "no recorded row belongs to any case"),
        ([{"id": "a", "input": "another question", "output": "x"}], "Record it again"),
        ([{"id": "a", "expected": 1}, {"id": "a", "expected": 2}], "rows.jsonl:2: this row and rows.jsonl:1"),
        ([{"id": "a", "messages": "hello"}], "rows.jsonl:1: messages must be a list"),
        ([{"id": "a", "cost": "1,234"}], "rows.jsonl:1: cost"),
        ([{"id": "a", "input_tokens": "1.200"}], "a whole number without separators"),
        ([{"id": "a", "attempt": 2}], "no attempt 1"),
    ],
)
def test_bad_rows(project, rows, message):
    project.rows("rows.jsonl", rows)
    run = project.suite(target=RECORDED).run()
    assert run.code == 2
    assert message in run.err
