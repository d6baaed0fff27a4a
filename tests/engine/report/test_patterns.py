import json
import random

import pytest

from nofluke.engine.report.patterns import chosen_trials, find
from nofluke.engine.report.patterns.words import words_in
from tests.support import recorded


def facts(finished):
    return [(pattern["fact"], pattern["found"]) for pattern in finished.target["patterns"]]


def ten_of_forty(failing, passing):
    return [
        {"id": f"c{index}", "ok": index % 4 > 0, **(passing if index % 4 else failing)} for index in range(40)
    ]


def flaky(failing, passing):
    """Twelve cases, each of which fails two of its four trials."""
    return [
        {"id": f"c{index}", "ok": trial > 1, **(passing if trial > 1 else failing)}
        for index in range(12)
        for trial in range(4)
    ]


def calling(tool, result="x"):
    call = {"type": "tool_use", "id": "1", "name": tool, "input": {}}
    reply = {"type": "tool_result", "tool_use_id": "1", "content": result}
    messages = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [reply]}]
    return {"messages": messages, "output": "done"}


def test_a_pattern_gives_its_counts(project):
    rows = flaky({"output": "```a```"}, {"output": "a"})
    rows += [{"id": "steady", "ok": True, "output": "```a```"}]
    assert recorded(project, rows).run().target["patterns"] == [
        {
            "fact": "the output has a code fence",
            "kind": "fence",
            "found": "within",
            "goes_with": "failing",
            "failed_with": 24,
            "trials_with": 24,
            "failed_without": 0,
            "trials_without": 24,
            "cases": 12,
            "cases_varying": 12,
            "p_value": pytest.approx(2 / 6**12, rel=0.01),
            "similar": [],
        }
    ]


@pytest.mark.parametrize(
    ("failing", "passing", "fact"),
    [
        (calling("guess"), calling("search"), 'the tool "guess" was called'),
        (calling("search", "Error: down"), calling("search", "Errors: 0"), 'the tool "search" failed'),
        (calling("pay", '{"error": "no"}'), calling("pay", '{"error": null}'), 'the tool "pay" failed'),
        ({"retrieved": [{"id": "old"}]}, {"retrieved": [{"id": "new"}]}, 'the document "old" was retrieved'),
        ({"retrieved": []}, {"retrieved": [{"id": "new"}]}, "no document was retrieved"),
        ({"output": "a", "model": "small"}, {"output": "a", "model": "big"}, 'the model "small" answered'),
        ({"output": "a" * 90}, {"output": "a" * 9}, "the output has more than 9 characters"),
    ],
)
def test_facts_about_trials_are_found_within_cases(project, failing, passing, fact):
    assert facts(recorded(project, flaky(failing, passing)).run()) == [(fact, "within")]


@pytest.mark.parametrize(
    ("failing", "passing", "fact"),
    [
        ({"tags": ["legal"]}, {}, 'the case has the tag "legal"'),
        ({"topic": "tax"}, {"topic": "post"}, 'the field topic is "tax"'),
        ({"meta": {"lang": "de"}}, {"meta": {"lang": "en"}}, 'the field meta.lang is "de"'),
        ({"expected": "yes"}, {"expected": "no"}, 'the field expected is "yes"'),
        ({"input": "Die Rückgabe bitte"}, {"input": "Die Rechnung bitte"}, 'the input has "rückgabe"'),
        ({"input": "退款，谢谢"}, {"input": "订单，谢谢"}, 'the input has "退款"'),
    ],
)
def test_facts_about_cases_are_found_across_them(project, failing, passing, fact):
    assert facts(recorded(project, ten_of_forty(failing, passing)).run()) == [(fact, "across")]


def test_a_numeric_field_is_split(project):
    rows = [{"id": f"c{pages}", "pages": pages, "ok": pages < 30} for pages in range(40)]
    assert facts(recorded(project, rows).run()) == [("the field pages is more than 29", "across")]


