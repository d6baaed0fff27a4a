import json

import openpyxl
import pytest

import nofluke
from nofluke import checks, gates
from tests.judging import (
    answers,
    calibrate,
    calibrated,
    comparing,
    entry,
    fenced,
    fill,
    is_good,
    judged,
    judging,
    label,
    only_judge,
    read_sheet,
)
from tests.support import ECHO, Answer, chat

SOUND = {"rubric": {"sound": "The answer is sound"}}
PRICE = {"input": 1000, "output": 0}  # a dollar for each scripted call


@pytest.fixture(autouse=True)
def _fair(server):
    server.script = judging(is_good)


@pytest.mark.parametrize("blocker", [False, True])
@pytest.mark.parametrize("rows", [answers(3, 0), answers(0, 3)])
def test_an_unlicensed_judge_is_shown_and_decides_nothing(project, server, rows, blocker):
    run = judged(
        project, server, rows, {**SOUND, "blocker": blocker}, gates=[] if blocker else [{"pass_rate": 1}]
    ).run()
    assert (run.code, run.counts[2]) == (3, 0)
    assert "has no licence to gate" in run.report["gates"][0]["reason"]
    before = run.err.partition("Running")[0]
    assert "judge sample" in before
    assert "trust: uncalibrated" in before


def test_a_waiver_is_in_every_report(project, server):
    run = judged(project, server, answers(3, 0), {**SOUND, "trust": "uncalibrated"}).run("--markdown", "r.md")
    assert run.code == 0
    assert "trust: uncalibrated" in run.report["not_assessed"][0]
    assert "trust: uncalibrated" in (project.folder / "r.md").read_text()


def test_auto_spends_nothing_on_a_gate_that_cannot_be_decided(project, server):
    keys = {"judge": server.model(), "checks": [SOUND], "repeats": "auto", "gates": [{"pass_rate": "80%"}]}
    assert project.suite(ECHO, **keys).run().report["calls"] == 1
    keys["judge"]["trust"] = "uncalibrated"
    assert project.suite(ECHO, **keys, max_repeats=50).run().code == 0


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"blocker": False, "headers": {"x": "y"}, "max_missed": "20%"}, 0),
        ({"max_missed": "10%"}, 3),
        ({"model": "openai:other"}, 3),
        ({"params": {"temperature": 1}}, 3),
        ({"votes": 2}, 3),
        ({"task": "Support"}, 3),
        ({"rubric": {"sound": {"criterion": "The answer is sound", "fail": "nonsense"}}}, 3),
    ],
)
@pytest.mark.slow
def test_a_licence_is_for_the_exact_judge(project, server, change, code):
    calibrated(judged(project, server, answers(20, 20)))
    assert judged(project, server, answers(3, 0, 100), {**SOUND, **change}).run().code == code


def test_a_licence_lapses_when_another_model_answers(project, server):
    calibrated(judged(project, server, answers(20, 20)))
    server.script = lambda _: chat(json.dumps({"sound": entry(True)}), model="its-successor")
    run = judged(project, server, answers(3, 0, 100)).run()
    assert run.code == 3
    assert "Another model answered for the judge" in run.err


def test_nineteen_failures_are_too_few_and_a_written_one_helps(project, server):
    assert "known failures: 19" in only_judge(calibrated(judged(project, server, answers(20, 19))))["licence"]
    project.write("own.csv", "input,output,verdict\nquestion 1,a bad answer that I wrote,fail\n")
    assert "1 on answers of your own" in project.cli("judge", "labels", "own.csv").out
    found = only_judge(calibrate(project))
    assert (found["may_gate"], found["origins"]) == (True, {"random": 39, "written": 1})
    assert "answer" not in (project.folder / "judge-calibration.json").read_text()


