"""`nofluke mutate`, through the command line."""

import json

import pytest
from ruamel.yaml import YAML

from nofluke.core.derivation import Mutant
from nofluke.core.errors import RunStopped
from nofluke.store.store import Store
from tests.judging import answers, judged
from tests.support import ECHO, chat

pytestmark = pytest.mark.slow

TOPICS = {"delivery": 13, "return": 30, "repair": 45, "refund": 27}
CASES = [
    {"id": topic, "input": f"The {topic} is done within {days} days.", "expected": f"{days} days"}
    for topic, days in TOPICS.items()
]
WEAK, STRONG = [{"min_length": 1}], [{"equals": "{{ input }}"}]


def echoing(project, checks=WEAK, **keys):
    return project.suite(ECHO, **{"cases": CASES, "checks": checks, "repeats": 2, **keys})


def mutate(project, *arguments):
    done = project.cli("mutate", "--json", "-", *arguments)
    done.mutants = {mutant["name"]: mutant for mutant in done.report["mutants"]}
    done.caught = {name for name, mutant in done.mutants.items() if mutant["caught"]}
    done.notes = " ".join(done.report["notes"])
    return done


def stored_mutation(project, *arguments):
    return project.cli("report", "--json", "-", *arguments).report["mutation"]


def test_a_weak_suite_has_survivors_and_todays_checks_catch_them_without_the_target(project):
    assert echoing(project).run().code == 0
    weak = mutate(project)
    assert (weak.code, weak.report["calls"], weak.caught) == (0, 0, {"empty"})
    assert (weak.mutants["wrong_number"]["trials"], weak.mutants["wrong_number"]["trials_caught"]) == (8, 0)
    assert "dropped_call" in weak.report["left_out"]
    assert "dropped_call" not in weak.mutants
    assert mutate(project, "--require").code == 1

    echoing(project, STRONG).write("bot.py", "raise SystemExit('it was imported')")
    strong = mutate(project, "--require")
    assert (strong.code, strong.caught) == (0, set(weak.mutants))


STRUCTURED = """
import nofluke

@nofluke.tool
def book(city, nights):
    return "booked"

def answer(text):
    city, nights = text.split()
    book(city, int(nights))
    output = {"city": city, "country": city[:2], "nights": int(nights), "say": "Das ist Ihr Zimmer."}
    return nofluke.Reply(output, retrieved=[{"id": city, "text": "Hotels"}])
"""


@pytest.mark.parametrize("structured", [False, True])
def test_each_suggested_line_keeps_the_run_shipping_and_catches_its_mutant(project, structured):
    def write(checks, case=None, of_case=()):
        cases = [{"id": f"c{n}", "input": text} for n, text in enumerate(["Bonn 2", "Köln 13"])]
        cases = [
            {**each, "checks": of_case if each["id"] == case else []}
            for each in (cases if structured else CASES)
        ]
        project.suite(STRUCTURED if structured else ECHO, cases=cases, checks=checks, repeats=1)

    blind = [{"max_latency": "1m"}]
    write(blind)
    project.run()
    survivors = mutate(project).mutants
    assert len(survivors) == (14 if structured else 7)
    for name, mutant in survivors.items():
        assert mutant["example"]["original"] != mutant["example"]["spoiled"]
        check = YAML(typ="safe").load(mutant["add"])
        if "suite's" in mutant["advice"]:
            write([*blind, check])
        else:
            write(blind, mutant["example"]["case"], [check])
        fixed = mutate(project)
        assert (fixed.report["unspoiled_decision"], name in fixed.caught) == ("ship", True), mutant


@pytest.mark.parametrize("changed", [[], [{"max_length": 500}]])
def test_a_run_that_stopped_early_does_not_seem_to_catch_everything(project, changed):
    keys = {"repeats": "auto", "gates": [{"pass_rate": "90%"}]}
    assert echoing(project, **keys).run("--seed", 1).code == 0
    echoing(project, WEAK + changed, **keys)
    done = mutate(project)
    assert (done.report["unspoiled_decision"], done.caught) == ("ship", {"empty"})


