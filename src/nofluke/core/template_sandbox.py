"""Jinja, set up so that a name in a template means a field, and only data turns into text.

Jinja reads `order.items` as the method of a dict, and `{{ range }}` as its own function, even where the case
has such a field. Here a name means a method or a function only where it is called: `order.items()`.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from jinja2 import StrictUndefined, Undefined, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from nofluke.core.cells import CellList, PythonCell, cell_data_or_text
from nofluke.core.values import as_text, parse_json

_FUNCTION = "_function_"  # put before the names of Jinja's own functions, so that they hide no field
_TEXT_FILTERS = {
    *("capitalize", "center", "e", "escape", "forceescape", "format", "indent", "lower", "pprint"),
    *("replace", "safe", "string", "striptags", "title", "trim", "truncate", "upper", "wordwrap"),
}


class NotData(Exception):
    """A template gave a Python object where text or JSON data is needed."""


def _only_data(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Undefined):
        str(value)  # raises, naming what is undefined
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _only_data(item)
        return value
    kind: Any = type(value)
    has_own_text = kind.__str__ is not object.__str__  # as a date or a Decimal has
    if has_own_text and not callable(value) and not isinstance(value, bytes):
        return value
    advice = "Add `| list` or `| join`" if isinstance(value, Iterable) else "Name one of its fields"
    raise NotData(f"it gives a Python {kind.__name__}, which is not text or data. {advice}")


def _from_json(text: Any) -> Any:
    if isinstance(text, CellList):
        return list(text)
    return text.data() if isinstance(text, PythonCell) else parse_json(text)


def _dict_in_cell(value: Any) -> Any:
    """The dict that a table's cell spells, and any other value as it is."""
    data = cell_data_or_text(value)
    return data if isinstance(data, dict) else value


def _filtered(node: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


class Sandbox(ImmutableSandboxedEnvironment):
    """Compiles templates. Each value that is put inside other text goes through `escape`."""

    def __init__(self, escape: Callable[[str], str] | None) -> None:
        def finalize(value: Any) -> str:
            text = str(value) if isinstance(value, CellList) else as_text(_only_data(value))
            return escape(text) if escape else text

        super().__init__(
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            finalize=finalize,
            comment_start_string="\x00#",  # prompts hold "{#" more often than they need comments
        )
        self.globals = {_FUNCTION + name: function for name, function in self.globals.items()}
        self.filters.update(fromjson=_from_json, _method=self._method, _only_data=_only_data)
        self.policies["json.dumps_kwargs"] = {"ensure_ascii": False}

    def compile_text(self, source: str) -> tuple[set[str], Callable[[dict[str, Any]], Any]]:
        """The fields that a template reads, and a function from their values to its text."""
        tree = self._tree(source)
        return meta.find_undeclared_variables(tree), self.from_string(tree).render

    def compile_value(self, expression: str) -> tuple[set[str], Callable[[dict[str, Any]], Any]]:
        """The same for one expression, whose value keeps its type."""
        tree = self._tree(f"{{% set nofluke_value = {expression} %}}")
        names, template = meta.find_undeclared_variables(tree), self.from_string(tree)
        return names, lambda values: _only_data(vars(template.make_module(values))["nofluke_value"])

    def getattr(self, obj: Any, attribute: str) -> Any:
        obj = _dict_in_cell(obj)
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return self._unless_a_method(super().getattr(obj, attribute), attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, str):
            obj = _dict_in_cell(obj)
        return self._unless_a_method(super().getitem(obj, argument), argument)

    def _method(self, obj: Any, name: str) -> Any:
        return super().getattr(obj if hasattr(obj, name) else _dict_in_cell(obj), name)

    def _unless_a_method(self, found: Any, name: Any) -> Any:
        if isinstance(found, Undefined) or not callable(found):
            return found
        return self.undefined(f'there is no field "{name}". To call the method, write {name}()')

    def _tree(self, source: str) -> nodes.Template:
        """The parsed template, with its calls marked, and a guard wherever a value is made into text."""
        tree = self.parse(source)
        macros = {macro.name for macro in tree.find_all(nodes.Macro)}
        functions = {name.removeprefix(_FUNCTION) for name in self.globals} - macros
        for call in list(tree.find_all(nodes.Call)):
            called = call.node
            if isinstance(called, nodes.Getattr):
                call.node = _filtered(called.node, "_method", nodes.Const(called.attr))
                if called.attr == "format":
                    call.args = [_filtered(argument, "_only_data") for argument in call.args]
            elif isinstance(called, nodes.Name) and called.name in functions:
                called.name = _FUNCTION + called.name
        for joined in list(tree.find_all(nodes.Concat)):
            joined.nodes = [_filtered(part, "_only_data") for part in joined.nodes]
        for formatted in list(tree.find_all(nodes.Mod)):
            formatted.right = _filtered(formatted.right, "_only_data")
        for applied in list(tree.find_all(nodes.Filter)):
            if applied.name in _TEXT_FILTERS and applied.node is not None:
                applied.node = _filtered(applied.node, "_only_data")
                applied.args = [_filtered(argument, "_only_data") for argument in applied.args]
        tree.set_environment(self)
        return tree
