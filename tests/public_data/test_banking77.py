import json

import pytest

from tests.labels import LABEL, figures_of

pytestmark = pytest.mark.public_data


def test_every_figure_is_that_of_scikit_learn(project, data):
    from sklearn.metrics import classification_report

    path = data / "banking77/test.jsonl"
    suite = {
        "target": {"recorded": str(path)},
        "cases": None,
        "checks": [LABEL],
        "gates": [{"min_f1": "85%"}],
    }
    run = project.suite(**suite).run()
    figures = figures_of(run)
    assert (run.code, run.target["passed"], len(figures["labels"])) == (0, 2743, 77)
    assert (round(figures["macro_f1"], 6), round(figures["macro_precision"], 6)) == (0.890799, 0.894891)

    rows = [json.loads(line) for line in path.read_text().splitlines()]
    theirs = classification_report(
        [row["expected"] for row in rows], [row["output"] for row in rows], output_dict=True
    )
    for name, label in figures["labels"].items():
        ours = [label["precision"], label["recall"], label["f1"], label["support"]]
        assert ours == pytest.approx(
            [theirs[name][key] for key in ("precision", "recall", "f1-score", "support")]
        )

    lines = run.err.splitlines()
    assert len(lines) < 36
    assert any("balance_not_updated_after_bank_transfer  66% (50–80)" in line for line in lines)