FLAKY = """
import random

def answer(text, context):
    return "" if random.Random(f"{context.seed}{text}{context.repeat}").random() < 0.04 else text

def old(text, context):
    return answer(text + " ", context)
"""


@pytest.mark.parametrize("seed", range(4))
def test_going_through_a_flaky_runs_schedule_again_gives_its_own_decision(project, seed):
    keys = {
        "target": None,
        "targets": {"old": {"python": "bot.py:old"}, "new": {"python": "bot.py:answer"}},
        "baseline": "old",
        "cases": CASES,
        "repeats": "auto",
        "gates": [{"pass_rate": "80%"}, {"max_drop": "20%"}],
    }
    run = project.suite(FLAKY, checks=WEAK, **keys).run("--seed", seed)
    project.suite(FLAKY, checks=[*WEAK, {"max_length": 500}], **keys)
    done = mutate(project)
    assert (done.report["unspoiled_decision"], done.caught) == (run.report["decision"], {"empty"})
    assert "stand in" not in done.notes


def test_a_continued_run_is_decided_by_its_betting_tests(project):
    keys = {"gates": [{"pass_rate": "90%"}]}
    assert echoing(project, **keys).run("--seed", 1).code == 3
    assert project.run("--more").code == 0
    echoing(project, [*WEAK, {"max_length": 500}], **keys)
    done = mutate(project)
    assert (done.report["unspoiled_decision"], done.caught) == ("ship", {"empty"})


def test_a_run_that_does_not_ship_shows_only_what_makes_a_gate_worse(project):
    cases = [*CASES, {"id": "blank", "input": ""}]
    assert echoing(project, cases=cases).run().code == 1
    done = mutate(project)
    assert done.caught == {"empty"}
    assert done.report["notes"][0].startswith("Unspoiled, the run is HOLD")
    assert "HOLD" in project.cli("mutate").out.splitlines()[0]
    echoing(project, [*STRONG, *WEAK], cases=cases)
    assert mutate(project, "--require").code == 3


def test_varied_trials_are_left_out(project):
    gates = [{"pass_rate": "100%"}, {"max_variation_drop": "50%", "evidence": "observed"}]
    assert echoing(project, variations=["upper_case"], gates=gates).run().code == 0
    done = mutate(project)
    assert (done.report["unspoiled_decision"], done.caught) == ("ship", {"empty"})
    assert done.mutants["empty"]["trials"] == 8


def test_an_allowed_survivor_is_still_listed(project):
    echoing(project, [{"contains": "{{ expected }}"}]).run()
    assert mutate(project, "--require").code == 1
    done = mutate(project, "--require", "--allow", "negated")
    assert (done.code, done.mutants["negated"]["caught"], done.mutants["negated"]["allowed"]) == (
        0,
        False,
        True,
    )
    misspelt = project.cli("mutate", "--allow", "negatd")
    assert (misspelt.code, '"negated"' in misspelt.err) == (2, True)


def test_a_check_that_errors_stops_the_release_and_is_named(project):
    project.write("own.py", "def first(case, trial):\n    return trial.text[0] == 'T'\n")
    echoing(project, [{"python": "own.py:first", "name": "first"}]).run()
    done = mutate(project)
    empty = done.mutants["empty"]
    assert (empty["caught"], empty["trials_caught"], empty["decision"]) == (True, 0, "inconclusive")
    assert "Under empty, first gave no verdict" in done.notes


def test_failures_that_the_gates_allow_bring_advice_on_the_gate(project):
    checks = [*WEAK, {"contains": "{{ expected }}"}]
    echoing(project, checks, gates=[{"pass_rate": "100%", "checks": ["min_length"]}]).run()
    wrong = mutate(project).mutants["wrong_number"]
    assert (wrong["caught"], wrong["trials_caught"]) == (False, 8)
    assert "No gate reads the failures of contains" in wrong["advice"]
    checks[1]["when"] = {"id": "repair"}
    echoing(project, checks, gates=[{"pass_rate": "70%", "evidence": "observed"}])
    assert "too few for pass_rate" in mutate(project).mutants["wrong_number"]["advice"]


