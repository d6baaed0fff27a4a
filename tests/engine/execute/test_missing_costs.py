"""A limit on cost that cannot be enforced says so: in the plan, at the first trial, and in the report."""

import pytest

import nofluke

BOT = """
import sys, nofluke

def answer(text):
    print("called", file=sys.stderr)
    if text == "silent":
        return "good"
    output_tokens = None if text == "half" else 100
    model = None if text == "nameless" else text
    return nofluke.Reply("good", input_tokens=1000, output_tokens=output_tokens, model=model)
"""
BUDGET = {"budget": {"cost": 1}}
PRICED = {"python": "bot.py:answer", "price": {"input": 1, "output": 10}}
UNENFORCED = "cannot be enforced"


def suite(project, *inputs, **keys):
    cases = [{"id": f"c{index}", "input": text} for index, text in enumerate(inputs)]
    return project.suite(BOT, **{"cases": cases, "repeats": 2, "concurrency": 1, **keys})


def cost_warnings(finished):
    return [warning for warning in finished.report["warnings"] if UNENFORCED in warning]


def plan_warnings(project):
    return cost_warnings(project.cli("plan", "--json", "-"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("silent", "It reports no tokens. Return the model's reply"),
        ("通义-7b", 'No price is known for the model "通义-7b". Set `price:'),
        ("nameless", "It has tokens, and names no model. Set `price:"),
        ("half", 'A call of "half" lacks its input or output tokens'),
    ],
)
def test_the_first_trial_without_a_cost_gets_one_warning_with_its_cause(project, text, cause):
    finished = suite(project, text, **BUDGET).run()
    (warning,) = cost_warnings(finished)
    assert "the cost budget cannot be enforced" in warning
    assert cause in warning
    assert finished.err.count(f"Warning: {warning}") == 1
    assert finished.err.split(f"Warning: {warning}")[0].count("called") == 1
    assert cost_warnings(project.cli("report", "--json", "-")) == [warning]


def test_each_limit_is_named(project):
    limits = {"checks": [{"max_cost": 1}], "gates": [{"max_mean_cost": 1}]}
    (warning,) = cost_warnings(suite(project, "silent", **limits).run())
    assert "max_mean_cost and max_cost cannot be enforced" in warning


def test_a_trial_that_no_limit_reads_needs_no_cost(project):
    cases = [{"input": "silent"}, {"input": "gpt-4o-mini", "checks": [{"max_cost": 1}]}]
    finished = suite(project, cases=cases).run()
    assert UNENFORCED not in finished.err
    assert finished.target["trials_without_cost"] == 2
    assert "$0.00042 besides 2 trials with no cost" in " ".join(finished.err.split())


def test_python_gets_the_warning_in_its_log_and_its_report(project, caplog):
    suite(project, "silent", **BUDGET)
    report = nofluke.run("nofluke.yaml")
    assert caplog.text.count(UNENFORCED) == 1
    assert sum(UNENFORCED in warning for warning in report.warnings) == 1


def test_a_plan_warns_until_a_run_or_a_price_shows_that_there_will_be_a_cost(project):
    assert plan_warnings(suite(project, "ours")) == []
    (before_any_run,) = plan_warnings(suite(project, "ours", **BUDGET))
    assert "no run has shown one yet" in before_any_run

    suite(project, "gpt-4o-mini", "ours").run()
    (after_a_run,) = plan_warnings(suite(project, "ours", **BUDGET))
    assert 'No price is known for the model "ours"' in after_a_run
    assert plan_warnings(suite(project, "ours", target=PRICED, **BUDGET)) == []

    suite(project, "gpt-4o-mini").run()
    assert plan_warnings(suite(project, "gpt-4o-mini", **BUDGET)) == []


def test_a_plan_reads_recorded_rows_which_spend_no_budget(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "good", "cost": 1}, {"id": "a", "output": "good"}])
    target = {"recorded": "rows.jsonl"}
    assert plan_warnings(project.suite(target=target, **BUDGET)) == []
    assert project.run().report["spent"] == 0
    (warning,) = plan_warnings(project.suite(target=target, gates=[{"max_mean_cost": 1}]))
    assert "Give each row a `cost`" in warning


def test_a_plan_warns_of_a_budget_below_its_estimate(project):
    def plan_under(budget):
        return suite(project, "ours", target=PRICED, budget={"cost": budget}).cli("plan").out

    assert "`price` needs replies with tokens" in plan_under(1)
    project.run()
    assert "is below the estimate of $0.004" in plan_under(0.003)
    assert "is below the estimate" not in plan_under(0.004)
    assert "what the last run paid" in plan_under(1)


def test_a_recheck_says_that_it_keeps_the_costs_that_were_paid(project):
    suite(project, "ours", target=PRICED).run()
    assert "changed since" not in project.cli("recheck").out
    dearer = {**PRICED, "price": {"input": 100, "output": 1000}}
    suite(project, "ours", target=dearer, gates=[{"max_mean_cost": 0.01}])
    finished = project.cli("recheck", "--json", "-")
    assert finished.target["cost"] == pytest.approx(0.004)
    assert any("`price` that was set or changed since" in warning for warning in finished.report["warnings"])


def test_a_recheck_does_not_ask_for_a_price_that_is_set(project):
    suite(project, "ours").run()
    finished = suite(project, "ours", target=PRICED, gates=[{"max_mean_cost": 1}]).cli(
        "recheck", "--json", "-"
    )
    (warning,) = cost_warnings(finished)
    assert "before `price` was set" in warning
    assert "Set `price" not in finished.out + finished.err
