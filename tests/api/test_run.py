import asyncio

import pytest

import nofluke
from nofluke import checks, gates
from tests.support import REPOSITORY, scripted_cases


def test_python_and_yaml_give_the_same_result(project):
    cases = scripted_cases([0, 1, 2])
    from_file = nofluke.run(project.suite(cases=cases, gates=[{"pass_rate": "90%"}]).folder / "nofluke.yaml")
    suite = nofluke.Suite(
        target=nofluke.targets.Python("bot.py:answer"),
        cases=[nofluke.Case(**case) for case in cases],
        checks=[checks.Equals("good")],
        gates=[gates.PassRate("90%")],
    )
    assert nofluke.run(suite).gates == asyncio.run(nofluke.arun(suite)).gates == from_file.gates


def test_raise_unless_ship(project):
    assert nofluke.run(project.suite().folder).raise_unless_ship() is None
    with pytest.raises(AssertionError, match=r"HOLD(.|\n)*is below 100%"):
        nofluke.run(project.suite(cases=scripted_cases([1])).folder).raise_unless_ship()


def test_plain_functions_are_checks(project):
    both = [lambda case, trial: trial.output == case.topic, lambda case, trial: trial.output != case["topic"]]
    report = nofluke.run(
        nofluke.Suite(target=lambda text: text, cases=[{"input": "x", "topic": "x"}], checks=both)
    )
    assert [check.passed for check in report.targets["target"].checks.values()] == [5, 0]


def test_mistakes_raise_at_once():
    with pytest.raises(nofluke.SuiteError, match=r"90% or 0\.9"):
        gates.PassRate(90)
    with pytest.raises(nofluke.SuiteError, match='Did you mean "ignore_case"'):
        checks.Contains("x", ignorecase=True)
    with pytest.raises(TypeError, match="unknown option 'repeat'"):
        nofluke.run(repeat=3)


@pytest.mark.slow
def test_a_plugin_adds_a_check_and_a_target_through_an_entry_point(project, monkeypatch):
    project.write("site/shout-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: shout\nVersion: 1\n")
    project.write("site/shout-1.dist-info/entry_points.txt", "[nofluke.kinds]\nshout = shout\n")
    code = (REPOSITORY / "docs/plugins.md").read_text().split("```")[1]
    project.write("site/shout.py", code.removeprefix("python"))
    monkeypatch.setenv("PYTHONPATH", "site")
    cases = [{"input": "two words"}, {"input": "now three words"}]
    run = project.suite(
        target={"shout": "!"}, cases=cases, checks=[{"max_words": 2}, {"contains": "S!"}]
    ).run_apart()
    assert run.counts == (5, 5, 0)
    assert "3 words; the limit is 2" in run.err


def test_a_set_of_texts_forbids_each_of_them():
    check = nofluke.checks.NotContains({"secret", "intern"})
    assert check.entry() == {"not_contains": ["intern", "secret"]}
    assert not nofluke.passes("the secret", check)


def test_a_set_of_tools_forbids_each_of_them():
    assert nofluke.checks.NeverCalls({"refund", "cancel"}).names == ("cancel", "refund")


def test_a_set_under_when_selects_each_of_its_tags():
    assert nofluke.checks.IsJson(when={"de", "zh"}).applies_to(nofluke.Case(input="?", tags="zh"))


def test_a_set_is_refused_where_order_counts():
    with pytest.raises(nofluke.SuiteError, match="a set has no order"):
        nofluke.checks.ToolOrder({"look_up", "refund"})
