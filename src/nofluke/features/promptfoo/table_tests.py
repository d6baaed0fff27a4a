import csv
import re
from collections.abc import Mapping
from typing import Any

from nofluke.features.promptfoo.assertions import (
    _RUBRICS,
    _SEARCHES,
)
from nofluke.features.promptfoo.conversion import FILE, is_code

_OTHERS = """
equals starts-with is-json contains-json is-xml contains-xml is-sql contains-sql is-html contains-html
is-refusal similar cost latency python javascript ruby webhook levenshtein rouge-n bleu gleu meteor
perplexity perplexity-score classifier moderation answer-relevance context-recall context-relevance
context-faithfulness select-best word-count is-valid-openai-function-call is-valid-openai-tools-call
is-valid-function-call finish-reason
"""


_CELL = re.compile(r"(not-)?([a-z-]+)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)


_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}


def assertion_in(cell: str) -> dict[str, Any]:
    """From a table's `[not-]type[(threshold)]:value`. Anything else is a value to equal."""
    if cell.startswith(FILE) and is_code(cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    found = _CELL.fullmatch(cell)
    kind = _SHORT_NAMES.get(found[2], found[2]) if found else ""
    if not found or not (kind.removeprefix("i") in _SEARCHES or kind in (*_RUBRICS, *_OTHERS.split())):
        return {"type": "equals", "value": cell}
    value: Any = (found[4] or "").strip() or None
    if value and kind.endswith(("-all", "-any")):
        value = [part.strip() for part in next(csv.reader([value], skipinitialspace=True))]
    return {
        "type": (found[1] or "") + kind,
        "value": value,
        **({"threshold": float(found[3])} if found[3] else {}),
    }


def _from_cells(row: Mapping[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}}
    for name, cell in row.items():
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif name.startswith("__expected"):
            test["assert"] += [assertion_in(cell.strip())] if cell.strip() else []
        elif name.startswith("__metadata:"):
            items = [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", cell)]
            test["metadata"][name.partition(":")[2].removesuffix("[]")] = (
                items if name.endswith("[]") else cell
            )
        elif cell.strip():
            test[name.removeprefix("__")] = cell
    return test
