"""Time and memory at ten times the usual size: python benchmarks/growth.py"""

import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import xlsxwriter
from loopback import Usage, measure

USUAL, MOST = 2000, 11  # rows, and the most that ten times as many may multiply either figure by


def write_files(folder: Path, size: int) -> None:
    rows = [
        {
            "id": n,
            "input": f"question {n}",
            "output": f"good {n} " * 20,
            "topic": n % 20,
            "ok": n % 9 > 0,
            "judge": n % 8 > 0,
        }
        for n in range(size)
    ]
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "rows.json").write_text(json.dumps(rows, indent=1))
    (folder / "rows.yaml").write_text("".join(f"- {json.dumps(row)}\n" for row in rows))
    (folder / "traces.jsonl").write_text("\n".join(json.dumps(trace(row)) for row in rows))
    (folder / "events.jsonl").write_text("\n".join(json.dumps({**row, "version": "new"}) for row in rows))
    with (folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    with xlsxwriter.Workbook(folder / "rows.xlsx") as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(table):
            sheet.write_row(number, 0, cells)


def trace(row: dict[str, object]) -> object:
    said = [{"role": "assistant", "parts": [{"type": "text", "content": row["output"]}]}]
    values = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(said), "topic": "a"}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
    span = {"traceId": f"{row['id']:032}", "spanId": "1", "attributes": attributes}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def jobs(size: int) -> Iterator[tuple[str, Usage]]:
    with tempfile.TemporaryDirectory() as folder:

        def nofluke(line: str) -> Usage:
            return measure([sys.executable, "-m", "nofluke", *line.split()], folder)

        write_files(Path(folder), size)
        for name in ("rows.csv", "rows.xlsx", "rows.yaml", "rows.json", "traces.jsonl", "rows.jsonl"):
            suite = {
                "target": {"recorded": name},
                "checks": [{"contains": "good"}],
                "gates": [{"pass_rate": "90%", "by": "topic"}],
                "canary": {"candidate": "new", "control": "old", "limit": "3%"},
            }
            Path(folder, "nofluke.yaml").write_text(json.dumps(suite))
            yield f"`run` on {name}", nofluke(f"run --store {name}.db")
        for line in (
            "recheck",
            "report --html report.html",
            "run",
            "compare",
            "baseline",
            "export -o runs.gz",
        ):
            yield f"`{line.split()[0]}`", nofluke(f"{line} --store rows.jsonl.db")
        yield "`import`", nofluke("import runs.gz")
        yield "`canary`", nofluke("canary --events events.jsonl")
        yield "`judge audit`", nofluke("judge audit rows.csv --human ok --judge judge --by topic")


if __name__ == "__main__":
    print("| Job | CPU | Peak memory |\n|---|---|---|")
    worst = 0.0
    for (name, small), (_, large) in zip(jobs(USUAL), jobs(10 * USUAL), strict=True):
        cpu, memory = large.cpu / small.cpu, large.megabytes / small.megabytes
        print(
            f"| {name} | {cpu:.1f} ({large.cpu:.0f} s) | {memory:.1f} ({large.megabytes:.0f} MB) |",
            flush=True,
        )
        worst = max(worst, cpu, memory)
    sys.exit(worst > MOST)
