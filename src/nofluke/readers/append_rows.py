"""Adds rows to a file of cases. What is there keeps its layout and its comments."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from nofluke.core.values import Fields, as_number, as_text, loose, quote
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.tables import dialect_of, header_index


def with_rows(text: str, suffix: str, rows: Sequence[Mapping[str, Any]]) -> str:
    """The text's lines end in a bare newline. Raises ValueError for a layout that cannot be added to."""
    text += "\n" * (bool(text) and not text.endswith("\n"))
    if suffix in (".yaml", ".yml"):
        return _yaml(text, rows)
    if suffix in (".csv", ".tsv", ".tab", ".txt"):
        return _table(text, rows, tabs=suffix in (".tsv", ".tab"))
    if suffix == ".json" and not re.match(r"\{.*\}\n\{", text):
        return _json(text.strip() or "[]", rows)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return text + "".join(_flow(row) + "\n" for row in rows)
    raise ValueError("only YAML, JSON, JSON Lines, CSV and TSV can be added to")


def _flow(value: Any) -> str:
    """JSON, which is YAML too once the characters that YAML forbids are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", text
    )


def _before_the_bracket(text: str, closing: int, rows: Sequence[Mapping[str, Any]], indent: str) -> str:
    head = text[:closing].rstrip()
    comma = "" if head.endswith(("[", ",")) else ","
    return head + comma + ",".join(f"\n{indent}{_flow(row)}" for row in rows) + text[len(head) :]


def _json(text: str, rows: Sequence[Mapping[str, Any]]) -> str:
    if not (ending := re.search(r"\]\s*\}?$", text)):
        raise ValueError("its list of cases must come last")
    indent = re.search(r"\[\n([ \t]*)", text)
    return _before_the_bracket(text, ending.start(), rows, indent[1] if indent else " ") + "\n"


def _yaml(text: str, rows: Sequence[Mapping[str, Any]]) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.nodes import MappingNode, SequenceNode

    node = YAML().compose(text)
    if isinstance(node, MappingNode):
        node = next((value for key, value in node.value if key.value in ("cases", "tests")), node)
    if node is not None and not isinstance(node, SequenceNode):
        raise ValueError("it holds no list of cases")
    if node is not None and node.flow_style:
        return _before_the_bracket(text, node.end_mark.index - 1, rows, " " * (node.start_mark.column + 1))
    lines = text.split("\n")
    end, indent = (len(lines) - 1, "") if node is None else (node.end_mark.line, " " * node.start_mark.column)
    keeps_blanks = re.search(r"[|>]\d?\+", text)
    while (
        node is not None and not keeps_blanks and re.fullmatch(r"(#.*)?", lines[end - 1])
    ):  # they belong to what follows
        end -= 1
    added = [
        f"{indent}{' ' if index else '-'} {name if name.isidentifier() else _flow(name)}: {_flow(value)}"
        for row in rows
        for index, (name, value) in enumerate(row.items())
    ]
    return "\n".join([*lines[:end], *added, *lines[end:]])


def _table(text: str, rows: Sequence[Mapping[str, Any]], *, tabs: bool) -> str:
    is_known = Names(CASE_NAMES, {}).is_known
    separator = dialect_of(text, is_known, tabs_first=tabs)["delimiter"] if text.strip() else ",\t"[tabs]
    lines = text.split("\n")[:-1]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator)
    records = [(reader.line_num - 1, cells) for cells in reader if any(cells)]
    records = records[header_index([cells for _, cells in records[:30]], is_known) :]
    header = [cell.strip() for cell in records[0][1]] if records else []
    more = list({name: None for row in rows for name in row if loose(name) not in map(loose, header)})
    for index, (last_line, cells) in enumerate(records if more else ()):
        lines[last_line] += separator * (len(header) - len(cells)) + "".join(
            separator + name * (not index) for name in more
        )
    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    writer.writerows([] if records else [more])
    for row in map(Fields, rows):
        cells = [as_text(row.get(name, "")) if name else "" for name in (*header, *more)]
        for cell in filter(lambda cell: re.match(r"\s*[=+@-]", cell) and as_number(cell) is None, cells):
            raise ValueError(f"a spreadsheet would run {quote(cell, 40)} as a formula")
        writer.writerow(cells)
    return "".join(line + "\n" for line in lines) + output.getvalue()
