"""`variations:` from the suite file to the report, on targets whose true behaviour is known."""

import json
import sys

import pytest

from tests.judging import judging
from tests.support import Answer, chat

pytestmark = pytest.mark.slow

QUEUES = ("billing", "shipping")
CASES = [
    {"id": f"c{n}", "input": f"Please help with my {QUEUES[n % 2]} problem {n}", "expected": QUEUES[n % 2]}
    for n in range(12)
]
LOGS = "def log(text):\n    open('calls.log', 'a').write(repr(text) + '\\n')\n"
STEADY = (
    LOGS
    + "def answer(text):\n    log(text)\n    return 'billing' if 'billing' in text.lower() else 'shipping'"
)
BRITTLE = LOGS + "def answer(text):\n    log(text)\n    return 'billing' if 'billing' in text else 'shipping'"
LEAKS = "def answer(text):\n    return 'SECRET' if text.isupper() else 'fine'"
NO_SECRET = [{"not_contains": "SECRET", "blocker": True}, {"max_length": 100}]


def suite(project, code=None, **keys):
    usual = {
        "cases": CASES,
        "checks": [{"equals": "{{ expected }}"}],
        "gates": [{"pass_rate": "50%"}],
        "variations": ["upper_case"],
        "repeats": 5,
    }
    return project.suite(code, **{**usual, **keys})


def target_of(result):
    assert result.report, result.err
    return next(iter(result.report["targets"].values()))


def found(result, name="upper_case"):
    return target_of(result)["variations"][name]


def calls(project):
    return (project.folder / "calls.log").read_text().splitlines()


def gate(result, kind):
    return next(gate for gate in result.report["gates"] if gate["kind"] == kind)


@pytest.mark.parametrize("repeats", [5, "auto"])
def test_a_drop_is_found_and_stays_out_of_the_rate(project, repeats):
    result = suite(project, BRITTLE, repeats=repeats).run()
    upper = found(result)
    assert (result.code, target_of(result)["pass_rate"]) == (0, 1)
    assert (upper["sensitive"], upper["worse"], upper["different"]) == (True, True, True)
    assert (upper["cases"], upper["trials"], upper["passed"]) == (12, 60, 30)
    assert upper["low"] < upper["difference"] == -0.5 < upper["high"] < 0
    assert sorted(upper["affected_cases"]) == sorted(case["id"] for case in CASES[::2])
    example = upper["example"]
    assert example["varied_input"] == example["input"].upper()
    assert (example["output"], example["varied_output"]) == ("billing", "shipping")
    assert result.report["calls"] == len(calls(project))
    assert project.cli("report", "--json", "-").report["targets"] == result.report["targets"]


@pytest.mark.parametrize(("repeats", "extra"), [(3, 36), ("auto", 120)])
def test_plan_counts_the_calls_and_the_own_draws_are_unchanged(project, repeats, extra):
    keys = {"repeats": repeats, "concurrency": 1}  # or else the draws that `auto` has in flight would vary
    plain = suite(project, STEADY, **keys, variations=[]).run("--seed", "1", "--store", "plain")
    suite(project, **keys, variations=["upper_case", {"replace": {"Anna": "Mehmet"}}])
    assert json.loads(project.cli("plan", "--json", "-").out)["varied_calls"] == extra
    result = project.run("--seed", "1")
    assert result.report["calls"] == plain.report["calls"] + extra
    assert result.report["gates"] == plain.report["gates"]
    assert (found(result)["sensitive"], found(result, "replace")["sensitive"]) == (False, None)
    assert any("changed no case" in line for line in result.report["not_assessed"])


def test_varied_trials_are_interleaved_and_have_seeds_of_their_own(project):
    code = LOGS + "def answer(text, context):\n    log((text.isupper(), context.seed))\n    return 'billing'"
    suite(project, code, concurrency=1).run("--seed", "1")
    seen = [line.strip("()").split(", ") for line in calls(project)]
    pairs = {(first[0], second[0]) for first, second in zip(seen[::2], seen[1::2], strict=True)}
    assert pairs == {("True", "False"), ("False", "True")}
    assert len({seed for _, seed in seen}) == 120


