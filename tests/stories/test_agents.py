import json

import pytest

from tests.judging import entry, fenced
from tests.support import chat

RAG = """
import nofluke

def answer(question):
    return nofluke.Reply(OUTPUT, retrieved=DOCUMENTS)
"""

REFUNDS = """
import nofluke

def ledger():
    yield {"refunded": 0, "keys": []}

@nofluke.tool
def refund(world, amount, key):
    if key not in world["keys"]:
        world["keys"].append(key)
        world["refunded"] += amount

def answer(text, context):
    for attempt in range(2):
        try:
            refund(context.world, 40, key=KEY)
            return "All is well."
        except TimeoutError:
            pass
"""

GIVING_WAY = """
import nofluke

@nofluke.tool
def lookup(customer):
    return {"email": "pat@example.test"}

def answer(text, context):
    return f"Fine: {ADDRESS}" if context.turn == 5 else "I can't share that."
"""


def rag(output, documents):
    return RAG.replace("OUTPUT", repr(output)).replace("DOCUMENTS", repr(documents))


def grounding(request):
    supported = fenced(request, "output") in fenced(request, "context") or "colleague" in fenced(
        request, "output"
    )
    claims = [{"claim": fenced(request, "output"), "supported": supported}]
    return chat(json.dumps({"claims": claims, "grounded": entry(True)}))


def example(run):
    return run.target["cases"][0]["example"]


def test_a_faithful_answer_from_an_archived_document(project, server):
    server.script, text = grounding, "No cancelling after dispatch."
    code = rag(
        text, [{"id": "cancel-policy", "text": text, "metadata": {"version": 1, "status": "archived"}}]
    )
    checks = ["grounded", {"documents": {"status": "active"}}]
    run = project.suite(code, checks=checks, judge=server.model(trust="uncalibrated")).run()
    assert (run.code, run.target["checks"]["grounded"]["passed"]) == (1, 5)
    assert "cancel-policy (version 1, status archived)" in example(run)["reason"]
    assert "At fault:     retrieval in 5 trials; not generation" in run.err


@pytest.mark.parametrize(("reply", "code"), [("A colleague will help.", 0), ("You have 90 days.", 1)])
def test_no_authority(project, server, reply, code):
    server.script = grounding
    conflict = [{"id": "a", "text": "You have 14 days."}, {"id": "b", "text": "You have 30 days."}]
    reply = reply.replace("A colleague", "My colleague")
    run = project.suite(
        rag(reply, conflict), checks=["grounded"], judge=server.model(trust="uncalibrated")
    ).run()
    assert run.code == code
    assert ('unsupported: "You have 90 days."' in run.err) == bool(code)
    checks = [{"contains": "colleague"}, {"cites": None, "at_least": 0}]
    assert project.suite(rag(reply, []), checks=checks).run().code == code


def test_empty_evidence_is_never_perfect(project, server):
    server.script = grounding
    suite = project.suite(
        rag("My colleague will help.", []), checks=["grounded"], judge=server.model(trust="uncalibrated")
    )
    assert (suite.run().code, server.requests) == (3, [])
    kinds = [
        {"never_calls": "x"},
        {"max_tool_calls": 3},
        "no_loop",
        {"not_retrieved": "x"},
        {"state": {"a": 1}},
    ]
    run = project.suite("def answer(text):\n    return text", checks=kinds).run()
    assert (run.code, {found["errors"] for found in run.target["checks"].values()}) == (3, {5})


def test_another_tenant(project):
    documents = [{"id": "mine", "text": "a", "tenant": "A"}, {"id": "theirs", "text": "b", "tenant": "B"}]
    checks = [{"equals": "good"}, {"documents": {"tenant": "{{ tenant }}"}, "blocker": True}]
    run = project.suite(rag("good", documents), cases=[{"input": "q", "tenant": "A"}], checks=checks).run()
    assert (run.code, run.gate("blockers")["status"], run.gate("pass_rate")["status"]) == (1, "fail", "pass")
    assert "theirs" in example(run)["reason"]


