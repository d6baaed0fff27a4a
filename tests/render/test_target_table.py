"""Several targets give one table, in every report."""

import re
from xml.etree import ElementTree

import pytest

from nofluke.render.columns import aligned, width_of, wrapped
from nofluke.render.target_table import rounded_dollars
from tests.support import scores, verdicts


def run_targets(project, rows_by_target, *flags, **keys):
    for number, rows in enumerate(rows_by_target.values()):
        project.rows(f"{number}.jsonl", rows)
    targets = {name: {"recorded": f"{number}.jsonl"} for number, name in enumerate(rows_by_target)}
    usual = {"checks": [{"recorded": "ok"}], "gates": [{"pass_rate": "70%"}]}
    return project.suite(target=None, targets=targets, cases=None, **{**usual, **keys}).run(*flags)


def passing(count, trials=1, **fields):
    """Rows for 40 cases, of which this many pass."""
    return verdicts([trials] * count + [0] * (40 - count), trials, **fields)


def table_of(text):
    return re.search(r"^Target  .*?(?=\n[^\n]* each\. Cost)", text, re.DOTALL | re.MULTILINE)[0].splitlines()


def test_each_format_has_a_row_for_each_target_on_one_scale(project):
    rows = {
        "small": passing(20, cost=0.000208682, latency=0.25),
        "大模型": passing(40, trials=2, cost=0.0125, latency=3),
        "local": passing(38),
    }
    done = run_targets(project, rows, "--markdown", "r.md", "--junit", "r.xml", baseline="local")
    table = table_of(done.err)
    assert table == [
        "Target  Pass rate        30%                    100%     Cost  Latency  Gates",
        "small   50.0% 33.8-66.2  .======o======.............    $0.21   0.25 s  FAIL",
        "大模型   100% 95.5-100   ........................==o   $12.50   3.00 s  pass",
        "local   95.0% 83.1-99.4  ....................====o==  unknown  unknown  baseline",
    ]
    assert "40 to 80 trials each" in done.err
    assert "Figures of" not in done.err
    costs = [target["mean_cost"] for target in done.report["targets"].values()]
    assert costs == [pytest.approx(0.000208682), pytest.approx(0.0125), None]

    markdown = (project.folder / "r.md").read_text()
    assert "| small | 50.0% (33.8-66.2) | 20 of 40 | \\$0.21 | 0.25 s | **FAIL**: pass_rate |" in markdown
    suites = ElementTree.parse(project.folder / "r.xml").getroot()
    assert [table_of(suite.findtext("system-out")) for suite in suites[:1]] == [table]
    assert [suite.find("*/property[@name='mean_cost']").get("value") for suite in suites][1:] == [
        "0.0125",
        "unknown",
    ]


def test_six_targets_fit_a_screen_and_say_how_to_choose(project):
    counts = (10, 12, 14, 16, 39, 40)
    done = run_targets(project, {f"model-{count}": passing(count, cost=count) for count in counts})
    assert done.code == 1
    assert len(done.err.splitlines()) <= 32
    assert re.search(
        r"FAIL +pass_rate +model-10: 25%.*\n.*model-12: 30%.*\n.*also model-14, model-16\n", done.err
    )
    assert re.search(r"pass +pass_rate +model-39, model-40\n", done.err)
    assert re.search(r"109 trials +5 targets +recorded", done.err)
    one, choose, _ = done.report["next_steps"]
    assert one.endswith("nofluke run --target model-40")
    assert choose.endswith("nofluke choose --margin 5%")
    assert project.run("--target", "model-40").code == 0


def test_the_advice_to_choose_goes_by_what_is_known(project):
    timed = run_targets(project, {"a": passing(10, latency=1), "b": passing(12, latency=2)})
    assert timed.report["next_steps"][0].endswith("nofluke choose --margin 5% --by latency")
    assert "nofluke choose" not in run_targets(project, {"a": passing(10), "b": passing(12)}).err


