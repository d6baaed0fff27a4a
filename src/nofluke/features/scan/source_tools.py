"""Finds an agent's tools in Python source, and whether each has a side effect."""

import ast
import re
from collections.abc import Iterator, Sequence

from nofluke.core.tool import reads_by_its_name
from nofluke.features.scan.part import Part, PartKind
from nofluke.features.scan.syntax import Function, ImportedNames, constant_of, dict_items, dotted_name

_TOOL_DECORATORS = re.compile(r"(^|\.)(tool|tool_plain|function_tool|beta_tool|guard)$")
_WRITING_CALLS = re.compile(
    r"\.(post|put|patch|delete|commit|write_text|write_bytes|unlink|send_?mail)$"
    r"|^(subprocess|shutil)\."
    r"|^os\.(remove|system)"
)
_WRITING_MODE = re.compile(r"[wax][bt+]*")


def tools_in(nodes: Sequence[ast.AST], imports: ImportedNames) -> Iterator[Part]:
    """A module's tools: functions with a tool's decorator, and tools that a JSON schema declares."""
    schema_lines = {
        name: node.lineno for node in nodes if isinstance(node, ast.Dict) and (name := _name_in_schema(node))
    }
    functions = [node for node in nodes if isinstance(node, Function)]
    for function in functions:
        if part := _function_as_tool(function, imports, has_schema=function.name in schema_lines):
            yield part
    # The code of these is elsewhere, so there is only the name to go by.
    for name in schema_lines.keys() - {function.name for function in functions}:
        yield Part(PartKind.TOOL, schema_lines[name], name, may_write=not reads_by_its_name(name))


def _name_in_schema(node: ast.Dict) -> str | None:
    """The tool's name, if this dict declares a tool in the way that a model's API takes it."""
    items = dict_items(node)
    if isinstance(function := items.get("function"), ast.Dict):  # OpenAI's chat API nests it
        items = dict_items(function)
    elif "parameters" not in items and "input_schema" not in items:
        return None
    name = constant_of(items.get("name"))
    return name if isinstance(name, str) else None


def _function_as_tool(function: Function, imports: ImportedNames, *, has_schema: bool) -> Part | None:
    decorators = [
        node for node in function.decorator_list if _TOOL_DECORATORS.search(imports.full_name(node))
    ]
    if not decorators and not has_schema:
        return None
    options = {
        keyword.arg: constant_of(keyword.value)
        for decorator in decorators
        if isinstance(decorator, ast.Call)
        for keyword in decorator.keywords
    }
    name = str(options.get("name") or function.name)
    if options.get("retrieves") is True:
        return Part(PartKind.RETRIEVAL, function.lineno, name)
    writing_call = _first_writing_call(function, imports)
    is_said_to_read = options.get("read_only", reads_by_its_name(name)) is True
    may_write = writing_call is not None or not is_said_to_read
    return Part(PartKind.TOOL, function.lineno, name, may_write, writing_call)


def _first_writing_call(function: Function, imports: ImportedNames) -> str | None:
    for statement in function.body:
        for node in ast.walk(statement):
            if not isinstance(node, ast.Call):
                continue
            name = imports.full_name(node.func)
            if _WRITING_CALLS.search(name) or _opens_to_write(node):
                return name
    return None


def _opens_to_write(call: ast.Call) -> bool:
    if not dotted_name(call.func).endswith("open"):
        return False
    # The mode is the second argument of `open`, and the first of `Path.open`.
    arguments = [constant_of(node) for node in (*call.args, *(keyword.value for keyword in call.keywords))]
    return any(isinstance(argument, str) and _WRITING_MODE.fullmatch(argument) for argument in arguments)
