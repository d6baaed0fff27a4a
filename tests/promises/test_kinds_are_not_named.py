"""No code outside targets/, checks/ and gates/ knows a built-in kind by its name or its class.

Otherwise a plugin's kind could never be treated as a built-in one is. If this fails, let the kind declare the
property that you want (for a check, in `CheckTraits`), and ask for that. Code that writes a suite may still
name the kinds that it writes.
"""

import ast
import re

import pytest

from nofluke.checks import Check
from nofluke.gates import Gate
from nofluke.targets import Target
from tests.support import REPOSITORY

SOURCE = REPOSITORY / "src/nofluke"
# The converter from promptfoo reads that tool's kinds, some of which are named as ours are, and writes ours.
EXEMPT_FOLDERS = ("targets/", "checks/", "gates/", "features/promptfoo/")

BUILT_IN = [
    kind
    for family in (Target, Check, Gate)
    for kind in family.kinds().values()
    if kind.__module__.startswith("nofluke.")
]
NAMES = {kind.kind for kind in BUILT_IN}
CLASSES = {kind.__name__ for kind in BUILT_IN} | {"Score", "Composite", "JudgeCheck"}

# Variables whose `.kind` means something else, such as what a scan found in a source file.
OTHER_OWNERS = {"part", "finding", "span"}
# Constants that list ordinary words which happen to be the names of kinds.
OTHER_LISTS = {"_ORDINARY_FIELD_NAMES"}


def kind_names_in(node, constants):
    """The names of kinds that an expression is, or holds as items or keys."""
    if isinstance(node, ast.Name) and node.id in constants:
        node = constants[node.id]
    items = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [node])
    return [item.value for item in items if isinstance(item, ast.Constant) and item.value in NAMES]


def is_a_kind(node):
    if isinstance(node, ast.Attribute):
        return node.attr == "kind" and getattr(node.value, "id", "") not in OTHER_OWNERS
    return isinstance(node, ast.Name) and node.id in ("kind", "kinds")


def operands_of(node):
    """The expressions that a comparison, a look-up or a `match` holds against each other."""
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.Subscript):
        return [node.value, node.slice]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return [node.func.value, *node.args[:1]]
    if isinstance(node, ast.Match):
        patterns = [part for case in node.cases for part in ast.walk(case.pattern)]
        return [node.subject, *(part.value for part in patterns if isinstance(part, ast.MatchValue))]
    return []


def asks_for_a_class(node):
    if not isinstance(node, ast.Call) or getattr(node.func, "id", "") not in ("isinstance", "issubclass"):
        return False
    return any(getattr(part, "id", "") in CLASSES for part in ast.walk(node.args[1]))


def lines_that_name_a_kind(source):
    tree = ast.parse(source)
    constants = {
        statement.targets[0].id: statement.value
        for statement in tree.body
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    }
    lines = set()
    for name, value in constants.items():
        is_a_list_of_kinds = len(kind_names_in(value, {})) == len(getattr(value, "elts", ())) > 1
        if is_a_list_of_kinds and name not in OTHER_LISTS:
            lines.add(value.lineno)
    for node in ast.walk(tree):
        operands = operands_of(node)
        compares = any(map(is_a_kind, operands)) and any(kind_names_in(side, constants) for side in operands)
        if compares or asks_for_a_class(node):
            lines.add(node.lineno)
    return sorted(lines)


def test_no_code_outside_the_kinds_asks_for_one():
    # Parsing is the slow part, and most files mention no kind at all.
    mentions_a_kind = re.compile(rf'"(?:{"|".join(NAMES)})"|import .*\b(?:{"|".join(CLASSES)})\b')
    places = []
    for file in sorted(SOURCE.rglob("*.py")):
        path = file.relative_to(SOURCE).as_posix()
        source = file.read_text(encoding="utf-8")
        if not path.startswith(EXEMPT_FOLDERS) and mentions_a_kind.search(source):
            places += [f"{path}:{line}" for line in lines_that_name_a_kind(source)]
    assert places == []


@pytest.mark.parametrize(
    "source",
    [
        'check.kind == "route"',
        'target.kind in ("model", "http")',
        'not kinds.isdisjoint({"python", "similar"})',
        'READS = {"max_mean_cost": 1}; READS.get(gate.kind)',
        'JUDGED = {"rubric", "prefers"}',
        'match gate.kind:\n    case "max_drop": pass',
        "isinstance(check, Contains | NoLeak)",
    ],
)
def test_the_scan_knows_each_way_to_ask(source):
    assert lines_that_name_a_kind(source) == [1]


def test_the_scan_lets_a_kind_be_written():
    assert lines_that_name_a_kind('checks.append({"contains": text}); kind = Check.kinds()[check.kind]') == []
