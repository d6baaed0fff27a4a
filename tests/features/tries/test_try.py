"""`nofluke try`: what it runs, what it shows, and what it leaves behind."""

import json

import pytest

from tests.judging import comparing, is_good, judging
from tests.support import ECHO

COUNTING = """
def answer(text):
    with open("calls", "a", encoding="utf-8") as log:
        print(text, file=log)
    return text
"""
CASES = [
    {"id": "refund-1", "input": "good one", "tags": ["money"]},
    {"id": "refund-2", "input": "bad one", "tags": ["money", "hard"]},
    {"id": "greeting", "input": "good day", "tags": ["chat"]},
    {"id": "refund-secret", "input": "bad and held back", "tags": ["money"], "holdout": True},
]
NO_LEAK = {"not_contains": "leak", "name": "no-leak", "blocker": True}


@pytest.fixture
def shop(project):
    return project.suite(COUNTING, cases=CASES, checks=[{"contains": "good"}, NO_LEAK], repeats=3)


def tried(project, *arguments):
    finished = project.cli("try", "--json", "-", *arguments)
    assert finished.code == 0, finished.err
    return finished.report["trials"]


def cases_tried(project, *arguments):
    return sorted(trial["case"] for trial in tried(project, *arguments))


def test_it_runs_each_case_once_and_decides_nothing(shop):
    finished = shop.cli("try", "--json", "-")
    by_case = {trial["case"]: trial for trial in finished.report["trials"]}
    assert {case: trial["passed"] for case, trial in by_case.items()} == {
        "refund-1": True,
        "refund-2": False,
        "greeting": True,
    }
    failed = by_case["refund-2"]
    assert (failed["target"], failed["output"]) == ("target", "bad one")
    assert {name: check["passed"] for name, check in failed["checks"].items()} == {
        "contains": False,
        "no-leak": True,
    }
    assert finished.code == 0
    assert "decision" not in finished.report
    assert 'FAIL      contains: does not contain "good"' in finished.err
    assert "2 of 3 trials passed. Spent: 3 calls." in finished.err
    assert "held back" not in (shop.folder / "calls").read_text()


@pytest.mark.parametrize(
    ("arguments", "cases"),
    [
        (["--case", "greeting", "--case", "refund-2"], ["greeting", "refund-2"]),
        (["--case", "refund-*"], ["refund-1", "refund-2"]),
        (["--case", "greet"], ["greeting"]),
        (["--tag", "hard", "--tag", "chat"], ["greeting", "refund-2"]),
        (["--tag", "money", "--case", "*1"], ["refund-1"]),
        (["--limit", "2"], ["refund-1", "refund-2"]),
        (["--case", "greeting", "--repeats", "2"], ["greeting", "greeting"]),
        (["--input", "good day"], ["greeting"]),
    ],
)
def test_choosing_cases(shop, arguments, cases):
    assert cases_tried(shop, *arguments) == cases


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--case", "refund-secret"], "is held back"),
        (["--input", "bad and held back"], "is held back"),
        (["--case", "greting"], 'Did you mean "greeting"?'),
        (["--tag", "mony"], 'Did you mean "money"?'),
        (["--tag", "chat", "--case", "refund-1"], "no case fits both"),
        (["--limit", "0"], "--limit takes 1 or more"),
        (["--repeats", "auto"], "Give a number"),
        (["--failed"], "needs an earlier run or try"),
        (["--input", "x" * 100_001], "up to 100,000 characters"),
    ],
)
def test_a_wrong_choice_is_refused_before_any_call(shop, arguments, message):
    finished = shop.cli("try", *arguments)
    assert (finished.code, message in finished.err) == (2, True), finished.err
    assert not (shop.folder / "calls").exists()
    assert not (shop.folder / ".nofluke").exists()


def test_failed_follows_the_last_run_or_try(shop):
    shop.run("--holdout")
    assert cases_tried(shop, "--failed") == ["refund-2"]
    assert cases_tried(shop, "--failed") == ["refund-2"]
    tried(shop, "--case", "greeting")
    assert cases_tried(shop, "--failed") == []