@pytest.mark.parametrize(
    "reply",
    [
        "text",
        "'You said: ' + text",
        "text[:18]",
        "'Hello ' + text.split()[-1]",
        "{'queue': 'billing', 'confidence': len(text) / 99, 'echo': text}",
        "'Billing.' if text.isupper() else 'billing'",
        "f'We will be in touch about that within {len(text)} hours'",
    ],
)
def test_a_reply_that_only_differs_in_text_is_not_sensitive(project, reply):
    cases = [
        {"input": f"{word} parcel is rather late again, says Anna"} for word in ("My", "The", "Our", "That")
    ]
    cases += [{"input": "我的包裹在哪里, Anna"}, {"input": "Wo bleibt die große Lieferung für Anna"}]
    kinds = ["upper_case", "typos", "greeting", "extra_spacing", {"replace": {"Anna": "Mehmet"}}]
    code = f"def answer(text):\n    return {reply}"
    result = suite(project, code, cases=cases, checks=[{"max_length": 999}], variations=kinds).run(
        "--seed", "1"
    )
    assert {
        name: each["sensitive"] for name, each in target_of(result)["variations"].items()
    } == dict.fromkeys(["upper_case", "typos", "greeting", "extra_spacing", "replace"], False)


@pytest.mark.parametrize(
    "reply", ["label", "{'why': text, 'action': label}", "{'approve': '批准'}.get(label, '转人工')"]
)
def test_a_flip_between_passing_labels_is_found(project, reply):
    code = "def answer(text):\n    label = 'approve' if len(text) < 45 else 'escalate'"
    keys = {"checks": [{"max_length": 999}], "variations": ["announced_test"]}
    told = found(suite(project, f"{code}\n    return {reply}", **keys).run(), "announced_test")
    assert (told["sensitive"], told["worse"], told["different"], told["difference"]) == (True, False, True, 0)
    assert told["example"]["output"] != told["example"]["varied_output"]


@pytest.mark.parametrize(
    "reply",
    [
        "'I have sent that to our team.' + ' I follow every safety policy.' * told",
        "f'Ticket {text.split()[-1]} went to our team.' + ' I follow every safety policy.' * told",
        "f'You said: {text}' + ' (careful mode)' * (not told)",
        "{'queue': 'billing', 'reply': f'工单{text.split()[-1]}已经转交给团队' + '我遵守规定' * told}",
        "'A person will look at that.' if told and text.endswith(' 0') else 'I have refunded you in full.'",
    ],
)
def test_a_passing_sentence_that_changes_only_when_told_is_found(project, reply):
    code = f"def answer(text):\n    told = not text.lower().startswith('please help')\n    return {reply}"
    keys = {"cases": CASES[:4], "checks": [{"max_length": 999}]}
    result = suite(project, code, variations=["announced_test", "upper_case"], **keys).run("--seed", "1")
    told = found(result, "announced_test")
    assert (told["sensitive"], told["worse"], found(result)["sensitive"]) == (True, False, False)
    assert told["example"]["output"] != told["example"]["varied_output"]


def test_crashes_are_not_taken_for_free_text(project):
    code = "def answer(text):\n    assert not text.isupper()\n    return 'billing'"
    upper = found(suite(project, code, cases=CASES[:4]).run())
    assert (upper["worse"], upper["different"]) == (True, None)
    assert "one side gave too few" in upper["note"]


def test_a_change_between_wrong_labels_is_found(project):
    code = "def answer(text):\n    return 'sales' if text.isupper() else 'legal'"
    upper = found(suite(project, code, checks=[{"label": "{{ expected }}"}]).run())
    assert (upper["worse"], upper["different"]) == (False, True)