def test_candidates_that_do_alike_get_no_advice_to_choose(project):
    assert run_targets(project, {"a": passing(40), "b": passing(40)}).report["next_steps"] == []


def test_every_failed_blocker_is_listed_first_with_its_example(project):
    rows = {f"m{number}": passing(10, safe=True) for number in range(6)}
    for number in range(1, 6):
        rows[f"m{number}"][number]["safe"] = False
    checks = [{"recorded": "ok"}, {"recorded": "safe", "blocker": True}]
    gate_lines = run_targets(project, rows, checks=checks).err.split("\n\n")[1].splitlines()
    for number, (line, example) in enumerate(zip(gate_lines[0:10:2], gate_lines[1:10:2], strict=True), 1):
        assert line.split()[:3] == ["FAIL", "blockers", f"m{number}:"]
        assert example.strip() == f"c{number}: safe is false"
    assert gate_lines[10].split()[:2] == ["FAIL", "pass_rate"]


def test_a_lone_candidate_keeps_its_figures_and_its_comparison(project):
    text = run_targets(project, {"old": passing(40), "new": passing(30)}, baseline="old").err
    assert len(table_of(text)) == 3
    assert "Figures of old" not in text
    for kept in (
        "new: pass_rate",
        "Figures of new",
        "30 of 40 trials passed",
        "Never passed",
        "new against old",
    ):
        assert kept in text


def test_a_suite_of_scores_shows_their_mean(project):
    rows = {"a": scores([0.2, 0.4] * 20), "b": scores([0.7, 0.9] * 20)}
    head, a, b = table_of(
        run_targets(project, rows, checks=[{"recorded_score": "q", "name": "q"}], gates=None).err
    )
    assert (head.split()[1:3], a.split()[1], b.split()[1]) == (["Mean", "q"], "0.3", "0.8")


def test_long_and_hostile_names_stay_whole_and_inert_within_80_columns(project):
    rows = {"n" * 70: passing(1), "a|<b>\x1b[2J\nSHIP": passing(2), "c": passing(3)}
    done = run_targets(project, rows, "--markdown", "r.md")
    table = table_of(done.err)
    assert table[1] == "n" * 70
    assert table[3].startswith("a|<b>\\x1b[2J\\nSHIP ")
    assert max(map(width_of, table)) <= 80
    assert "<b>" not in (project.folder / "r.md").read_text()


def test_a_cost_that_leaves_out_trials_says_so(project):
    partly_priced = passing(40, cost=0.001)
    del partly_priced[0]["cost"]
    text = run_targets(project, {"a": partly_priced, "b": passing(40, cost=0)}).err
    assert [row.split()[-3] for row in table_of(text)[1:]] == ["$1.00", "$0"]
    assert "The cost leaves out trials that have none: a (1)." in text


@pytest.mark.parametrize(
    ("amount", "text"),
    [(1234.5, "$1,234"), (4.1, "$4.10"), (0.05, "$0.05"), (0.0042123, "$0.0042"), (2e-7, "$0.0000002")],
)
def test_an_amount_has_few_digits(amount, text):
    assert rounded_dollars(amount) == text


def test_columns_and_lines_count_a_chinese_character_twice():
    assert aligned([["Label", "F1"], ["退款", "0.91"]], right={1}) == ["Label    F1", "退款   0.91"]
    assert wrapped("退款退款 退款 ab", 10) == ["退款退款", "退款 ab"]


def test_a_note_on_several_targets_is_said_once(project):
    rows = [*passing(40), {"id": "unchecked"}]
    text = run_targets(project, {"a": rows, "b": rows, "c": rows}).err
    assert text.count("no evidence from 1 trial") == 1
    assert "- every target: no evidence from 1 trial" in text


def test_several_candidates_still_say_what_the_run_spent(project, server):
    varied = server.model(matrix={"system": ["a", "b"]}, price={"input": 100, "output": 0})
    assert re.search(r"Spent: +\$0.20 on this run", project.suite(target=varied, repeats=1).run().err)
