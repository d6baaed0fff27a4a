from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support import ECHO, scripted_cases

HOSTILE = (
    "<script>x</script> [/red] \x1b[31m \x00 \ud800 ]]> @everyone =1+1 ![a](http://x.test) **b** | `c`\n# d"
)


def test_an_output_stays_text_everywhere(project):
    project.rows("cases.jsonl", [{"id": "a" + HOSTILE, "input": HOSTILE}])
    run = project.suite(ECHO, cases="cases.jsonl").run("--junit", "out/r.xml", "--markdown", "r.md")
    assert (run.code, run.target["cases"][0]["example"]["output"]) == (1, HOSTILE)
    failure = ElementTree.parse("out/r.xml").findall(".//failure")[-1].text
    for text in (run.err, project.cli("show", "a").out, failure):
        assert r"<script>x</script> [/red] \x1b[31m \x00 \ud800 ]]> @everyone" in text
        assert "\x1b" not in text
    page = MarkdownIt("commonmark").enable("table").render(Path("r.md").read_text())
    assert "&lt;script&gt;x&lt;/script&gt; [/red]" in page
    assert not any(
        sign in page for sign in ("<script", "<img", "<a ", "<code", "<h1", "<strong>b", "@everyone", "://")
    )


@pytest.mark.parametrize(
    ("gates", "failures", "errors"),
    [([{"pass_rate": 0.5}], 0, 0), ([{"pass_rate": 1}], 2, 0), ([{"pass_rate": 0.9}], 0, 1), (None, 0, 1)],
)
def test_junit_is_red_exactly_when_the_run_does_not_ship(project, gates, failures, errors):
    run = project.suite(cases=scripted_cases([0, 0, 1]), gates=gates).cli("run", "--junit", "-")
    root = ElementTree.fromstring(run.out)
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("4", str(failures), str(errors))
    assert len({(test.get("classname"), test.get("name")) for test in root.iter("testcase")}) == 4
    assert (run.code == 0) == (failures + errors == 0)


def test_json_has_the_promised_fields(project):
    run = project.suite(owner="Head of support", cases=scripted_cases([0, 1]), repeats=2).run()
    assert {
        "format": 1,
        "decision": "hold",
        "owner": "Head of support",
        "calls": 4,
        "comparisons": [],
    }.items() <= run.report.items()
    assert {"name", "target", "status", "value", "low", "high", "limit", "reason"} <= set(
        run.report["gates"][0]
    )
    assert (run.target["pass_all_k"], run.target["pass_any_k"]) == (
        {"1": 0.75, "2": 0.5},
        {"1": 0.75, "2": 1},
    )
    assert run.target["checks"] == {"equals": {"passed": 3, "failed": 1, "errors": 0}}


@pytest.mark.slow
def test_the_summary_fits_a_screen_however_much_failed(project):
    run = project.suite(
        ECHO, cases=[{"input": f"{index} " + "long\n" * 900} for index in range(200)], repeats=1
    ).cli("run")
    assert len(run.out.splitlines()) < 30
    assert len(run.out) < 2500


def test_a_ship_names_the_cases_that_never_pass(project):
    run = project.suite(cases=scripted_cases([0] * 19 + [9]), gates=[{"pass_rate": 0.8}]).run()
    assert run.code == 0
    assert "Never passed: c19\n" in run.err


def test_too_few_cases_give_no_range_for_other_inputs(project):
    assert "Other inputs: too few cases to say: the suite has 1" in project.suite().cli("run").out


def test_a_rate_that_differs_from_the_count_is_explained(project):
    rows = [{"id": "a", "output": "bad"}] * 9 + [{"id": "b", "output": "good"}]
    project.rows("rows.jsonl", rows)
    shown = project.suite(target={"recorded": "rows.jsonl"}, cases=None).cli("run").out
    assert "Pass rate:    50%, not 10%: some cases ran more often than others" in shown


def test_a_recheck_does_not_claim_to_run_trials(project):
    assert "Running up to 5 trials" in project.suite().cli("run").err
    assert project.cli("recheck").err == "Checking 5 saved answers. No target is called\n"


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        (
            {"cases": [{"input": "a:4"}, {"input": "b:0", "blocker": True}]},
            "take in 5 trials of blocker cases, and the gates' rates do not",
        ),
        (
            {"cases": scripted_cases([0, 3, 99]), "repeats": "auto", "gates": [{"pass_rate": 0.9}]},
            "some cases were run more often than others, so these counts differ from the gates' rates",
        ),
    ],
)
def test_a_gate_that_differs_from_the_count_is_explained(project, keys, note):
    assert note in project.suite(**keys).cli("run", "--seed", 1).out


TWO_VERSIONS = """
def old(text, context):
    return "bad" if context.repeat == 1 else "good"

def new(text):
    return "bad" if "zh" in text else "good"
"""


def two_versions(project, **keys):
    cases = [{"id": name, "input": name, "tags": [name[:2]]} for name in ("de1", "de2", "zh1", "zh2")]
    targets = {"old": "bot.py:old", "new": "bot.py:new"}
    keys |= {"target": None, "targets": targets, "baseline": "old", "gates": [{"max_drop": 0.05}]}
    return project.suite(TWO_VERSIONS, cases=cases, **keys).cli("run", "--seed", 1, "--html", "r.html").out


@pytest.mark.slow
@pytest.mark.parametrize(("repeats", "is_too_thin"), [("auto", True), (20, False)])
def test_a_slice_with_too_few_trials_says_so_in_place_of_figures(project, repeats, is_too_thin):
    printed = two_versions(project, repeats=repeats)
    assert ("Too few trials to compare by themselves: tags zh, tags de." in printed) is is_too_thin
    assert ("tags zh: " in printed) is not is_too_thin
    assert ("Too few trials" in Path("r.html").read_text("utf-8")) is is_too_thin


@pytest.mark.slow
def test_a_note_on_the_baselines_counts_comes_with_them(project):
    figures = two_versions(project, repeats="auto").partition("Figures of old\n")[2].splitlines()
    assert [line.split()[0] for line in figures[:2]] == ["Overall:", "Note:"]


def test_a_case_in_full_starts_with_the_candidate(project):
    two_versions(project, repeats=1)
    printed = project.cli("show", "zh1").out
    assert printed.index("new, trial 1: FAILED") < printed.index("old, trial 1: passed")


@pytest.mark.parametrize("gates", [[], [{"max_variation_drop": 0.1}]])
def test_a_variation_that_is_worse_says_why_the_run_ships(project, gates):
    keys = {"cases": [{"input": "good"}], "variations": ["upper_case"], "repeats": 10}
    printed = project.suite(ECHO, gates=[{"pass_rate": 0.5}, *gates], **keys).cli("run").out
    assert "upper_case  worse" in printed
    assert ("holds a release only if" in printed) is (not gates)