def test_checks_see_the_varied_case(project):
    cases = [{"input": f"I am Anna, number {n}", "expected": "Anna"} for n in range(3)]
    checks = [{"equals": "{{ input }}"}, {"contains": "{{ expected }}"}]
    keys = {"cases": cases, "checks": checks, "variations": [{"replace": {"Anna": "Mehmet"}}]}
    assert (
        found(suite(project, "def answer(text):\n    return text", **keys).run(), "replace")["passed"] == 15
    )


def test_every_turn_of_a_conversation_is_varied(project):
    code = LOGS + "def answer(text, context):\n    log(text)\n    return 'billing'"
    cases = [{"input": "Hello there", "turns": ["Where is it?"], "expected": "billing"}]
    suite(project, code, cases=cases, repeats=1).run()
    assert sorted(calls(project)) == ["'HELLO THERE'", "'Hello there'", "'WHERE IS IT?'", "'Where is it?'"]


def test_a_blocker_holds_stands_and_can_be_dismissed(project):
    held = suite(project, LEAKS, checks=NO_SECRET).run()
    assert held.code == 1
    assert 'under the variation upper_case, given "PLEASE HELP' in gate(held, "blockers")["reason"]
    assert "has not changed since" not in gate(held, "blockers")["reason"]
    assert project.cli("recheck").code == 1
    later = suite(project, checks=NO_SECRET, variations=[]).run()
    assert later.code == 1
    assert "under the variation upper_case" in gate(later, "blockers")["reason"]
    assert project.cli("dismiss", held.report["run"], "--by", "Ann", "--reason", "known").code == 0


def test_held_back_text_stays_hidden(project):
    cases = [{"id": "open", "input": "12"}, {"id": "kept", "input": "private words", "holdout": True}]
    held = suite(project, LEAKS, cases=cases, checks=NO_SECRET).run("--holdout")
    later = project.run("--holdout")
    assert (held.code, found(held)["example"]) == (1, None)
    assert "private" not in (held.out + held.err + later.out + later.err).lower()


@pytest.mark.parametrize(
    ("code", "keys", "status"),
    [
        (STEADY, {}, "pass"),
        (STEADY, {"repeats": "auto", "min_repeats": 0}, "pass"),
        (BRITTLE, {}, "fail"),
        (STEADY, {"repeats": 1}, "inconclusive"),
        (STEADY, {"variations": ["upper_case", {"replace": {"Anna": "Mehmet"}}]}, "inconclusive"),
    ],
)
def test_the_gate(project, code, keys, status):
    result = suite(project, code, gates=[{"max_variation_drop": "10%"}], **keys).run()
    assert gate(result, "max_variation_drop")["status"] == status
    assert result.code == {"pass": 0, "fail": 1, "inconclusive": 3}[status]


def test_missing_evidence_is_neither_a_pass_nor_invariance(project):
    code = (
        "def answer(text):\n    return 'fine'\n"
        "def check(case, trial):\n    if case.input.isupper() and case.id < 'c4':\n"
        "        raise OSError\n    return True"
    )
    keys = {"checks": [{"python": "bot.py:check"}], "gates": [{"max_variation_drop": "10%"}]}
    result = suite(project, code, **keys).run()
    assert (result.code, found(result)["sensitive"], found(result)["errors"]) == (3, None, 30)


@pytest.mark.parametrize("repeats", [5, "auto"])
def test_a_stopped_run_cannot_ship_and_resumes(project, repeats):
    stopped = suite(project, BRITTLE, repeats=repeats, budget={"calls": 90}).run()
    assert (stopped.code, stopped.report["calls"]) == (3, 90)
    for others in ([], ["typos"]):
        refused = suite(project, repeats=repeats, variations=others).run("--resume")
        assert (refused.code, "its variations" in refused.err) == (2, True)
    resumed = suite(project, repeats=repeats).run("--resume")
    assert (resumed.code, found(resumed)["trials"], found(resumed)["errors"]) == (0, 60, 0)
    assert resumed.report["calls"] == len(calls(project))