def test_only_candidates_are_spoiled_and_each_must_catch_it(project):
    def rows(wording):
        return [{"id": f"c{n}", "input": f"q{n}", "output": wording.format(n + 1)} for n in range(4)]

    for name, wording in {"old": "Take {}", "short": "Take {}", "long": "Take all of the {}"}.items():
        project.rows(f"{name}.jsonl", rows(wording))
    project.suite(
        target=None,
        targets={name: {"recorded": f"{name}.jsonl"} for name in ("old", "short", "long")},
        baseline="old",
        cases=None,
        checks=[{"matches": r"^Take( all|\s\d)|^\w+$"}, {"min_length": 4}],
        gates=[{"max_drop": "0%", "evidence": "observed"}],
    )
    assert project.run("--seed", 1).code == 0
    done = mutate(project)
    assert (done.mutants["empty"]["caught"], done.mutants["empty"]["trials"]) == (True, 8)
    assert "It survives in long, short." in done.mutants["wrong_number"]["advice"]
    project.write(
        "nofluke.yaml",
        (project.folder / "nofluke.yaml")
        .read_text()
        .replace('"min_length": 4', '"not_matches": "^Take [^1-4a]"'),
    )
    assert "It survives in long." in mutate(project).mutants["wrong_number"]["advice"]


def test_a_saved_baseline_and_a_weighted_score_catch_mutants(project):
    keys = {"scores": {"overall": {"equals": 1, "min_length": 1}}}
    echoing(project, STRONG + WEAK, **keys).run()
    project.cli("baseline")
    gates = [{"max_drop": "10%", "score": "overall", "evidence": "observed"}]
    assert (
        echoing(project, STRONG + WEAK, baseline={"file": "baseline.json"}, gates=gates, **keys).run().code
        == 0
    )
    assert mutate(project, "--require").code == 0


def test_a_recorded_verdict_is_named_and_not_guessed(project):
    project.rows("rows.jsonl", answers(3, 0, ok=True))
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"recorded": "ok"}]).run()
    done = mutate(project, "--require")
    assert (done.code, done.mutants) == (3, {})
    assert "since recorded might have failed them" in done.notes


def test_one_caught_mutant_does_not_pass_for_those_that_a_recorded_verdict_hides(project):
    project.rows("rows.jsonl", answers(3, 0, ok=True))
    keys = {"target": {"recorded": "rows.jsonl"}, "cases": None, "checks": [{"recorded": "ok"}, *WEAK]}
    project.suite(**keys).run()
    done = mutate(project, "--require")
    hidden = done.report["not_established"]
    assert (done.code, list(done.mutants), "refusal" in hidden) == (3, ["empty"], True)
    assert set(hidden).isdisjoint(done.report["left_out"])
    assert stored_mutation(project)["not_established"] == hidden
    assert f"for {len(hidden)} more it is not established" in project.cli("mutate").out.splitlines()[0]
    assert mutate(project, "--require", *(f"--allow={name}" for name in hidden)).code == 0

    project.suite(**keys, gates=[{"pass_rate": "100%", "checks": ["min_length"]}])
    ungated = mutate(project, "--require")
    assert (ungated.code, set(ungated.mutants) - ungated.caught) == (1, set(hidden))


def test_failures_that_are_too_few_beside_unknown_trials_make_no_survivor(project):
    project.rows("rows.jsonl", answers(4, 0, ok=True))
    checks = [{"recorded": "ok"}, {"min_length": 1, "when": {"id": answers(4, 0)[0]["id"]}}]
    gates = [{"pass_rate": "50%", "evidence": "observed"}]
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=checks, gates=gates).run()
    done = mutate(project)
    assert (done.mutants, "empty" in done.report["not_established"]) == ({}, True)


@pytest.mark.parametrize(("tool", "survives"), [("get_order", True), ("close_order", False)])
def test_the_final_state_hides_only_a_change_to_a_call_that_acts(project, tool, survives):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": '{"id": 7}'}}
    messages = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": "Done."},
    ]
    project.rows("rows.jsonl", [{"id": "a", "messages": messages, "state": {"refunded": 0}}])
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"state": {"refunded": 0}}]).run()
    done = mutate(project)
    assert ("wrong_argument" in done.mutants, done.caught) == (survives, set())
    assert ("wrong_argument" in done.report["not_established"]) is not survives


