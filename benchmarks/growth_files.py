"""The files that `growth.py` gives to the commands: the same rows in each format that nofluke reads."""

import csv
import json
import random
import string
import sys
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow.parquet
import xlsxwriter

Row = dict[str, Any]

BOT = """
import nofluke

def answer(question):
    return f"The answer is good for 30 days. You asked: {question}"

def cheap(question):
    return nofluke.Reply(answer(question), cost=0.001)

def dear(question):
    return nofluke.Reply(answer(question), cost=0.002)
"""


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
    write_tables(folder, rows)
    write_exports(folder, rows)
    write_cases(folder, size)


def write_tables(folder: Path, rows: list[Row]) -> None:
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    write_lines(folder / "rows.jsonl", rows)
    (folder / "rows.json").write_text(json.dumps(rows, indent=1))
    (folder / "rows.yaml").write_text("".join(f"- {json.dumps(row)}\n" for row in rows))
    write_lines(folder / "traces.jsonl", map(trace, rows))
    write_lines(folder / "events.jsonl", ({**row, "version": "new"} for row in rows))
    write_csv(folder / "rows.csv", rows)
    with xlsxwriter.Workbook(folder / "rows.xlsx") as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(table):
            sheet.write_row(number, 0, cells)


def write_exports(folder: Path, rows: list[Row]) -> None:
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "rows.parquet")
    write_lines(folder / "langsmith.jsonl", map(langsmith_run, rows))
    write_lines(folder / "langfuse.jsonl", map(langfuse_observation, rows))
    write_csv(folder / "langfuse.csv", list(map(langfuse_table_row, rows)))
    header = {"version": 2, "status": "success", "eval": {"task": "growth"}}
    samples = list(map(inspect_sample, rows))
    (folder / "inspect.json").write_text(json.dumps({**header, "samples": samples}))
    with zipfile.ZipFile(folder / "inspect.eval", "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))


def write_cases(folder: Path, size: int) -> None:
    """The questions are of random words, so that none is dropped as a near-duplicate of another."""
    generator = random.Random(0)
    words = ["".join(generator.choices(string.ascii_lowercase, k=6)) for _ in range(5000)]
    cases = [{"id": f"c{n}", "input": " ".join(generator.choices(words, k=8))} for n in range(size)]
    (folder / "bot.py").write_text(BOT)
    write_lines(folder / "cases.jsonl", cases)
    write_lines(folder / "chats.jsonl", ({"messages": [said("user", case["input"])]} for case in cases))
    drafts = [{**case, "suggested_by": "openai:scripted", "accepted_by": ""} for case in cases]
    write_csv(folder / "drafts.csv", drafts)
    write_lines(folder / "drafts.jsonl", drafts)
    (folder / "drafts.yaml").write_text("".join(map(yaml_entry, drafts)))


def write_lines(path: Path, rows: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_csv(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def yaml_entry(row: Row) -> str:
    return "- " + "  ".join(f"{name}: {json.dumps(value)}\n" for name, value in row.items())


def said(role: str, text: str) -> Row:
    return {"role": role, "content": text}


def trace(row: Row) -> object:
    said = [{"role": "assistant", "parts": [{"type": "text", "content": row["output"]}]}]
    values = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(said), "topic": "a"}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
    span = {"traceId": f"{row['id']:032}", "spanId": "1", "attributes": attributes}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def langsmith_run(row: Row) -> Row:
    return {
        "id": f"run-{row['id']}",
        "trace_id": f"run-{row['id']}",
        "name": "answer",
        "run_type": "chain",
        "inputs": {"question": row["input"]},
        "outputs": {"output": row["output"]},
    }


def langfuse_observation(row: Row) -> Row:
    return {
        "id": f"call-{row['id']}",
        "traceId": f"trace-{row['id']}",
        "type": "GENERATION",
        "parentObservationId": None,
        "input": [said("user", row["input"])],
        "output": said("assistant", row["output"]),
    }


def langfuse_table_row(row: Row) -> Row:
    """Langfuse's page writes each cell as JSON."""
    cells = {name: row[name] for name in ("id", "input", "output")}
    cells |= {"tags": [], "metadata": {"topic": row["topic"]}, "sessionId": "", "bookmarked": False}
    return {name: json.dumps(value) for name, value in cells.items()}


def inspect_sample(row: Row) -> Row:
    output = {"choices": [{"message": said("assistant", row["output"])}]}
    return {"id": row["id"], "epoch": 1, "input": row["input"], "target": "good", "output": output}


if __name__ == "__main__":
    write_files(Path(), int(sys.argv[1]))
