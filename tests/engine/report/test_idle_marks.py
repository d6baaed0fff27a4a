"""A mark on a function that never runs is no proof that anything was watched."""

import pytest

import nofluke

BOT = """
import nofluke

@nofluke.tool(retrieves=True)
def search(text):
    return []

@nofluke.tool
def refund(order):
    return "done"

def answer(text):
    if text == "search":
        search(text)
    if text == "report":
        return nofluke.Reply("good", retrieved=[])
    return "good"
"""
ON_DOCUMENTS = [{"not_retrieved": "archived"}, {"documents": {"status": "active"}}]


def suite_of(project, *cases, **keys):
    listed = [case if isinstance(case, dict) else {"id": case, "input": case} for case in cases]
    return project.suite(BOT, **{"cases": listed, "checks": ON_DOCUMENTS, "repeats": 2, **keys})


def test_checks_on_documents_cannot_pass_if_no_retriever_ever_ran(project):
    run = suite_of(project, "hello").run()
    for found in (run, *(project.cli(command, "--json", "-") for command in ("recheck", "report"))):
        assert (found.code, found.counts) == (3, (0, 0, 2))
        assert [check["passed"] for check in found.target["checks"].values()] == [0, 0]
        assert "no marked retriever ran" in "".join(found.report["not_assessed"])
        assert "no marked retriever ran" in found.target["cases"][0]["example"]["reason"]
    assert "--resume" not in run.err


@pytest.mark.parametrize(
    "keys",
    [
        {"checks": [{"not_retrieved": "archived", "blocker": True}], "gates": None},
        {"repeats": "auto", "gates": [{"pass_rate": "50%"}]},
        {
            "scores": {"overall": {"not_retrieved": "50%", "documents": "50%"}},
            "gates": [{"min_mean": 0.5, "score": "overall", "evidence": "observed"}],
        },
    ],
    ids=["blocker", "auto", "score"],
)
def test_no_kind_of_gate_passes_on_it(project, keys):
    assert suite_of(project, "hello", **keys).run().code == 3


@pytest.mark.parametrize("proof", ["search", "report", {"id": "talk", "turns": ["search", "thanks"]}])
def test_one_search_anywhere_in_the_run_is_proof_even_if_it_finds_nothing(project, proof):
    run = suite_of(project, "hello", proof).run()
    assert (run.code, run.report["not_assessed"], project.cli("recheck").code) == (0, [], 0)


@pytest.mark.parametrize(("other", "code"), [("search", 0), ("bye", 3)])
def test_a_resumed_run_is_judged_whole(project, other, code):
    assert suite_of(project, "hello", other, repeats=1, budget={"calls": 1}).run().code == 3
    assert suite_of(project, "hello", other, repeats=1).run("--resume").code == code


@pytest.mark.parametrize(("case", "noted"), [("hello", True), ("search", False)])
def test_a_dangerous_tool_that_is_never_called_ships(project, case, noted):
    suite_of(project, case, checks=[{"never_calls": "refund", "blocker": True}], gates=None)
    report = nofluke.run("nofluke.yaml")
    assert (report.decision, "no marked tool ran" in "".join(report.not_assessed)) == ("ship", noted)