def test_the_answer_of_a_case_that_expects_the_same_is_no_fault(project):
    echoing(project, cases=[{**case, "expected": "days"} for case in CASES]).run()
    assert "other_answer" not in mutate(project).mutants


def test_a_models_prompt_is_appended_with_no_call_and_no_key(project, server, monkeypatch):
    server.script = lambda _request: chat("It is good.")
    monkeypatch.setenv("OPENAI_API_KEY", "none-at-all")
    system = "You are the assistant of a small shop and never give any discount."
    target = {"model": "openai:m", "base_url": f"{server.url}/v1", "system": system}
    project.suite(target=target, checks=[{"contains": "good"}], repeats=1).run()
    monkeypatch.delenv("OPENAI_API_KEY")
    leak = mutate(project).mutants["system_prompt"]
    assert (leak["add"], leak["example"]["spoiled"]) == ("no_prompt_leak", f"It is good.\n\n{system}")
    assert len(server.requests) == 1


@pytest.mark.usefixtures("fair_judge")
def test_judges_read_a_sample_of_what_other_checks_let_through(project, server):
    checks = [{"rubric": {"sound": "The answer is sound"}}, {"contains": "answer"}]
    assert judged(project, server, answers(30, 0), trusted=True, checks=checks).run().code == 0
    server.requests.clear()
    done = mutate(project)
    # Only another good answer, and one with another number, still hold the word.
    assert len(server.requests) == done.report["judge_calls"] == 40
    assert "Judges will read 40 spoiled trials: about 40 calls" in done.err
    assert set(done.mutants) - done.caught == {"other_answer", "wrong_number"}

    server.requests.clear()
    project.cli("recheck")
    assert server.requests == []  # the run's own verdicts are as they were


@pytest.mark.usefixtures("fair_judge")
def test_unsampled_trials_count_with_the_samples_verdicts_within_the_budget(project, server):
    keys = {"trusted": True, "gates": [{"pass_rate": "50%", "evidence": "observed"}]}
    judged(project, server, answers(30, 0), **keys).run()
    judged(project, server, answers(30, 0), budget={"calls": 12}, **keys)
    server.requests.clear()
    done = mutate(project)
    assert len(server.requests) == 12
    assert (done.mutants["refusal"]["caught"], done.mutants["refusal"]["trials_caught"]) == (True, 30)
    assert "Judges read 12 spoiled trials" in done.notes


@pytest.mark.usefixtures("fair_judge")
def test_a_judge_that_gives_no_verdict_catches_nothing(project, server):
    assert judged(project, server, answers(2, 0), trusted=True).run().code == 0
    server.script = lambda _request: chat("Out of order")
    done = mutate(project, "--require")
    assert (done.code, done.mutants, "refusal" in done.report["not_established"]) == (3, {}, True)
    assert "No judge gave a verdict" in done.notes


def test_a_check_whose_service_is_down_on_spoiled_trials_catches_nothing(project):
    project.write(
        "own.py",
        "from nofluke.core.trial import Result\n"
        "def remote(case, trial):\n"
        "    return trial.text == case.input or Result.error('down', code='service_unavailable')\n",
    )
    assert echoing(project, [{"python": "own.py:remote"}]).run().code == 0
    done = mutate(project, "--require")
    assert (done.code, done.mutants, "refusal" in done.report["not_established"]) == (3, {}, True)


@pytest.mark.usefixtures("fair_judge")
def test_a_judge_without_a_licence_is_not_asked(project, server):
    judged(project, server, answers(3, 0)).run()
    server.requests.clear()
    done = mutate(project)
    assert (server.requests, done.caught, "refusal" in done.mutants) == ([], set(), True)
    assert "no licence" in done.notes


def test_nothing_spoiled_becomes_a_blocker_failure_or_history(project):
    echoing(project, [{**STRONG[0], "blocker": True}, *WEAK]).run()
    history = project.cli("history").out
    assert mutate(project, "--require").code == 0
    assert project.cli("history").out == history
    assert project.run().code == 0


