import shutil
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.labels import LABEL, answered, figures_of, recorded_classifier

LABELS = ["billing", "退款", "Rückgabe", "other"]
TICKETS = [("billing", "billing", 3), ("billing", "other", 2), ("other", "other", 4), ("other", "Hello!", 1)]

cases = st.tuples(st.sampled_from(LABELS), st.lists(st.sampled_from([*LABELS, "?"]), min_size=1, max_size=3))


@pytest.mark.slow
@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(cases, min_size=1, max_size=15))
def test_the_figures_are_those_of_scikit_learn(project, cases):
    from sklearn import metrics

    rows = [
        {"id": f"c{index}", "expected": expected, "output": output}
        for index, (expected, outputs) in enumerate(cases)
        for output in outputs
    ]
    shutil.rmtree(project.folder / ".nofluke", ignore_errors=True)
    figures = figures_of(recorded_classifier(project, rows, gates=None).run())

    truth, answers = [row["expected"] for row in rows], [row["output"] for row in rows]
    trials = Counter(row["id"] for row in rows)
    labels = sorted(set(truth))
    options = {"labels": labels, "sample_weight": [1 / trials[row["id"]] for row in rows], "zero_division": 0}
    by_label = metrics.precision_recall_fscore_support(truth, answers, **options)
    for name, theirs in zip(("precision", "recall", "f1", "support"), by_label, strict=True):
        assert [figures["labels"][label][name] or 0 for label in labels] == pytest.approx(list(theirs))
    macro = metrics.precision_recall_fscore_support(truth, answers, average="macro", **options)[:3]
    assert [figures[f"macro_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(macro)

    answers = [answer if answer in labels else "(not a label)" for answer in answers]
    columns = [*labels, "(not a label)"]
    matrix = [[figures["confusion"][label].get(column, 0) for column in columns] for label in labels]
    assert matrix == metrics.confusion_matrix(truth, answers, labels=columns)[:-1].tolist()


def test_the_commonest_mix_ups_come_first_with_an_example(project):
    first, second = figures_of(recorded_classifier(project, answered(*TICKETS)).run())["mix_ups"]
    assert first == {
        "expected": "billing",
        "answered": "other",
        "trials": 2,
        "cases": 2,
        "example_case": "c3",
        "input": "text 3",
        "output": "other",
    }
    assert (second["answered"], second["output"]) == ("(not a label)", "Hello!")


def test_the_figures_outlive_pruning_and_travel_in_a_bundle(project, any_store):
    run = recorded_classifier(project, answered(*TICKETS)).run()
    assert project.cli("export", "--output", "runs.jsonl.gz").code == 0
    assert project.cli("import", "runs.jsonl.gz", "--store", "other").code == 0
    assert figures_of(project.cli("report", "--json", "-", "--store", "other")) == figures_of(run)
    project.run()
    assert project.cli("prune", "--keep", 1).code == 0
    pruned = figures_of(project.cli("report", run.report["run"], "--json", "-"))
    assert (pruned["mix_ups"][0]["output"], pruned["labels"]) == (None, figures_of(run)["labels"])


def test_held_back_cases_are_counted_and_give_away_no_label_and_no_text(project):
    cases = [
        {"id": "a", "input": "open", "expected": "billing"},
        {"id": "b", "input": "hidden text", "expected": "hidden label", "holdout": True},
    ]
    project.suite("def answer(text):\n    return 'billing'", cases=cases, checks=[LABEL], repeats=1)
    run = project.run("--holdout", "--markdown", "report.md")
    assert figures_of(run)["confusion"] == {"billing": {"billing": 1}, "held back 1": {"billing": 1}}
    assert "hidden" not in run.out + run.err + (project.folder / "report.md").read_text()
    assert "hidden label" in figures_of(project.cli("report", "--reveal", "--json", "-"))["labels"]
