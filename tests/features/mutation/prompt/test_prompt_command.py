"""`nofluke mutate --prompt` against a simulated model."""

import json
import signal
import sys
import threading

import pytest

from tests.support import Answer, chat, finish, wait_until

pytestmark = pytest.mark.slow

PROMPT = "Be kind.\n- Never give refunds.\n"


def system_of(request):
    return "".join(message["content"] for message in request.body["messages"] if message["role"] == "system")


def needs_the_refund_rule(request):
    return chat("bad" if request.prompt == "q0" and "refunds" not in system_of(request) else "good")


def suite(project, server, count=5, target=None, **keys):
    server.script = needs_the_refund_rule
    project.write("system.md", PROMPT)
    cases = [{"id": f"c{index}", "input": f"q{index}"} for index in range(count)]
    usual = {"target": target or server.model(system={"file": "system.md"}), "cases": cases}
    return project.suite(**{**usual, **keys})


def leave_out(project, *arguments):
    return project.cli("mutate", "--prompt", "--seed", 1, "--json", "-", *arguments)


def verdicts(finished):
    return [rule["verdict"] for rule in finished.report["rules"]]


@pytest.mark.parametrize("count", [5, 30])
def test_one_case_notices_its_rule_and_none_notices_the_other(project, server, count):
    finished = leave_out(suite(project, server, count))
    assert (finished.code, verdicts(finished)) == (0, ["not_noticed", "noticed"])
    kind, refunds = finished.report["rules"]
    assert (refunds["rule"], refunds["noticed_by"]) == ("Never give refunds.", ["c0"])
    assert refunds["difference"] == pytest.approx(-1 / count)
    assert kind["low"] >= -0.1
    assert finished.report["calls"] == len(server.requests) < 250
    assert {system_of(request) for request in server.requests} == {
        PROMPT,
        "Be kind.\n",
        "- Never give refunds.\n",
    }
    assert "at most" in finished.err
    assert (project.folder / "system.md").read_text() == PROMPT
    assert not (project.folder / ".nofluke").exists()


def test_require_fails_on_a_rule_that_is_not_noticed(project, server):
    assert leave_out(suite(project, server), "--require").code == 1


def test_a_spent_budget_establishes_nothing(project, server):
    finished = leave_out(suite(project, server, budget={"calls": 20}), "--require")
    assert (finished.code, verdicts(finished), len(server.requests)) == (3, ["not_established"] * 2, 20)
    assert "budget of 20 calls" in finished.report["notes"][0]


def test_a_cost_budget_holds(project, server):
    target = server.model(system=PROMPT, price={"input": 1000, "output": 0})
    finished = leave_out(suite(project, server, target=target, budget={"cost": 10}, concurrency=1))
    assert len(server.requests) == 10
    assert "for about $10" in finished.err


def test_a_blocker_that_fails_without_a_rule_does_not_hold_the_target(project, server):
    # The first check fails anyway on c0, so only the blocker's own results can show the loss.
    checks = [{"equals": "never", "when": {"id": "c0"}}, {"not_contains": "bad", "blocker": True}]
    suite(project, server, checks=[*checks, {"min_length": 1}], gates=[{"pass_rate": "10%"}])
    assert project.run().code == 0
    assert verdicts(leave_out(project)) == ["not_noticed", "noticed"]
    assert project.cli("report", "--json", "-").report["prompt_rules"][0]["rules"][1]["verdict"] == "noticed"
    assert project.run().code == 0


def test_a_run_of_another_prompt_does_not_get_the_result(project, server):
    suite(project, server).run()
    project.write("system.md", PROMPT + "Be brief.\n")
    leave_out(project)
    assert not project.cli("report", "--json", "-").report.get("prompt_rules")


def test_a_prompt_that_always_fails_establishes_nothing(project, server):
    finished = leave_out(suite(project, server, checks=[{"equals": "never"}]))
    assert verdicts(finished) == ["not_established"] * 2
    assert "little can be noticed" in finished.err