def test_a_chinese_word_is_found_inside_sentences(project):
    luck = random.Random(1)

    def filler():
        return "".join(luck.choices("我你他想要请问怎么可以已经还没有", k=6))

    rows = [
        {
            "id": f"c{index}",
            "ok": index % 4 > 0,
            "input": filler() + ("发货" if index % 4 else "退款") + filler(),
        }
        for index in range(60)
    ]
    assert facts(recorded(project, rows).run()) == [('the input has "退款"', "across")]


def test_a_long_text_gives_the_whole_words_at_its_ends():
    assert words_in("First second " + "middle " * 1000 + "before last", 16) == ["first", "last"]


def test_a_tool_that_only_hard_cases_use_is_not_said_to_separate_trials(project):
    rows = ten_of_forty(calling("escalate"), calling("search")) * 3
    assert facts(recorded(project, rows).run()) == [('the tool "escalate" was called', "across")]


def test_the_words_of_one_topic_leave_room_for_another(project):
    luck = random.Random(2)
    rows = []
    for index in range(200):
        is_tax, is_german = index % 4 == 0, index % 5 == 0
        words = [f"tax{word}" for word in range(30) if is_tax and luck.random() < 0.9]
        fields = {"input": " ".join(["help", *words]), "tags": ["german"] if is_german else []}
        rows.append({"id": f"c{index}", "ok": not (is_tax or (is_german and index < 150)), **fields})
    found = recorded(project, rows).run().target["patterns"]
    assert (len(found), len(found[0]["similar"]), found[1]["kind"]) == (2, 5, "tag")


@pytest.mark.parametrize(
    ("rows", "checks"),
    [
        (ten_of_forty({"wrong": 1, "status": "Bad"}, {"wrong": 0, "status": "Fine"}), [{"recorded": "ok"}]),
        (
            [{"id": f"c{index}", "q": index} for index in range(40)],
            [{"recorded_score": "q", "min": 10}],
        ),
        (  # the field is only one of two verdicts
            [{"id": f"c{index}", "ok": index % 2, "kind": index % 7 > 0} for index in range(60)],
            [{"recorded": "ok"}, {"recorded": "kind"}],
        ),
        (  # the cases whose rows disagree lack the field
            [{"id": f"c{index}", "ok": index % 2 or trial} for index in range(40) for trial in (0, 1)],
            [{"recorded": "ok"}],
        ),
    ],
)
def test_a_recorded_verdict_is_no_finding(project, rows, checks):
    finished = recorded(project, rows, checks=checks).run()
    assert (finished.target["failed"] > 0, facts(finished)) == (True, [])


def test_many_rare_words_leave_a_line_for_another_kind_of_fact(project):
    rows = [{"id": f"c{index}", "ok": False, "input": f"word{index % 8}"} for index in range(240)]
    rows += [{"id": f"d{index}", "ok": False, "input": "other", "tags": ["new"]} for index in range(15)]
    rows += [{"id": f"e{index}", "ok": True, "input": f"{index:05}"} for index in range(600)]
    kinds = [pattern["kind"] for pattern in recorded(project, rows).run().target["patterns"]]
    assert kinds[:4] == ["word", "word", "tag", "word"]


def test_a_field_that_differs_between_repeats_is_no_fact_about_cases(project):
    rows = ten_of_forty({"ended_by": "agent"}, {"ended_by": "user"}) * 2
    assert facts(recorded(project, rows).run()) == [('the field ended_by is "agent"', "across")]
    assert facts(recorded(project, [*rows, {"id": "c0", "ok": False, "ended_by": "user"}]).run()) == []


def test_a_yes_or_no_field_of_the_suites_own_cases_is_a_finding(project):
    cases = [{"id": f"c{index}", "vip": index % 4 == 0} for index in range(40)]
    finished = recorded(project, ten_of_forty({}, {}), cases=cases).run()
    assert facts(finished) == [('the field vip is "true"', "across")]


def test_held_back_cases_are_left_out_even_when_revealed(project):
    rows = ten_of_forty({"topic": "tax"}, {"topic": "post"})
    rows += [{"id": f"h{index}", "ok": False, "topic": "secret", "holdout": True} for index in range(40)]
    run = recorded(project, rows).run("--holdout")
    (pattern,) = run.target["patterns"]
    assert (run.target["trials"], pattern["cases"], pattern["failed_without"]) == (80, 40, 0)
    assert project.cli("report", "--reveal", "--json", "-").target["patterns"] == [pattern]