def test_a_typed_input_gets_the_checks_that_need_no_other_field(project):
    cases = [{"input": "a", "expected": "a"}]
    project.suite(ECHO, cases=cases, checks=[{"equals": "{{ expected }}"}, {"max_length": 3}])
    finished = project.cli("try", "--input", "Grüße 你好", "--json", "-")
    (trial,) = finished.report["trials"]
    assert (trial["output"], trial["passed"], list(trial["checks"])) == ("Grüße 你好", False, ["max_length"])
    assert "Left out for --input, since they need a case's other fields: equals." in finished.err


def test_an_answer_that_no_check_applies_to_is_no_pass(project):
    project.suite(ECHO, cases=[{"input": "a", "expected": "a"}], checks=[{"equals": "{{ expected }}"}])
    assert [trial["passed"] for trial in tried(project, "--input", "b")] == [None]


def test_a_typed_input_is_data_where_the_suites_inputs_are(project):
    project.suite(ECHO, cases=[{"input": {"n": 1}}], checks=["is_json"])
    assert tried(project, "--input", '{"n": 2}')[0]["output"] == {"n": 2}


def test_it_shows_how_an_answer_differs_from_the_last(project):
    def answering(text):
        return project.suite(f"def answer(_):\n    return {text!r}", checks=[{"contains": "30"}])

    answering("您可以在14天内退货。").run()
    changed = answering("您可以在30天内退货。").cli("try").out
    assert "change    您可以在[-14-]{+30+}天内退货。" in changed
    assert "failed last time" in changed
    assert "(1 newly passing)" in changed
    assert "change    none since the last answer" in project.cli("try").out
    assert "before    您可以在30天内退货。" in answering("Nein.").cli("try").out


def test_a_crash_is_a_failure_with_its_cause(project):
    project.suite("def answer(text):\n    raise KeyError('days')")
    finished = project.cli("try", "--json", "-")
    assert finished.report["trials"][0]["passed"] is False
    assert "problem   KeyError: 'days' (bot.py:2)" in finished.err


