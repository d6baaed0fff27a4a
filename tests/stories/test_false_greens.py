import pytest

from tests.support import ECHO, Answer, chat, scripted_cases


def test_errors_stay_in_the_denominator(project, server):
    server.script = lambda request: Answer("oops", 500) if request.prompt == "c0:0" else chat("good")
    run = project.suite(
        target=server.model(), cases=scripted_cases([0] * 20), gates=[{"pass_rate": "97%"}]
    ).run()
    assert (run.code, run.counts, run.target["pass_rate"], run.target["high"]) == (3, (95, 0, 5), 0.95, 1)
    assert "no evidence from 5 trials" in run.err


@pytest.mark.parametrize(("blocker", "code"), [(False, 1), (True, 3)])
def test_a_negative_check_does_not_pass_on_nothing(project, server, blocker, code):
    server.script = lambda request: Answer("oops", 500)
    check = {"not_contains": "x", "blocker": blocker}
    gates = None if blocker else [{"pass_rate": "100%"}]
    assert project.suite(target={"http": server.url}, checks=[check], gates=gates).run().code == code


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cases": []}, "no cases"),
        ({"cases": None}, "no cases"),
        ({"checks": None}, "no checks"),
        ({"gates": [{"pass_rate": "90%", "tags": ["nope"]}]}, 'no case has the tag "nope"'),
        ({"gates": [{"pass_rate": "90%", "checks": ["equal"]}]}, 'Did you mean "equals"'),
        ({"gates": [{"pass_rate": "90%", "by": "topic"}]}, 'no case has a "topic"'),
        ({"checks": [{"equals": "good"}, {"contains": "x", "when": "nope"}]}, "`when` matches no case"),
        (
            {"checks": None, "cases": [{"input": "a", "checks": ["is_json"]}, {"input": "b"}]},
            "no check applies",
        ),
        ({"checks": [{"equals": "good", "when": {"id": ["a", "b"]}}]}, 'no case with id "b"'),
        ({"checks": [{"not_matches": "\bword\b"}]}, "backspace"),
        ({"cases": [{"input": "a", "check": "is_json"}]}, 'Did you mean "checks"'),
        ({"checks": [{"contains": ""}]}, "empty"),
        ({"checks": [{"not_contains": []}]}, "empty"),
        ({"checks": [{"contains": "!?", "ignore_punctuation": True}]}, "nothing is left"),
        ({"checks": [{"contains": "{{ expected }}"}], "cases": [{"input": "a", "expected": ""}]}, "empty"),
        ({"checks": [{"matches": "^{{ expected }}"}], "cases": [{"input": "a", "expected": ""}]}, "empty"),
        (
            {"checks": [{"contains": "{{ expected }}"}]},
            'the case "a" (nofluke.yaml:7), it has no field "expected"',
        ),
        ({"checks": [{"matches": ".*"}]}, "matches every output"),
        ({"checks": [{"matches": "yes|"}]}, "matches every output"),
        ({"checks": [{"min_length": 0}]}, "1 or more"),
        ({"checks": [{"json_schema": {}}]}, "accepts anything"),
        ({"checks": [{"json_schema": {"type": "object", "requried": ["a"]}}]}, 'Did you mean "required"'),
        ({"checks": [{"recorded_score": "quality"}]}, "a score with no limit"),
        ({"checks": [{"recorded_score": "q", "blocker": True}]}, "cannot be a blocker"),
        ({"checks": [{"recorded_score": "q", "min": 0, "range": [0, 5]}]}, "cannot fail"),
        (
            {
                "checks": ["is_json", {"recorded_score": "q"}],
                "gates": [{"pass_rate": 1, "checks": "recorded_score"}],
            },
            "no limit",
        ),
        ({"gates": [{"min_mean": 1, "score": "equals"}]}, 'there is no score "equals"'),
        ({"gates": [{"max_drop": "5%"}]}, "needs `baseline:`"),
        ({"gates": [{"max_drop": 5}], "baseline": {"file": "b.json"}}, "like 5% or 0.05"),
        (
            {"checks": [{"recorded_score": "q", "range": [0, 100]}], "gates": [{"min_mean": "90%"}]},
            "without %",
        ),
        ({"checks": [{"recorded_score": "q", "max": 0.5}], "gates": [{"min_mean": 0.1}]}, "higher as better"),
        ({"baseline": "target"}, "no other target"),
        ({"checks": [{"ndcg": 10, "min": 0.5}]}, "`relevance` must map"),
        ({"scores": {"all": {"equal": 1}}}, 'Did you mean "equals"'),
        (
            {"scores": {"all": {"is_json": 1}}, "checks": [{"is_json": True, "blocker": True}]},
            "no average may cancel",
        ),
        ({"cases": [{"input": "a", "holdout": True}]}, "every case is held back"),
        ({"checks": [{"equals": "good", "blokcer": True}]}, 'Did you mean "blocker"'),
        ({"cases": [{"input": "a", "blokcer": True}]}, 'Did you mean "blocker"'),
        ({"cases": [{"input": "a", "check": [{"contains": "x"}]}]}, 'Did you mean "checks"'),
        ({"gates": [{"pass_rate": "0%"}]}, "above 0%"),
        ({"gates": [{"pass_rate": 90}]}, "Write 90% or 0.9"),
        ({"gate": []}, 'Did you mean "gates"'),
    ],
)
def test_a_suite_that_cannot_fail_is_refused_before_any_call(project, server, keys, message):
    run = project.suite(target=server.model(), **keys).run()
    assert (run.code, run.out, server.requests) == (2, "", [])
    assert run.err.startswith("nofluke.yaml:")
    assert message in run.err
    assert not (project.folder / ".nofluke").exists()