def test_system_messages_are_cut_and_never_sent_empty(project, server):
    prompt = [
        {"role": "system", "content": "Never give refunds."},
        {"role": "user", "content": "{{ input }}"},
    ]
    assert verdicts(leave_out(suite(project, server, target=server.model(prompt=prompt)))) == ["noticed"]
    assert all(message["content"] for request in server.requests for message in request.body["messages"])


def test_a_repeated_rule_is_left_out_everywhere(project, server):
    target = server.model(system="Never give refunds. Be kind.\nNever give refunds.")
    assert verdicts(leave_out(suite(project, server, target=target))) == ["noticed", "not_noticed"]


def test_a_check_for_leaks_reads_every_version(project, server):
    target = server.model(system=f"You answer questions about orders for a small shop in Leeds.\n{PROMPT}")
    suite(project, server, target=target, checks=[{"equals": "good"}, "no_prompt_leak"])
    assert verdicts(leave_out(project)) == ["not_noticed", "not_noticed", "noticed"]


def test_secrets_and_held_back_text_stay_hidden(project, server, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "tok-4f9a8b7c6d5e")
    monkeypatch.setenv("SHOP_PASSWORD", "first-1234half. Second-5678half")
    system = "Use ${SHOP_TOKEN} here. Say ${SHOP_PASSWORD} there. Never give refunds."
    cases = [{"input": "q0", "holdout": True}, {"input": "q1"}]
    finished = leave_out(suite(project, server, target=server.model(system=system), cases=cases), "--holdout")
    assert finished.report["rules"][-1]["noticed_by"][0].startswith("held-back-")
    assert not any(text in finished.out + finished.err for text in ("tok-4f9a", "1234half", "5678half", "q0"))


def test_a_refused_key_stops_it(project, server):
    suite(project, server)
    server.script = lambda request: Answer({"error": {"message": "bad key"}}, status=401)
    finished = leave_out(project)
    assert (finished.code, verdicts(finished)) == (5, ["not_established"] * 2)


def test_the_candidate_is_taken_unless_another_is_named(project, server):
    targets = {"old": server.model(system="Never give refunds."), "new": server.model(system=PROMPT)}
    project.suite(target=None, targets=targets, baseline="old", gates=[{"max_drop": "5%"}])
    assert leave_out(project).report["target"] == "new"
    assert leave_out(project, "--target", "old").report["target"] == "old"
    project.suite(target=None, targets=targets)
    assert "Choose with --target: old, new" in leave_out(project).err


@pytest.mark.parametrize(
    ("target", "fix"),
    [
        ({"python": "bot.py:answer"}, "add a `model` target"),
        ({"recorded": "rows.jsonl"}, "are recorded"),
        ({}, "Move its instructions into `system:`"),
        ({"system": "# Only a heading"}, "no sentence"),
        ({"system": " ".join(f"Rule number {index}a." for index in range(101))}, "the limit is 100"),
    ],
    ids=lambda value: json.dumps(value)[:20],
)
def test_a_target_that_cannot_be_cut_is_refused(project, server, target, fix):
    project.rows("rows.jsonl", [{"id": "c0", "output": "good"}])
    is_a_model = not target.keys() & {"python", "recorded"}
    finished = leave_out(suite(project, server, target=server.model(**target) if is_a_model else target))
    assert (finished.code, server.requests) == (2, [])
    assert fix in finished.err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interruption_still_gives_what_was_found(project, server):
    released = threading.Event()

    def stalls_after_a_round(request):
        if request.number >= 15:
            released.wait(60)
        return chat("good")

    suite(project, server, concurrency=1)
    server.script = stalls_after_a_round
    process = project.spawn("mutate", "--prompt", "--json", "-")
    wait_until(lambda: len(server.requests) > 15)
    process.send_signal(signal.SIGINT)
    finished = finish(process)
    released.set()
    assert (finished.code, [rule["trials"] for rule in finished.report["rules"]]) == (5, [5, 5])
