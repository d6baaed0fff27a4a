"""Time and memory at ten times the usual size: python benchmarks/growth.py [PART ...]"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loopback import Usage, measure

USUAL, MOST = 2000, 11  # rows, and the most that ten times as many may multiply either figure by

Jobs = Iterator[tuple[str, Usage]]


def nofluke(folder: Path, line: str) -> Usage:
    return measure([sys.executable, "-m", "nofluke", *line.split()], str(folder))


def write_suite(folder: Path, **keys: Any) -> None:
    suite = {"checks": [{"contains": "good"}], "gates": [{"pass_rate": "90%"}], **keys}
    (folder / "nofluke.yaml").write_text(json.dumps(suite))


def write_recorded_suite(folder: Path, name: str) -> None:
    write_suite(
        folder,
        target={"recorded": name},
        gates=[{"pass_rate": "90%", "by": "topic"}],
        canary={"candidate": "new", "control": "old", "limit": "3%"},
    )


def write_live_suite(folder: Path, **keys: Any) -> None:
    usual = {"target": {"python": "bot.py:answer"}, "cases": "cases.jsonl", "repeats": 1}
    write_suite(folder, **{**usual, **keys})


def tables(folder: Path) -> Jobs:
    for name in ("rows.csv", "rows.xlsx", "rows.yaml", "rows.json", "traces.jsonl", "rows.jsonl"):
        write_recorded_suite(folder, name)
        yield f"`run` on {name}", nofluke(folder, f"run --store {name}.db")


def exports(folder: Path) -> Jobs:
    services = ("langsmith.jsonl", "langfuse.jsonl", "langfuse.csv")
    for name in ("rows.parquet", "inspect.json", "inspect.eval", *services):
        write_suite(folder, target={"recorded": name})
        yield f"`run` on {name}", nofluke(folder, f"run --store {name}.db")


def stored_runs(folder: Path) -> Jobs:
    write_recorded_suite(folder, "rows.jsonl")
    nofluke(folder, "run")
    for line in ("recheck", "report --html report.html", "run", "compare", "baseline", "export -o runs.gz"):
        yield f"`{line.split()[0]}`", nofluke(folder, line)
    yield "`import`", nofluke(folder, "import runs.gz --store imported.db")
    yield "`canary`", nofluke(folder, "canary --events events.jsonl")
    yield "`judge audit`", nofluke(folder, "judge audit rows.csv --human ok --judge judge --by topic")


def live_target(folder: Path) -> Jobs:
    write_live_suite(folder)
    yield "`plan`", nofluke(folder, "plan")
    yield "`run` on a Python target", nofluke(folder, "run")
    yield "`show`", nofluke(folder, "show")
    for suffix in ("csv", "xlsx"):
        yield f"`report --trials` as {suffix}", nofluke(folder, f"report --trials trials.{suffix}")
    yield "`mutate`", nofluke(folder, "mutate")
    yield "`try`", nofluke(folder, "try")
    yield "`try --case`", nofluke(folder, "try --case c7")


def schedules(folder: Path) -> Jobs:
    write_live_suite(folder, variations=["typos"])
    yield "`run` with `variations`", nofluke(folder, "run --store varied.db")
    write_live_suite(folder, target={"matrix": {"python": ["bot.py:cheap", "bot.py:dear"]}})
    yield "`choose`", nofluke(folder, "choose --store choice.db")
    write_live_suite(folder, baseline={"file": "baseline.json"}, gates=[{"max_drop": "5%"}])
    yield "`baseline --collect`", nofluke(folder, "baseline --collect --store baseline.db")


def cases(folder: Path) -> Jobs:
    for name in ("drafts.csv", "drafts.jsonl", "drafts.yaml"):
        write_live_suite(folder, cases=name)
        yield f"`cases accept` on {name}", nofluke(folder, "cases accept --all --by QA")
    write_live_suite(folder)
    yield "`cases add`", nofluke(folder, "cases add Hello")
    # Half of the rows fail the check, and become cases. The gate lets the run ship all the same.
    failing = {"checks": [{"matches": "[0-4] "}], "gates": [{"pass_rate": "40%"}]}
    write_suite(folder, target={"recorded": "rows.jsonl"}, **failing)
    nofluke(folder, "run")
    write_live_suite(folder)
    yield "`cases add --run`", nofluke(folder, "cases add --run latest")
    yield "`init --from` a log", nofluke(folder, "init new --from chats.jsonl")


PARTS = {
    "tables": tables,
    "exports": exports,
    "stored": stored_runs,
    "live": live_target,
    "schedules": schedules,
    "cases": cases,
}


def jobs(parts: list[str], size: int) -> Jobs:
    # Another process writes the files, since a command's peak memory is never under that of its parent.
    writer = [sys.executable, str(Path(__file__).with_name("growth_files.py").resolve()), str(size)]
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            measure(writer, folder)
            yield from PARTS[part](Path(folder))


if __name__ == "__main__":
    parts = sys.argv[1:] or list(PARTS)
    if unknown := set(parts) - PARTS.keys():
        sys.exit(f"unknown part {unknown.pop()}. Choose from: {', '.join(PARTS)}")
    print("| Job | CPU | Peak memory |\n|---|---|---|")
    worst = 0.0
    for (name, small), (_, large) in zip(jobs(parts, USUAL), jobs(parts, 10 * USUAL), strict=True):
        cpu, memory = large.cpu / small.cpu, large.megabytes / small.megabytes
        print(
            f"| {name} | {cpu:.1f} ({large.cpu:.0f} s) | {memory:.1f} ({large.megabytes:.0f} MB) |",
            flush=True,
        )
        worst = max(worst, cpu, memory)
    sys.exit(worst > MOST)
