"""Small questions about Python syntax trees, which the searches for parts share."""

import ast
from collections.abc import Iterable

Function = ast.FunctionDef | ast.AsyncFunctionDef


class ImportedNames:
    """The names that a module took with `from … import`, so that a call can be known by its full name."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self._full_names = {
            alias.asname or alias.name: f"{node.module}.{alias.name}"
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }

    def full_name(self, node: ast.expr) -> str:
        """A name with its module: `litellm.completion`, after `from litellm import completion`."""
        first, dot, rest = dotted_name(node).partition(".")
        return self._full_names.get(first, first) + dot + rest


def dotted_name(node: ast.expr) -> str:
    """An expression's names without its calls and subscripts: `Client().chat[0]` gives `Client.chat`."""
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return dotted_name(node.func)
    if isinstance(node, ast.Subscript):
        return dotted_name(node.value)
    return node.id if isinstance(node, ast.Name) else ""


def constant_of(node: ast.expr | None) -> object:
    """The value of a literal such as a string or True, and None for any other expression."""
    return node.value if isinstance(node, ast.Constant) else None


def dict_items(node: ast.Dict) -> dict[object, ast.expr]:
    """The items of a dict display whose keys are literals."""
    pairs = zip(node.keys, node.values, strict=True)
    return {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