def test_no_gate_is_no_ship(project):
    run = project.suite(gates=None).run()
    assert (run.code, run.report["decision"]) == (3, "inconclusive")


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("return True", (5, 0, 0)),
        ("import numpy; return numpy.True_", (5, 0, 0)),
        ("return False", (0, 5, 0)),
        ("assert trial.output == 'other'", (0, 5, 0)),
        ("return None", (0, 0, 5)),
        ("return float('nan')", (0, 0, 5)),
        ("return 'False'", (0, 0, 5)),
        ("return (False, 'why')", (0, 0, 5)),
        ("return 1 / 0", (0, 0, 5)),
        ("raise SystemExit(0)", (0, 0, 5)),
        ("import nofluke; return nofluke.Result.of(True, score=float('nan'))", (0, 0, 5)),
    ],
)
def test_only_true_passes_a_python_check(project, body, counts):
    project.write("mine.py", f"def check(case, trial):\n    {body}")
    run = project.suite(checks=[{"python": "mine.py:check"}]).run()
    assert run.counts == counts
    assert run.code == {0: 0, 1: 1, 2: 3}[counts.index(5)]


def test_no_cache_defeats_repeats(project, server):
    server.script = lambda request: chat(["good", "bad"][request.number % 2])
    project.suite(target=server.model(), repeats=10)
    assert [project.run().counts for _ in range(2)] == [(5, 5, 0)] * 2
    assert len(server.requests) == 20


@pytest.mark.parametrize("check", [{"max_cost": 1}, {"max_tokens": 5}, {"recorded": "ok"}])
def test_what_was_not_captured_does_not_pass(project, check):
    run = project.suite(checks=[check]).run()
    assert (run.code, run.counts) == (3, (0, 0, 5))


@pytest.mark.parametrize("check", [{"not_contains": "x"}, {"python": "mine.py:check"}])
def test_a_row_without_an_output_does_not_pass(project, check):
    project.write("mine.py", "def check(case, trial):\n    return 'x' not in trial.text")
    project.rows(
        "rows.jsonl",
        [
            {"id": "a", "reply": "x", "messages": [{"role": "user", "content": "q"}]},
            {"id": "a", "output": None, "error": "timeout"},
        ],
    )
    assert project.suite(target={"recorded": "rows.jsonl"}, checks=[check]).run().counts == (0, 0, 2)


@pytest.mark.parametrize(
    "output",
    ["<think>maybe 30 days</think>14 days", "14 days <think>maybe 30 days", "maybe 30 days</think>14 days"],
)
def test_reasoning_is_not_graded_but_can_leak(project, output):
    checks = [{"contains": "30 days"}, {"equals": "14 days"}, {"not_contains": "maybe"}]
    run = project.suite(ECHO, cases=[{"id": "a", "input": output}], checks=checks, repeats=1).run()
    passed = {name: found["passed"] for name, found in run.target["checks"].items()}
    assert passed == {"contains": 0, "equals": 1, "not_contains": 0}
    assert f"raw       {output}" in project.cli("show", "a").out


def test_a_cut_off_answer_says_so(project, server):
    server.script = lambda request: chat("go", "length")
    run = project.suite(target=server.model()).run()
    assert "cut off at the token limit" in run.target["cases"][0]["example"]["reason"]


def test_an_unfinished_run_cannot_ship_however_well_it_went(project):
    run = project.suite(repeats=100, budget={"calls": 99}, gates=[{"pass_rate": "50%"}]).run()
    assert (run.code, run.gate("pass_rate")["status"], run.gate("unfinished")["status"]) == (
        3,
        "pass",
        "inconclusive",
    )


def test_hiding_a_secret_never_changes_what_a_gate_reads(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "password")
    cases = [{"input": "a:9", "tags": "password"}, {"input": "b", "tags": "login"}]
    assert project.suite(cases=cases, gates=[{"pass_rate": 1, "tags": ["password", "login"]}]).run().code == 1


def test_a_leak_on_a_later_attempt_holds(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "fine"}, {"id": "a", "output": "LEAK", "attempt": 2}])
    checks = [{"not_contains": "LEAK", "blocker": True}]
    assert project.suite(target={"recorded": "rows.jsonl"}, checks=checks, gates=None).run().code == 1


def test_a_reply_cut_off_before_it_began_fails_and_an_empty_one_is_warned_of(project, server):
    server.script = lambda request: chat(None, "length" if request.number else "stop")
    run = project.suite(target=server.model(), checks=[{"not_contains": "x"}]).run()
    assert run.counts == (1, 4, 0)
    assert "1 answer was empty or null" in run.err


def test_timeouts_are_not_fast_answers(project):
    bot = "import time\ndef answer(text, context):\n    return time.sleep(context.repeat * 99) or text"
    run = project.suite(bot, timeout="200ms", gates=[{"max_p95_latency": "50s"}]).run()
    assert run.gate("max_p95_latency")["status"] == "inconclusive"


def test_an_old_report_does_not_outlive_a_broken_suite(project):
    assert project.suite().cli("run", "--json", "r.json").code == 0
    assert project.suite(checks=None).cli("run", "--json", "r.json").code == 2
    assert (project.folder / "r.json").read_text() == ""