@pytest.mark.slow
def test_oversampling_cannot_hide_the_failures_that_a_judge_misses(project, server):
    server.script = judging(lambda output, _: is_good(output) or int(output.split()[-1]) % 2 == 0)
    judged(project, server, answers(560, 40)).run()
    label(project, "--failures", "--size", 44)
    found = only_judge(calibrate(project))
    assert (found["both_fail"], found["may_gate"]) == (20, False)
    assert found["missed_failures"] <= 2
    assert "oversampled" in found["licence"]


def test_an_anchor_is_shown_to_the_judge_and_left_out_of_its_test(project, server):
    anchored = {
        "rubric": {"sound": {"criterion": "Is sound", "pass": ["good answer 0"], "fail": "bad answer 3"}}
    }
    assert only_judge(calibrated(judged(project, server, answers(3, 3), anchored)))["items"] == 4
    assert 'An output that fails: "bad answer 3"' in server.requests[0].prompt


def test_held_back_disagreements_stay_hidden(project, server):
    server.script = judging(lambda *_: True)
    found = only_judge(calibrated(judged(project, server, answers(5, 30))))
    assert 0 < len(found["disagreements"]) == 30 - found["held_back"]["missed_failures"] < 30
    assert (len(only_judge(calibrate(project, "--reveal"))["disagreements"]), found["leans"]) == (
        30,
        "lenient",
    )


@pytest.mark.slow
def test_a_recheck_applies_the_licence_and_pays_for_no_verdict_twice(project, server):
    judged(project, server, answers(60, 20), gates=[{"pass_rate": "60%"}]).run()
    label(
        project,
        "--size",
        10,
        more=[{"output": f"{kind} {n}", "verdict": kind} for kind in ("good", "bad") for n in range(20)],
    )
    calibrate(project)
    server.requests.clear()
    assert (project.cli("recheck").code, server.requests) == (0, [])
    judged(project, server, answers(60, 20), {"rubric": "Is fine"}, trusted=True)
    assert (project.cli("recheck").code, project.cli("recheck").code, len(server.requests)) == (1, 1, 80)


def test_a_label_overrules_the_judge_and_outlives_it(project, server):
    server.script = judging(lambda *_: True)
    assert judged(project, server, answers(2, 1), trusted=True).run().code == 0
    label(project)
    assert (
        judged(project, server, answers(2, 1), {**SOUND, "model": "openai:other"}, trusted=True).run().code
        == 1
    )
    assert "labelled FAIL by a; the judge says PASS" in project.cli("show", "c2").out


def test_a_calibration_that_stops_midway_goes_on_where_it_was(project, server):
    judged(project, server, answers(20, 20), concurrency=1).run()
    label(project)
    fair, limit = server.script, len(server.requests) + 25
    server.script = lambda request: (
        fair(request) if request.number < limit else Answer("insufficient_quota", 429)
    )
    assert (calibrate(project).code, (project.folder / "judge-calibration.json").exists()) == (5, False)
    server.script = fair
    assert "It took 15 judge calls" in calibrate(project).err
    assert "It took 40 judge calls" in calibrate(project).err


@pytest.mark.slow
def test_a_bias_found_in_calibration_is_repeated_in_runs(project, server):
    server.script = judging(lambda output, _: is_good(output) or len(output) > 200)
    calibrated(judged(project, server, answers(20, 20)), "--probes", 20)
    assert "is biased: padding" in project.run().err


@pytest.mark.parametrize(
    ("verdicts", "counts"),
    [([True] * 3, (1, 0, 0)), ([False] * 3, (0, 1, 0)), ([True, True, False], (0, 0, 1))],
)
@pytest.mark.parametrize("how", [{"votes": 3}, {"panel": ["openai:a", "openai:b", {"model": "openai:c"}]}])
def test_a_split_is_uncertain(project, server, how, verdicts, counts):
    server.script = lambda request: chat(json.dumps({"sound": entry(verdicts[request.number])}))
    assert judged(project, server, ["good"], {**SOUND, **how}, trusted=True).run().counts == counts
    assert len({request.body["model"] for request in server.requests}) == (3 if "panel" in how else 1)


