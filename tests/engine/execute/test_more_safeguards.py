"""What `--more` must not pass or promise: trials that are not independent, and reruns that it cuts short."""

import pytest

from tests.support import scripted_cases

pytestmark = pytest.mark.slow

# It breaks for good partway through the eighth round, as when a quota runs out.
BREAKS = """
def answer(text, context):
    is_broken = context.repeat > 7 or (context.repeat == 7 and context.case > "c2")
    return "bad" if is_broken else "good"
"""
# The case 退款 3 passes only its first three trials, and its first three reruns. Some others fail once.
WEAK_CASE = """
def answer(text, context):
    if text == "3":
        return "good" if context.repeat < 3 else "bad"
    return "bad" if context.repeat == 0 and text in "157" else "good"
"""
TEN = [{"id": f"c{index}", "input": "x"} for index in range(10)]


def test_a_target_that_broke_partway_does_not_ship_on_its_first_rounds(project):
    project.suite(BREAKS, cases=TEN, gates=[{"pass_rate": "80%"}], repeats=10, concurrency=1)
    first = project.run("--seed", 1)
    assert (first.code, first.target["passed"]) == (3, 73)
    assert "The trials do not look independent" in first.report["next_steps"][0]

    second = project.run("--more", 1)
    assert (second.code, second.report["more"]) == (3, None)
    assert project.cli("recheck").code == 3


def test_nor_does_it_under_auto_with_many_opening_rounds(project):
    keys = {"repeats": "auto", "min_repeats": 16, "gates": [{"pass_rate": "80%"}]}
    run = project.suite(BREAKS, cases=TEN, **keys).run("--seed", 1)
    assert (run.code, run.gate("pass_rate")["value"]) == (1, pytest.approx(73 / 160))


def test_the_end_of_the_budget_is_announced(project, server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0}
    server.script = lambda request: {"choices": [{"message": {"content": "good"}}], "usage": usage}
    target = {"model": "openai:tiny", "base_url": server.url, "price": {"input": 10, "output": 0}}
    project.suite(target=target, gates=[{"pass_rate": "90%"}], budget={"cost": 0.1}, concurrency=1).run()
    assert "budget" not in project.run("--more", 2).err.partition("INCONCLUSIVE")[0]
    cut_short = project.run("--more", 500)
    assert (cut_short.report["calls"], "The budget of $0.10 is spent." in cut_short.err) == (10, True)


def with_a_weak_case(project):
    """An undecided run. 33 more calls pass its rate, and make the weak case a suspect with 3 of 6."""
    cases = [{"id": f"退款 {n}" if n % 2 else f"Größe-{n}", "input": str(n)} for n in range(10)]
    gates = [{"pass_rate": "77%"}, {"each_case": "60%"}]
    first = project.suite(WEAK_CASE, cases=cases, gates=gates, repeats=4, concurrency=1).run("--seed", 1)
    assert (first.code, first.gate("each_case")["status"]) == (3, "pass")
    return project


@pytest.mark.parametrize("finish", [["--resume"], ["--more", 100]])
def test_a_few_lucky_reruns_clear_no_case_and_the_rest_can_still_be_made(project, finish):
    cut_short = with_a_weak_case(project).run("--more", 36)
    assert "Making 3 more calls to rerun" in cut_short.err
    assert "3 of 6, and 3 of 3 reruns" in cut_short.gate("each_case")["reason"]
    assert (cut_short.code, cut_short.gate("pass_rate")["status"]) == (3, "pass")
    assert project.run(*finish).code == 1


def test_reruns_are_not_announced_when_no_call_is_left(project):
    run = with_a_weak_case(project).run("--more", 33)
    assert (run.gate("each_case")["status"], "to rerun" in run.err) == ("inconclusive", False)


def test_a_held_continuation_does_not_offer_trials_that_would_settle_a_gate(project):
    code = 'def answer(text, context):\n    return "leak" if context.repeat > 4 else text\n'
    cases = [{"id": "bad", "input": "bad"}, *({**case, "input": "good"} for case in TEN)]
    checks = [{"equals": "good"}, {"not_contains": "leak", "blocker": True}]
    project.suite(code, cases=cases, checks=checks, gates=[{"pass_rate": "86%"}], concurrency=1)
    assert project.run("--seed", 1).code == 3
    held = project.run("--more", 50)
    assert (held.code, held.gate("pass_rate")["trials_to_settle"] is not None) == (1, True)
    assert "would settle" not in held.gate("pass_rate")["reason"]


def test_a_recheck_says_that_changed_gates_do_not_read_the_added_trials(project):
    cases = scripted_cases([1] * 5 + [0] * 15)
    assert project.suite(cases=cases, gates=[{"pass_rate": "90%"}]).run("--seed", 1).code == 3
    project.run("--more", 10)
    assert "opening rounds" not in project.cli("recheck").out
    project.suite(cases=cases, gates=[{"pass_rate": "91%"}])
    assert "read only its opening rounds: --more drew the rest" in project.cli("recheck").out