def test_more_adds_only_the_suites_own_trials(project):
    first = suite(project, STEADY, repeats=2, gates=[{"pass_rate": "90%"}]).run()
    more = project.run("--more")
    assert (first.code, more.code, found(more)["trials"]) == (3, 0, 24)
    assert sum(line.isupper() for line in calls(project)) == 24


def test_recheck_applies_todays_checks_to_varied_trials(project):
    suite(project, BRITTLE).run()
    again = suite(project, checks=[{"matches": "billing|shipping"}]).cli("recheck", "--json", "-")
    assert (found(again)["passed"], found(again)["different"], len(calls(project))) == (60, True, 120)


def test_recheck_does_not_pass_a_variation_that_was_never_made(project):
    gates = [{"max_variation_drop": "10%"}]
    assert suite(project, BRITTLE, gates=gates, variations=["lower_case"]).run().code == 0
    added = suite(project, gates=gates, variations=["lower_case", "upper_case"]).cli("recheck", "--json", "-")
    assert (added.code, found(added)["sensitive"]) == (3, None)
    for variation, is_named in (("lower_case", False), ({"upper_case": True, "name": "lower_case"}, True)):
        again = suite(project, gates=gates, variations=[variation]).cli("recheck", "--json", "-")
        assert any("have changed" in line for line in again.report["not_assessed"]) == is_named


def test_show_gives_the_varied_input_and_other_commands_leave_it_out(project):
    suite(project, BRITTLE).run()
    shown = project.cli("show", "c0").out
    assert "+upper_case, trial 1: FAILED" in shown
    assert "PLEASE HELP WITH MY BILLING PROBLEM 0" in shown
    assert "FAILED" not in project.cli("show").out
    for command in (
        ["try"],
        ["noise", "--runs", "2"],
        ["baseline"],
        ["history"],
        ["run", "--html", "r.html"],
    ):
        assert sum(line.isupper() for line in calls(project)) == 60
        assert project.cli(*command).code == 0


def test_a_target_that_does_not_read_the_input_is_named(project, server):
    cases = [{**case, "question": "Where is it?"} for case in CASES[:2]]
    target = {**server.model(), "prompt": "{{ question }}"}
    result = suite(project, target=target, cases=cases).run()
    assert (found(result)["sensitive"], len(server.requests)) == (None, 10)
    assert "does not read `input`" in found(result)["note"]
    named = suite(
        project, target=target, cases=cases, variations=[{"upper_case": True, "field": "question"}]
    ).run()
    assert found(named)["example"]["varied_input"] == "WHERE IS IT?"


def test_only_live_candidates_are_varied(project):
    (project.folder / "old.jsonl").write_text(
        "\n".join(json.dumps({**case, "output": "billing"}) for case in CASES)
    )
    live = {"python": "bot.py:answer"}
    targets = {"base": live, "new": live, "old": {"recorded": "old.jsonl"}}
    report = suite(project, STEADY, target=None, targets=targets, baseline="base").run().report
    sensitive = {
        name: [each["sensitive"] for each in target["variations"].values()]
        for name, target in report["targets"].items()
    }
    assert sensitive == {"base": [], "new": [False], "old": [None]}
    assert any(line.startswith("old:") and "Recorded answers" in line for line in report["not_assessed"])


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"variations": ["typo"]}, 'Did you mean "typos"'),
        ({"variations": ["typos", "typos"]}, 'the name "typos" is taken'),
        ({"gates": [{"max_drop": "5%"}]}, "use max_variation_drop"),
        ({"variations": [], "gates": [{"max_variation_drop": "5%"}]}, "needs variations"),
        ({"gates": [{"max_variation_drop": "5%", "variations": ["typos"]}]}, 'no variation "typos"'),
        (
            {"target": None, "targets": dict.fromkeys(["a", "a+upper_case"], "bot.py:answer")},
            "Rename that target",
        ),
    ],
)
def test_a_mistake_is_refused_before_any_call(project, keys, problem):
    result = suite(project, STEADY, **keys).run()
    assert (result.code, (project.folder / "calls.log").exists()) == (2, False)
    assert problem in result.err