def test_a_key_never_follows_a_check_to_another_address(project, server):
    judge = {"model": "openai:a", "base_url": "http://127.0.0.1:1/v1", "api_key": "sk-the-suites-own-key"}
    judged(project, server, ["good"], {**SOUND, "judge": server.model()}, judge=judge).run()
    assert "authorization" not in server.requests[0].headers


def test_no_secret_goes_to_a_judge_or_a_sheet(project, server, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2hunter2")
    judged(project, server, [{"id": "a", "input": "hunter2hunter2?", "output": "good hunter2hunter2"}]).run()
    label(project)
    files = [(project.folder / name).read_text() for name in ("sheet.csv", "judge-labels.jsonl")]
    assert not any("hunter2" in text for text in (server.requests[0].prompt, *files))


@pytest.mark.parametrize("budget", [{"cost": 4}, {"calls": 4}])
def test_judges_share_the_budget(project, server, budget):
    keys = {"judge": server.model(price=PRICE, trust="uncalibrated"), "concurrency": 1}
    run = judged(project, server, answers(10, 0), budget=budget, **keys).run()
    assert (run.code, run.report["stop"], run.report["judging"]["cost"]) == (3, "budget", 4)
    assert (project.run("--resume").code, len(server.requests)) == (3, 4)
    assert (judged(project, server, answers(10, 0), **keys).run("--resume").code, len(server.requests)) == (
        0,
        10,
    )


def test_plan_counts_the_judge(project, server):
    judged(project, server, answers(10, 0), {**SOUND, "votes": 2}, judge=server.model(price=PRICE))
    found = project.cli("plan", "--json", "-")
    assert (found.report["cost"] > 0, server.requests) == (True, [])
    assert "20 judge calls" in found.err


@pytest.mark.parametrize("answer", [Answer("down", 500), Answer("no", 401), Answer("bad schema", 400)])
def test_a_dead_judge_stops_the_run(project, server, answer):
    server.script = lambda _: answer
    run = judged(project, server, answers(200, 0), trusted=True).run()
    assert (run.code, run.counts[:2], len(server.requests) < 100) == (5, (0, 0), True)
    assert "judge" in run.report["stop_reason"]


def test_a_model_that_judges_itself_is_warned_about(project, server):
    fair = server.script
    server.script = lambda request: fair(request) if "response_format" in request.body else chat("good")
    run = project.suite(target=server.model(), judge=server.model(), checks=[SOUND]).run()
    assert sum("judges its own answers" in warning for warning in run.report["warnings"]) == 1


def test_the_judge_reads_the_task_context_and_transcript_but_not_expected(project, server):
    row = {
        "id": "a",
        "input": "Q",
        "expected": "the key",
        "context": "Policy",
        "retrieved": [{"id": "d1", "text": "Doc"}],
    }
    row["messages"] = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "good"}]
    judged(project, server, [row], {**SOUND, "task": "Answer billing questions"}).run()
    (request,) = server.requests
    assert [fenced(request, part) for part in ("input", "context", "transcript")] == [
        "Q",
        "Policy\n\n[d1] Doc",
        "user: Q\nassistant: good",
    ]
    assert "Answer billing questions" in request.prompt
    assert "the key" not in request.prompt


VERSIONS = """
def old(text):
    open("calls", "a").write("x")
    return "5"
def new(text):
    return text
"""


