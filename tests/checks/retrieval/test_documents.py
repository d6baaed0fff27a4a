"""Checks on retrieved documents and citations, run on recorded rows."""

import pytest


def found(*documents, output="ok"):
    return {"output": output, "retrieved": list(documents)}


A, B = {"id": "a", "text": "A", "valid_from": "2026-01-01", "groups": ["x", "y"]}, {"id": "b", "text": "B"}

EXAMPLES = [
    ({"not_retrieved": "b"}, {"output": "", "retrieved": {"id": "request", "results": [B]}}, "fail"),
    ({"not_retrieved": "old"}, found({"id": "3f2a", "metadata": {"source": "old"}}), "fail"),
    ("cites", found("a", output="So [a]."), "pass"),
    ({"retrieved": ["a", "b"]}, found(A, B), "pass"),
    ({"retrieved": "b", "within": 1}, found(A, B), "fail"),
    ({"retrieved": "b", "within": 1}, found({**A, "rank": 2}, {**B, "rank": 1}), "pass"),
    ({"not_retrieved": "b"}, found(A, B), "fail"),
    ({"not_retrieved": "b"}, found("text"), "error"),
    ({"not_retrieved": "pay.md"}, found({"id": "3f2a", "metadata": {"source": "hr/pay.md"}}), "error"),
    ({"not_retrieved": "pay.md"}, found({"id": "hr/old-pay.md"}), "pass"),
    ({"not_retrieved": {"id": "pay.md"}}, found({"id": "public/pay.md"}), "pass"),
    ({"not_retrieved": {"status": "old"}}, found(A), "error"),
    ({"documents": {"groups": "y"}}, found(A), "pass"),
    ({"documents": {"groups": "y"}}, found(A, B), "fail"),
    ({"documents": None, "in_force": "2026-01-01"}, found(A), "pass"),
    ({"documents": None, "in_force": "2025-12-31"}, found(A), "fail"),
    ({"documents": None, "in_force": "2026-03-01"}, found({**A, "valid_to": "2026-02-28"}), "fail"),
    ("cites", found(A, B, output="So [a, b], see [2] and [this](x)."), "pass"),
    ("cites", found(A, output="So [a] and [c]."), "fail"),
    ("cites", found(A, output="So."), "fail"),
    ("cites", found(A, output={"citations": [{"id": "b"}]}), "fail"),
]


@pytest.mark.parametrize(("check", "row", "outcome"), EXAMPLES)
def test_verdicts(project, check, row, outcome):
    project.rows("rows.jsonl", [{"id": "a", **row}])
    run = project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[check]).run()
    assert run.counts == tuple(int(outcome == word) for word in ("pass", "fail", "error")), run.err


@pytest.mark.parametrize("check", ["documents", {"documents": None, "in_force": "today"}])
def test_a_check_that_could_not_work_is_refused(project, check):
    run = project.suite(checks=[check]).run()
    assert (run.code, "nofluke.yaml:" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("source", "is_offered"), [("policies/returns.md", True), ("policies/old-returns.md", False)]
)
def test_a_file_name_without_its_folder_fails_and_is_told_the_path(project, source, is_offered):
    project.rows("rows.jsonl", [{"id": "a", **found({"id": "3f2a", "metadata": {"source": source}})}])
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"retrieved": "returns.md"}])
    assert project.run().counts == (0, 1, 0)
    assert (f'If you mean "{source}", write the whole path' in project.cli("show", "a").out) is is_offered