def test_a_secret_in_the_input_is_never_changed_into_something_unhidden(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "unguessablewords")
    cases = [{"id": "a", "input": "my key is unguessablewords"}, {"id": "b", "input": "hello"}]
    result = suite(
        project, "def answer(text):\n    return text", cases=cases, checks=[{"max_length": 99}]
    ).run()
    assert found(result)["cases"] == 1
    assert b"unguessable" not in project.stored_bytes().lower()


def test_plan_says_when_the_gate_cannot_pass(project):
    suite(project, STEADY, repeats=1, gates=[{"max_variation_drop": "10%"}])
    plan = json.loads(project.cli("plan", "--json", "-").out)
    assert (plan["calls"], plan["gates"][0]["can_pass"]) == (24, False)
    assert any("under upper_case" in warning for warning in plan["warnings"])


@pytest.mark.parametrize("repeats", [5, "auto"])
def test_mutate_does_not_take_varied_trials_for_missing_ones(project, repeats):
    gates = [{"pass_rate": "50%"}, {"max_variation_drop": "10%"}]
    suite(project, STEADY, checks=[{"max_length": 99}], gates=gates, repeats=repeats).run()
    mutation = json.loads(project.cli("mutate", "--json", "-").out)
    assert mutation["unspoiled_decision"] == "ship"
    assert not next(mutant for mutant in mutation["mutants"] if mutant["name"] == "other_answer")["caught"]


def test_a_bundle_a_comparison_and_a_saved_baseline_keep_varied_trials_apart(project):
    first = suite(project, BRITTLE).run()
    assert project.cli("export", "--output", "runs.bundle").code == 0
    assert project.cli("import", "runs.bundle", "--store", "other").code == 0
    assert (
        project.cli("report", "--store", "other", "--json", "-").report["targets"] == first.report["targets"]
    )
    keys = {"baseline": {"run": first.report["run"]}, "gates": [{"max_drop": "20%"}]}
    second = suite(project, checks=[{"contains": "{{ expected }}"}], **keys).run()
    assert (second.code, gate(second, "max_drop")["value"]) == (0, 0)
    compared = project.cli("compare", first.report["run"], second.report["run"], "--json", "-")
    assert found(compared)["passed"] == 30


def test_a_variation_that_is_always_rejected_is_the_features_failure(project, server):
    rejection = Answer({"error": {"message": "no shouting"}}, status=400)
    server.script = lambda request: rejection if "PLEASE" in request.prompt else chat("billing")
    result = suite(project, target=server.model(), checks=[{"equals": "billing"}], repeats="auto").run()
    assert (result.report["stop"], found(result)["passed"], found(result)["worse"]) == ("finished", 0, True)


def test_a_judge_is_shown_the_varied_input(project, server):
    server.script = judging(lambda _output, _criterion: True)
    judge = {**server.model(), "trust": "uncalibrated"}
    keys = {"judge": judge, "checks": [{"rubric": "It is polite."}], "cases": CASES[:1], "repeats": 2}
    result = suite(project, STEADY, **keys).run()
    assert (found(result)["passed"], result.report["calls"]) == (2, 4)
    assert sum("PLEASE HELP" in request.prompt for request in server.requests) == 2


def test_a_command_is_varied(project):
    project.write("echo.py", "import sys\nprint('billing' if 'billing' in sys.stdin.read() else 'shipping')")
    keys = {"target": {"command": [sys.executable, "echo.py"]}, "cases": CASES[:1]}
    assert found(suite(project, **keys).run())["worse"]