@pytest.mark.parametrize("concurrency", [1, 8])
def test_prefers_against_the_baseline(project, server, concurrency):
    server.script = comparing(
        lambda first, second: "TIE" if first == second else "A" if first > second else "B"
    )
    project.suite(
        VERSIONS,
        target=None,
        targets={"new": {"python": "bot.py:new"}, "old": {"python": "bot.py:old"}},
        baseline="old",
        cases=[{"input": text} for text in "456"],
        judge=server.model(trust="uncalibrated"),
        checks=[{"prefers": "baseline"}],
        repeats=2,
        concurrency=concurrency,
    )
    run = project.run()
    assert [case["passed"] for case in run.report["targets"]["new"]["cases"]] == [0, 2, 2]
    assert ((project.folder / "calls").read_text(), len(server.requests), run.report["comparisons"]) == (
        "x" * 6,
        12,
        [],
    )
    project.cli("judge", "sample")
    assert {(row["output"], row["compared_with"]) for row in read_sheet("labels-sheet.csv")} == {
        (n, "5") for n in "456"
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"judge": None}, "needs a judge"),
        ({"judge": {"modle": "openai:x"}}, 'Did you mean "model"'),
        ({"checks": [{"rubric": []}]}, "no criteria"),
        ({"checks": [{"rubric": {"a": ""}}]}, "not a criterion"),
        ({"checks": [{"rubric": {"a": {"criterion": "x", "fails": "y"}}}]}, 'Did you mean "fail"'),
        ({"checks": ["prefers"]}, "no `expected`"),
        ({"checks": [{"prefers": "baseline"}]}, "must name a target"),
        ({"checks": [{**SOUND, "max_missed": "100%"}]}, "max_missed"),
        (
            {"checks": [SOUND, "is_json"], "gates": [{"pass_rate": "50%", "corrected": True}]},
            "one judged criterion",
        ),
    ],
)
def test_mistakes_cost_no_call(project, server, keys, message):
    run = judged(project, server, ["good"], **keys).run()
    assert (run.code, server.requests) == (2, [])
    assert message in run.err
    assert run.err.startswith("nofluke.yaml:")


@pytest.mark.slow
def test_a_corrected_gate_sees_through_a_lenient_judge(project, server):
    server.script = judging(lambda output, _: is_good(output) or int(output.split()[-1]) % 4 > 0)
    limits = [{"pass_rate": "80%", "name": "raw"}, {"pass_rate": "80%", "name": "fixed", "corrected": True}]
    first = judged(project, server, answers(240, 160), trusted=True, gates=limits).run()
    assert [gate["status"] for gate in first.report["gates"]] == ["pass", "inconclusive"]
    label(project, "--size", 100)
    again = project.cli("recheck", "--json", "-")
    found = again.target["judges"]["rubric.sound"]
    assert (found["pass_rate"], found["corrected"]["labels_from"], again.gate("fixed")["status"]) == (
        0.9,
        "this run",
        "fail",
    )
    assert found["corrected"]["low"] < 0.6 < found["corrected"]["high"]
    calibrate(project)
    later = project.run().target["judges"]["rubric.sound"]["corrected"]
    assert (later["labels_from"], later["labels"], later["low"] < 0.6 < later["high"]) == (
        "other runs",
        100,
        True,
    )


@pytest.mark.slow
def test_chosen_labels_correct_nothing(project, server):
    judged(project, server, answers(50, 50), trusted=True).run()
    label(project, truth=lambda output: is_good(output) or None)
    calibrate(project)
    assert project.cli("recheck", "--json", "-").target["judges"]["rubric.sound"]["corrected"] is None


