"""Suites for the tests of the `label` check."""

LABEL = {"label": "{{ expected }}"}

# The input "a,b" answers a, b, a, b and so on.
CYCLING = """
import nofluke

def answer(text, context):
    answers = text.split(",")
    given = answers[context.repeat % len(answers)]
    if given == "crash":
        raise ValueError("broken")
    return given
"""


def answered(*groups, **fields):
    """Recorded rows with one trial a case. A group is (expected, output, count); no output is no evidence."""
    pairs = [(expected, output) for expected, output, count in groups for _ in range(count)]
    return [
        {"id": f"c{index}", "input": f"text {index}", "expected": expected, **fields}
        | ({} if output is None else {"output": output})
        for index, (expected, output) in enumerate(pairs)
    ]


def recorded_classifier(project, rows, **keys):
    project.rows("rows.jsonl", rows)
    usual = {
        "target": {"recorded": "rows.jsonl"},
        "cases": None,
        "checks": [LABEL],
        "gates": [{"min_f1": 0.5}],
    }
    return project.suite(**{**usual, **keys})


def live_classifier(project, *groups, **keys):
    """A group is (expected, the answers that it cycles through, count)."""
    cases = [
        {"id": row["id"], "input": row["output"], "expected": row["expected"]} for row in answered(*groups)
    ]
    return project.suite(CYCLING, **{"cases": cases, "checks": [LABEL], **keys})


def figures_of(run, check="label"):
    return run.target["classification"][check]
