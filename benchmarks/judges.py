"""The built-in judges on a real model, against people's labels.

NOFLUKE_TEST_DATA=… NOFLUKE_TEST_MODEL_URL=… python benchmarks/judges.py [ANSWERS] [PAIRS]
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

DATA = Path(os.environ["NOFLUKE_TEST_DATA"])
JUDGE = {
    "model": "openai:local",
    "base_url": os.environ["NOFLUKE_TEST_MODEL_URL"],
    "params": {"temperature": 0, "max_tokens": 200},
}
CORRECT = "The output answers the question, and agrees with one of these right answers: {{ expected }}"
LONGEST_PAIR = 500  # characters


def nofluke(folder, *arguments):
    command = [sys.executable, "-m", "nofluke", *arguments]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False).stdout


def project(folder, rows, check):
    (folder / "rows.json").write_text(json.dumps(rows))
    suite = {
        "target": {"recorded": "rows.json"},
        "judge": JUDGE,
        "checks": [check],
        "concurrency": 1,
        "timeout": "10m",
    }
    (folder / "nofluke.yaml").write_text(json.dumps(suite))


def rubric(folder, count):
    with (DATA / "nq301/labels.csv").open(encoding="utf-8") as file:
        chosen = random.Random(0).sample(list(csv.DictReader(file)), count)
    rows = [{"input": row["question"], "expected": row["gold"], "output": row["answer"]} for row in chosen]
    project(
        folder, [{"id": index, **row} for index, row in enumerate(rows)], {"rubric": {"correct": CORRECT}}
    )
    labels = [{**row, "verdict": source["human"]} for row, source in zip(rows, chosen, strict=True)]
    (folder / "labels.json").write_text(json.dumps(labels))
    nofluke(folder, "judge", "labels", "labels.json", "--rater", "nq301")
    print(nofluke(folder, "judge", "calibrate", "--probes", "0"))


def prefers(folder, count):
    pairs = json.loads((DATA / "llmbar/Natural/dataset.json").read_text())
    short = [p for p in pairs if len(p["input"] + p["output_1"] + p["output_2"]) <= LONGEST_PAIR][:count]
    rows = [
        {"id": i, "input": p["input"], "output": p["output_1"], "expected": p["output_2"]}
        for i, p in enumerate(short)
    ]
    project(folder, rows, {"prefers": "expected", "trust": "uncalibrated"})
    target = json.loads(nofluke(folder, "run", "--json", "-"))["targets"]["target"]
    results = Counter(
        "undecided"
        if case["errors"]
        else "right"
        if bool(case["passed"]) == (pair["label"] == 1)
        else "wrong"
        for case, pair in zip(target["cases"], short, strict=True)
    )
    print(f"prefers, on {len(short)} pairs: {dict(results)}; {target['judges']['prefers']}")
    for index in range(len(short)):
        print(nofluke(folder, "show", str(index)).splitlines()[-1])


if __name__ == "__main__":
    answers, pairs = (*map(int, sys.argv[1:]), *(60, 12)[len(sys.argv) - 1 :])
    for measure, size in ((rubric, answers), (prefers, pairs)):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), size)