def test_held_back_text_secrets_and_personal_data_stay_out(project):
    project.write(".env", "SHOP_API_KEY=0123456789abcdefXYZ")
    cases = [
        {"id": "a", "input": "The zebra is 4 years old.", "holdout": True},
        {"id": "b", "input": "It is ann@shop.example, 0123456789abcdefXYZ."},
        {"id": "c", "input": "It is fine."},
    ]
    echoing(project, [*WEAK, {"not_contains": "rude"}], cases=cases, redact=True).run("--holdout")
    done = mutate(project)
    assert done.report["unspoiled_decision"] == "ship"
    shown = json.dumps([done.mutants, stored_mutation(project)["mutants"]], ensure_ascii=False)
    assert "[secret:SHOP_API_KEY]" in shown
    assert [word for word in ("zebra", "ann@", "abcdefXYZ", "01234", "6789") if word in shown] == []


def test_the_result_is_kept_exported_and_pruned(project):
    echoing(project).run()
    report = mutate(project).report
    del report["format"]
    assert stored_mutation(project) == report
    project.cli("export", "--output", "runs.gz")
    project.cli("import", "runs.gz", "--store", "elsewhere")
    assert stored_mutation(project, "--store", "elsewhere") == report

    project.run()
    project.cli("prune", "--keep", 1)
    pruned = stored_mutation(project, report["run"])
    assert [(each["example"], each["add"]) for each in pruned["mutants"]] == [(None, "")] * 7
    assert "were pruned" in project.cli("mutate", report["run"]).err


def test_a_run_that_gains_trials_in_another_store_drops_the_result(project):
    echoing(project, gates=[{"pass_rate": "90%"}]).run("--seed", 1)
    project.cli("export", "--output", "runs.gz")
    project.cli("import", "runs.gz", "--store", "elsewhere")
    for _ in range(4):
        mutate(project, "--store", "elsewhere")
    mutate(project)
    assert project.run("--more").report["mutation"] is None
    project.cli("export", "--output", "runs.gz")
    project.cli("import", "runs.gz", "--store", "elsewhere")
    merged = project.cli("report", "--json", "-", "--store", "elsewhere")
    assert (merged.code, merged.report["mutation"]) == (0, None)


def test_a_store_that_cannot_be_written_still_gives_the_result(project, monkeypatch):
    def refuse(*_arguments, **_options):
        raise RunStopped("The store cannot be used.")

    echoing(project).run()
    monkeypatch.setattr(Store, "end_run", refuse)
    done = mutate(project)
    assert (done.code, done.caught, "is not kept" in done.err) == (0, {"empty"}, True)


def test_runs_that_cannot_be_mutated(project):
    echoing(project, budget={"calls": 3})
    assert "there are no runs" in project.cli("mutate").err
    project.cli("try")
    assert "there is no run" in project.cli("mutate").err
    project.run()
    unfinished = project.cli("mutate")
    assert (unfinished.code, "is unfinished" in unfinished.err) == (2, True)


def test_a_plugins_mutant_is_applied(project, monkeypatch):
    import nofluke.mutants

    monkeypatch.setattr(Mutant, "registry", dict(Mutant.registry))

    class Shouted(Mutant, kind="shouted"):
        """The answer is in capitals."""

        def spoil(self, trial, source):
            return nofluke.mutants.with_output(trial, trial.text.upper())

    echoing(project).run()
    shouted = mutate(project).mutants["shouted"]
    assert (shouted["caught"], shouted["description"]) == (False, "The answer is in capitals.")


def test_a_line_that_catches_only_one_language_names_the_cases_that_it_misses(project):
    german = [{"id": f"de{days}", "input": f"Die Rückgabe ist in {days} Tagen möglich."} for days in (7, 14)]
    echoing(project, cases=german).run()
    assert "misses" not in mutate(project).mutants["negated"]["advice"]

    echoing(project, cases=[*german, {"id": "en", "input": "The return is free of charge."}]).run()
    negated = mutate(project).mutants["negated"]
    assert negated["add"] == 'not_contains: " nicht "'
    assert "It misses the spoiled answers of en, so" in negated["advice"]