AWKWARD = ["=1+1", "@everyone", "-2", 'a "b",\nc', "é\x00\x1b[0m", "<r>x</r>", "long " * 9000, "\ud800"]


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx"])
def test_a_sheet_is_blind_and_its_cells_stay_text(project, server, name):
    judged(project, server, [{"id": n, "output": text} for n, text in enumerate(AWKWARD)]).run()
    assert project.cli("judge", "sample", "-o", name).code == 0
    if name.endswith("csv"):
        rows = read_sheet(name)
        assert list(rows[0]) == ["id", "criterion", "input", "output", "verdict", "rater", "note"]
        assert not any(row["output"].startswith(tuple("=@-")) for row in rows)
        fill(project, name)
    else:
        book = openpyxl.load_workbook(name)
        for row in book.active.iter_rows(min_row=2):
            assert row[3].data_type == "s"
            row[4].value = "Fail"
        book.save(name)
    assert f"{len(AWKWARD)} new labels" in project.cli("judge", "labels", name).out
    assert "0 new labels" in project.cli("judge", "labels", name).out
    assert project.cli("judge", "sample", "-o", name).code == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verdict": "maybe"}, "not a verdict"),
        ({"id": "k0"}, "from no sheet"),
        ({"output": "something else entirely"}, "clear its id"),
        ({"verdict": "fail"}, "both verdicts"),
        ({"id": "", "criterion": "tone"}, "name one criterion"),
    ],
)
def test_a_bad_row_stores_no_label(project, server, change, message):
    judged(project, server, answers(2, 0)).run()
    project.cli("judge", "sample", "-o", "s.csv")
    before = (project.folder / "judge-labels.jsonl").read_text()
    done = project.cli(
        "judge",
        "labels",
        fill(project, "s.csv", more=[{**read_sheet("s.csv")[0], "verdict": "pass", **change}]),
    )
    assert (done.code, (project.folder / "judge-labels.jsonl").read_text()) == (2, before)
    assert done.err.startswith("s.csv:4: ")
    assert message in done.err


def test_held_back_cases_reach_no_sheet(project, server):
    judged(project, server, answers(2, 0) + answers(2, 0, 2, holdout=True)).run("--holdout")
    assert "Wrote 2 rows" in project.cli("judge", "sample").out


@pytest.mark.parametrize("name", ["judge-labels.jsonl", "judge-calibration.json"])
@pytest.mark.parametrize(
    "text", ["<<<<<<< HEAD", '{"format": 2}', '{"format": 1, "kind": "label", "judges": {"a": 1}}', "[1]"]
)
def test_a_damaged_file_is_named(project, server, name, text):
    project.write(name, text)
    run = judged(project, server, ["good"]).run()
    assert (run.code, run.err.startswith(name)) == (2, True)


def test_verdicts_travel_in_a_bundle(project, server):
    run = judged(project, server, answers(2, 1)).run()
    project.cli("export", "-o", "b.gz")
    project.cli("import", "b.gz", "--store", "other")
    assert project.cli("report", "--store", "other", "--json", "-").report == run.report


def test_the_python_api(project, server):
    suite = nofluke.Suite(
        target=str.lower,
        cases=[{"input": "GOOD"}],
        judge=checks.Judge(**server.model()),
        checks=[checks.Rubric("Is sound", trust="uncalibrated")],
        gates=[gates.PassRate("100%")],
    )
    assert nofluke.run(suite).judging.calls == 5


def test_suggested_cases_gate_nothing_until_accepted(project, server):
    server.script = lambda request: chat(
        json.dumps({"paraphrase": f"No: {request.number}", "edge_case": "${HOME} {{ x }}"})
    )
    cases = [
        {"id": "a", "input": "good", "expected": "good"},
        {"id": "b", "input": "hidden", "holdout": True},
    ]
    keys = {"judge": server.model(), "checks": [{"contains": "good"}]}
    assert project.suite(ECHO, cases=cases, **keys).cli("cases", "suggest", "-n", 3).code == 0
    assert not any("hidden" in request.prompt for request in server.requests)
    run = project.suite(cases=[*cases, "suggested-cases.yaml"], **keys).run()
    assert (run.code, len(run.target["cases"])) == (0, 1)
    assert "3 model-written cases" in run.err
    file = project.folder / "suggested-cases.yaml"
    assert file.read_text().count("expected: good") == 2
    file.write_text(file.read_text().replace("accepted_by: ''", "accepted_by: QA lead", 1))
    assert (project.run().code, project.cli("cases", "suggest").code) == (1, 2)
