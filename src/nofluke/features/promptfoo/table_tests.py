"""promptfoo's tests in a table, where columns that start with `__` hold assertions and options."""

import csv
import re
from collections.abc import Mapping
from typing import Any

from nofluke.features.promptfoo.conversion import FILE, is_code
from nofluke.features.promptfoo.judged_assertions import RUBRICS
from nofluke.features.promptfoo.text_assertions import SEARCHES

# promptfoo's other types. They are listed so that a cell which names one is not taken for a value to equal.
_OTHER_TYPES = """
equals starts-with is-json contains-json is-xml contains-xml is-sql contains-sql is-html contains-html
is-refusal similar cost latency python javascript ruby webhook levenshtein rouge-n bleu gleu meteor
perplexity perplexity-score classifier moderation answer-relevance context-recall context-relevance
context-faithfulness select-best word-count is-valid-openai-function-call is-valid-openai-tools-call
is-valid-function-call finish-reason
"""


_CELL = re.compile(
    r"(?P<negation>not-)?(?P<type>[a-z-]+)(?:\((?P<threshold>\d+(?:\.\d+)?)\))?(?::(?P<value>.*))?", re.DOTALL
)


_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}


def _assertion_in(cell: str) -> dict[str, Any]:
    """The assertion in a cell of the form `[not-]type[(threshold)]:value`. Any other is a value to equal."""
    if cell.startswith(FILE) and is_code(cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    parts = _CELL.fullmatch(cell)
    kind = _SHORT_NAMES.get(parts["type"], parts["type"]) if parts else ""
    is_known = kind.removeprefix("i") in SEARCHES or kind in RUBRICS or kind in _OTHER_TYPES.split()
    if not parts or not is_known:
        return {"type": "equals", "value": cell}
    value: Any = (parts["value"] or "").strip() or None
    if value and kind.endswith(("-all", "-any")):
        value = [part.strip() for part in next(csv.reader([value], skipinitialspace=True))]
    assertion = {"type": (parts["negation"] or "") + kind, "value": value}
    if parts["threshold"]:
        assertion["threshold"] = float(parts["threshold"])
    return assertion


def test_in_row(row: Mapping[str, str]) -> dict[str, Any]:
    """A table's row as the test that YAML would hold."""
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}}
    for name, cell in row.items():
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif name.startswith("__metadata:"):
            key = name.removeprefix("__metadata:")
            test["metadata"][key.removesuffix("[]")] = _items_in(cell) if key.endswith("[]") else cell
        elif not cell.strip():
            continue
        elif name.startswith("__expected"):
            test["assert"].append(_assertion_in(cell.strip()))
        else:
            test[name.removeprefix("__")] = cell
    return test


def _items_in(cell: str) -> list[str]:
    """The items of a cell, split on each comma that has no backslash before it."""
    return [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", cell)]