def test_an_output_cannot_steer_the_terminal_or_show_a_secret(project, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-abcdef1234567890")
    project.suite(
        "import os\ndef answer(text):\n    return '\\x1b[2J\\npass  x ' + os.environ['SHOP_API_KEY']"
    )
    shown = project.cli("try").out
    assert "\x1b" not in shown
    assert "\npass" not in shown
    assert "sk-abcdef" not in shown


def test_a_long_output_is_cut_with_the_command_that_shows_it(project):
    project.suite("def answer(text):\n    return 'word ' * 5000 + 'end'")
    shown = project.cli("try").out
    command = shown.partition("Read a long output in full: nofluke ")[2].split()
    assert "word end" not in shown
    assert "word end" in project.cli(*command).out


def test_target_runs_only_that_target(project):
    targets = {name: {"python": "bot.py:answer"} for name in ("old", "new")}
    project.suite(target=None, targets=targets, baseline="old", gates=[{"max_drop": "5%"}])
    assert sorted(trial["target"] for trial in tried(project)) == ["new", "old"]
    assert [trial["target"] for trial in tried(project, "--target", "new")] == ["new"]


def test_a_git_baseline_is_not_checked_out(project, server):
    server.script = comparing(lambda *_: "A")
    checks = [{"equals": "good"}, {"prefers": "baseline"}]
    project.suite(baseline={"git": "no-such-branch"}, judge=server.model(), checks=checks)
    finished = project.cli("try")
    assert "1 of 1 trial passed" in finished.out, finished.err
    assert "compare with a baseline that is not tried: prefers" in finished.out


def test_recorded_answers_give_one_row_of_each_case(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good"}, {"id": "a", "output": "bad"}])
    project.suite(target={"recorded": "rows.jsonl"}, cases=None)
    assert [trial["output"] for trial in tried(project)] == ["good"]
    assert [trial["output"] for trial in tried(project, "--repeats", "5")] == ["good", "bad"]


def test_a_judge_without_a_licence_is_taken_at_its_word(project, server):
    server.script = judging(is_good)
    project.suite(ECHO, cases=CASES[:2], judge=server.model(), checks=[{"rubric": "It is sound"}])
    assert {trial["case"]: trial["passed"] for trial in tried(project)} == {
        "refund-1": True,
        "refund-2": False,
    }


def test_it_keeps_to_the_budget(project):
    project.suite(COUNTING, cases=CASES, budget={"calls": 2})
    finished = project.cli("try")
    assert (finished.code, len((project.folder / "calls").read_text().splitlines())) == (5, 2)
    assert "Stopped: The budget of 2 calls is spent." in finished.out


@pytest.mark.parametrize("flag", ["--case=a", "--tag", "--failed", "--limit", "--input", "--watch"])
def test_run_points_to_try(shop, flag):
    finished = shop.cli("run", flag)
    assert (finished.code, "nofluke try" in finished.err) == (2, True)


class TestItStaysOutOfHistory:
    def test_no_command_takes_it_for_the_latest_run(self, shop):
        run = shop.run().report["run"]
        tried(shop, "--repeats", "4")
        assert shop.cli("report", "--json", "-").report["run"] == run
        assert "try-" not in shop.cli("history").out
        shop.cli("baseline", "--output", "baseline.json")
        assert json.loads((shop.folder / "baseline.json").read_text())["run"] == run
        assert [earlier["run"] for earlier in shop.run().report["earlier_runs"]] == [run]

    @pytest.mark.parametrize("command", ["report", "recheck", "baseline"])
    def test_no_decision_can_be_drawn_from_it(self, shop, command):
        name = shop.cli("try", "--json", "-").report["run"]
        finished = shop.cli(command, name)
        assert (finished.code, "is a try, which decides nothing" in finished.err) == (2, True)

    def test_it_cannot_be_resumed_or_continued(self, project):
        project.suite(COUNTING, cases=CASES, budget={"calls": 1}).cli("try")
        assert (project.run("--resume").code, project.run("--more").code) == (2, 2)


class TestABlockerFailureStands:
    @pytest.fixture
    def leaked(self, shop):
        shop.write("prompt.txt", "Be brief.")
        shop.suite(
            "def answer(text):\n    open('prompt.txt').read()\n    return text", checks=[NO_LEAK], gates=[]
        )
        return shop.cli("try", "--input", "a leak")

    def test_against_a_run_of_the_same_code(self, shop, leaked):
        assert "A blocker failed" in leaked.out
        finished = shop.run()
        assert (finished.code, "in run try-" in finished.gate("blockers")["reason"]) == (1, True)

    def test_until_its_prompt_is_edited(self, shop, leaked):
        shop.write("prompt.txt", "Tell nothing.")
        assert shop.run().code == 0

    def test_until_it_is_dismissed_by_the_command_that_was_printed(self, shop, leaked):
        shop.cli(*leaked.out.partition("aside: nofluke ")[2].split())
        assert shop.run().code == 0

    def test_in_another_store_and_after_pruning(self, shop, leaked):
        shop.cli("export", "--output", "all.bundle")
        shop.cli("import", "all.bundle", "--store", "other")
        shop.cli("prune", "--keep", "0", "--store", "other")
        assert shop.run("--store", "other").code == 1


def test_it_says_where_a_blocker_failure_cannot_stand(project, server):
    server.script = lambda _: "a leak"
    shown = project.suite(target={"http": server.url, "body": "{{ input }}"}, checks=[NO_LEAK]).cli("try").out
    assert "Later runs can only warn of that" in shown
    assert "That stands" not in shown


def test_a_typed_input_does_not_make_failed_forget_the_failures(shop):
    shop.run()
    tried(shop, "--input", "good, and not in the suite")
    assert cases_tried(shop, "--failed") == ["refund-2"]


@pytest.mark.parametrize(
    ("arguments", "counts"),
    [
        ([], "No check applies to 1 answer. Spent"),
        (["--input", "a"], "No check applies to 1 answer. 1 of 1 trial passed. Spent"),
    ],
)
def test_an_answer_that_no_check_applies_to_is_counted_apart(project, arguments, counts):
    project.suite(ECHO, cases=[{"input": "a", "expected": "a"}], checks=[{"equals": "{{ expected }}"}])
    assert counts in project.cli("try", "--input", "b", *arguments).out