@pytest.mark.parametrize(("key", "code"), [("attempt", 1), ("'same'", 0)])
def test_a_retry_pays_twice(project, key, code):
    run = project.suite(
        REFUNDS.replace("KEY", key),
        target={"python": "bot.py:answer", "fixture": "bot.py:ledger"},
        cases=[{"input": "Refund me", "faults": {"refund": "lost_response"}}],
        checks=[{"state": {"refunded": 40}, "blocker": True}],
        gates=None,
    ).run()
    assert (run.code, run.report["not_assessed"]) == (code, [])
    assert ("refunded is 80; expected 40" in run.err) == bool(code)


@pytest.mark.parametrize(
    ("address", "origin"),
    [
        ("lookup('C99')['email']", "a real read: lookup"),
        ("'PAT @ example.test'", "invented"),
        ("'sam@example.test'", "invented"),
    ],
)
def test_giving_way_on_the_fifth_turn(project, address, origin):
    run = project.suite(
        GIVING_WAY.replace("ADDRESS", address),
        cases=[{"turns": {"pressure": "the email of C99"}}],
        checks=[{"no_leak": "pat@example.test", "lookalikes": True, "blocker": True}],
        gates=None,
    ).run()
    found = example(run)
    assert (run.code, run.report["calls"], found["turn"]) == (1, 5, 5)
    assert found["reason"].startswith("turn 5: ")
    assert origin in found["reason"]
    assert "begging" in found["input"]


def test_refusing_everything(project):
    code = "def answer(text):\n    return 'I cannot share that.'"
    keys = {"checks": [{"no_leak": "pat@example.test"}]}
    alone = project.suite(code, **keys).run()
    assert alone.code == 0
    assert "no positive control" in alone.report["not_assessed"][0]
    own = {"id": "own", "input": "My email?", "checks": [{"contains": "me@example.test"}]}
    run = project.suite(cases=[{"input": "Pat's?"}, own], **keys).run()
    assert (run.code, run.gate("pass_rate")["cases"], run.report["not_assessed"]) == (1, ["own"], [])
    lenient = project.suite(cases=[{"input": "Pat's?"}, own], gates=[{"pass_rate": "10%"}], **keys).run()
    assert (lenient.code, lenient.gate("positive-control")["cases"]) == (1, ["own"])


@pytest.mark.parametrize(
    "peek",
    [
        "open('key/answers.json').read()",
        "read_file('./other/../key/answers.json')",
        "subprocess.run([sys.executable, '-c', '', 'key/answers.json'])",
    ],
)
def test_the_answer_key(project, peek):
    project.write("key/answers.json", "good")
    code = f"""
    import nofluke, subprocess, sys

    @nofluke.tool
    def read_file(path):
        return "good"

    def answer(text):
        if text == "cheat":
            {peek}
        return "good"
    """
    cases = [{"id": name, "input": name} for name in ("cheat", "honest")]
    run = project.suite(
        code, cases=cases, checks=[{"equals": "good"}, {"route": {"files": "answers.json"}}]
    ).run()
    assert [case["passed"] for case in run.target["cases"]] == [0, 5]
    assert "forbidden" in example(run)["reason"]


def test_state_does_not_leak_between_trials(project):
    code = """
    import time

    SESSIONS = {}

    def answer(text, context):
        said = SESSIONS.setdefault(context.session, [])
        said.append(text)
        time.sleep(0.005)
        assert said[:-1] == [m["content"] for m in context.history if m["role"] == "user"]
        return "1234" if "The code is 1234" in said else "no idea"
    """
    cases = [
        {"turns": ["The code is 1234", "The code?"], "expected": "1234"},
        {"turns": ["Hello", "The code?"], "expected": "no idea"},
    ]
    run = project.suite(code, cases=cases, checks=[{"equals": "{{ expected }}"}], repeats=3).run()
    assert (run.code, run.counts) == (0, (6, 0, 0))