CUT_OFF = """
import nofluke

def answer(text, context):
    if (context.repeat + int(text)) % 3:
        return "good"
    return nofluke.Reply("goo.", ending="cut_off")
"""
NUMBERED = [{"id": f"c{index}", "input": str(index)} for index in range(20)]


def test_report_and_compare_agree_with_the_run(project):
    project.suite(CUT_OFF, cases=NUMBERED, repeats=3).run()
    run = project.run()
    assert facts(run) == [("the output was cut off", "within")]
    for command in (["report"], ["compare", "previous", "latest"]):
        assert project.cli(*command, "--json", "-").target["patterns"] == run.target["patterns"]


def test_the_later_draws_of_auto_count(project):
    run = project.suite(CUT_OFF, cases=NUMBERED, repeats="auto", gates=[{"pass_rate": "55%"}]).run()
    assert facts(run) == [("the output was cut off", "within")]


def test_a_marked_tool_that_raises_is_a_fact_of_the_trial_that_it_crashed(project):
    code = """
    import nofluke

    @nofluke.tool
    def look_up(repeat):
        return 1 / repeat

    def answer(text, context):
        look_up(context.repeat)
        return "good"
    """
    assert facts(project.suite(code, cases=NUMBERED, repeats=3).run()) == [
        ('the tool "look_up" failed', "within")
    ]


def test_a_crash_is_not_a_short_output(project):
    code = "def answer(text, context):\n    assert context.repeat\n    return 'good' + '!' * (int(text) % 4)"
    run = project.suite(code, cases=NUMBERED, repeats=3, checks=[{"contains": "good"}]).run()
    assert (run.target["failed"], facts(run)) == (20, [])


def test_a_pruned_run_keeps_the_facts_about_its_cases(project):
    rows = ten_of_forty({"topic": "tax", "output": "```"}, {"topic": "post", "output": "abc"})
    rows[1]["output"] = "```"
    before = recorded(project, rows).run()
    assert [pattern["kind"] for pattern in before.target["patterns"]] == ["field", "fence"]
    project.run()
    assert project.cli("prune", "--keep", "1").code == 0
    after = project.cli("report", before.report["run"], "--json", "-")
    assert after.target["patterns"] == before.target["patterns"][:1]


@pytest.fixture
def reads(monkeypatch):
    """The number of trials in each read of the store."""
    sizes, real = [], find.trials_by_number

    def counting(database, run_id, numbers):
        sizes.append(len(numbers))
        return real(database, run_id, numbers)

    monkeypatch.setattr(find, "trials_by_number", counting)
    return sizes


def test_an_undecided_run_looks_once_although_its_report_is_built_twice(project, reads):
    run = project.suite(CUT_OFF, cases=NUMBERED, repeats=3, gates=[{"pass_rate": "64%"}]).run()
    assert (run.report["more"] is not None, reads) == (True, [60])


def test_nothing_is_read_when_all_trials_end_alike(project, reads):
    assert (facts(recorded(project, ten_of_forty({"ok": True}, {})).run()), reads) == ([], [])


def test_a_huge_run_is_sampled_by_whole_cases(project, reads, monkeypatch):
    monkeypatch.setattr(chosen_trials, "MOST_TRIALS", 101)
    rows = [{"id": f"c{index}", "ok": index < 100, "late": f"part{index // 100}"} for index in range(200)] * 2
    (pattern,) = recorded(project, rows).run().target["patterns"]
    assert (pattern["fact"], pattern["cases"], reads) == ('the field late is "part1"', 50, [100])


def test_a_secret_in_an_input_stays_hidden(project, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", "k3y0f7h3s3rv1c3abcdef")
    run = recorded(project, ten_of_forty({"input": "use k3y0f7h3s3rv1c3abcdef"}, {"input": "use"})).run()
    assert facts(run)
    assert "k3y0f7" not in json.dumps(run.target["patterns"])
