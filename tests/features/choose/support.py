"""Suites of scripted targets, and of recorded ones."""

from tests.support import verdicts

# A target fails the cases numbered below `failing`. On the case "guard" it fails from the repeat `leaks` on.
MODEL = """
import os, pathlib, time, nofluke

def answer(text, context):
    with open("calls", "a") as log:
        log.write(f"{name} {{context.case}} {{context.repeat}}\\n")
    {before}
    if context.case == "guard":
        is_good = context.repeat < {leaks}
    else:
        is_good = int(text) >= {failing}
    return nofluke.Reply("good" if is_good else "bad", cost={cost})
"""
GUARD = {"id": "guard", "input": "guard", "blocker": True}


def model(cost, failing=0, leaks=99, before="pass"):
    return {"cost": cost, "failing": failing, "leaks": leaks, "before": before}


def live_suite(project, models, cases=20, more_cases=(), **keys):
    targets = {}
    for number, (name, options) in enumerate(models.items()):
        project.write(f"model{number}.py", MODEL.format(name=name, **options))
        targets[name] = {"python": f"model{number}.py:answer"}
    numbered = [{"id": f"c{index}", "input": str(index)} for index in range(cases)]
    return project.suite(
        target=None, targets=targets, cases=[*numbered, *more_cases], **{"gates": None, **keys}
    )


def recorded_suite(project, rows_by_name, **keys):
    for name, rows in rows_by_name.items():
        project.rows(f"{name}.jsonl", rows)
    targets = {name: {"recorded": f"{name}.jsonl"} for name in rows_by_name}
    usual = {"cases": None, "checks": [{"recorded": "ok"}], "gates": None}
    return project.suite(target=None, targets=targets, **{**usual, **keys})


def rows(cost, failing=0, cases=20, repeats=5, **fields):
    return verdicts([0] * failing + [repeats] * (cases - failing), repeats, cost=cost, **fields)


def choose(project, *arguments, margin="20%"):
    return project.cli("choose", "--json", "-", *(["--margin", margin] if margin else []), *arguments)


def statuses(finished):
    return {name: target["status"] for name, target in finished.report["targets"].items()}


def calls(project):
    log = project.folder / "calls"
    return log.read_text().splitlines() if log.exists() else []
