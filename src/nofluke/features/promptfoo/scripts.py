"""The file of JavaScript that a conversion writes: the helpers in `scripts.cjs.txt`, and the user's code.

No code stays in the suite, where `${…}` and `{{…}}` have meanings of their own. The suite names an export of
this file, as it names a function of the bridge. "An expression" here is the text of one in JavaScript.
"""

import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from nofluke.checks.javascript.node import Node
from nofluke.core.check_errors import CannotCheck
from nofluke.core.errors import SuiteError

SCRIPTS = "promptfoo_scripts.cjs"
_TIME_TO_COMPILE = 30.0  # seconds


class Expression(str):
    """JavaScript that is written out as it is, where any other text becomes a string."""

    __slots__ = ()


class Scripts:
    """The file's content so far. Call `close` when the conversion ends."""

    def __init__(self, folder: Path) -> None:
        self.targets: dict[str, dict[str, Any]] = {}  # what the helpers must know of each target, by its name
        self.has_users_code = False
        self.reads_context = False
        self.reads_prompt = False
        self._functions: dict[Expression, Expression] = {}  # their names, by their code
        self._exports: dict[Expression, str] = {}
        self._node: Node | None
        try:
            self._node = Node(folder)
        except SuiteError:
            self._node = None

    @property
    def has_node(self) -> bool:
        return self._node is not None

    @property
    def is_used(self) -> bool:
        return bool(self._exports)

    @property
    def has_target_transforms(self) -> bool:
        return any("transforms" in target for target in self.targets.values())

    def syntax_error(self, body: str, parameters: Sequence[str]) -> str | None:
        """What is wrong with a function's body, if Node is there to say. None of the code is run."""
        if self._node is None or _function(body, parameters) in self._functions:
            return None
        try:
            self._node.ask({"action": "compile", "body": body, "parameters": parameters}, _TIME_TO_COMPILE)
        except CannotCheck as error:
            return str(error)
        return None

    def inline(self, body: str, parameters: Sequence[str]) -> Expression:
        """Adds a function with this body, and gives its name."""
        self.has_users_code = True
        self.reads_context |= mentions(body, "context", "arguments")
        self.reads_prompt |= mentions(body, "prompt")
        name = Expression(f"script_{len(self._functions) + 1}")
        return self._functions.setdefault(_function(body, parameters), name)

    def in_file(self, file: str, name: str | None, source: str) -> Expression:
        """The expression for a function in one of the user's files."""
        self.has_users_code = True
        self.reads_context = True
        self.reads_prompt |= mentions(source, "prompt")
        # A check's fingerprint follows the paths that start with a dot.
        path = file if Path(file).is_absolute() or file.startswith(("./", "../")) else f"./{file}"
        return call("fromFile", path, name) if name else call("fromFile", path)

    def export(self, kind: str, expression: Expression) -> str:
        """Adds an export, and gives the suite's reference to it."""
        name = self._exports.setdefault(expression, f"{kind}_{len(self._exports) + 1}")
        return f"{SCRIPTS}:{name}"

    def text(self) -> str:
        helpers = (files("nofluke.features.promptfoo") / "scripts.cjs.txt").read_text("utf-8")
        functions = [f"const {name} = {code};" for code, name in self._functions.items()]
        rows = [f"  {_written(name)}: {_written(target)},\n" for name, target in self.targets.items()]
        table = f"// By their names in nofluke.yaml.\nconst TARGETS = {{\n{''.join(rows)}}};"
        exports = [f"exports.{name} = {expression};" for expression, name in self._exports.items()]
        return "\n\n".join([helpers.rstrip(), *functions, table, "\n".join(exports)]) + "\n"

    def close(self) -> None:
        if self._node:
            self._node.close()


def mentions(code: str, *names: str) -> bool:
    """Whether the code has one of these words, and so may read what it names."""
    return bool(re.search(rf"\b(?:{'|'.join(names)})\b", code))


def call(function: str, *arguments: Any) -> Expression:
    """The expression that calls one of the helpers."""
    return Expression(f"{function}({', '.join(map(_written, arguments))})")


def _function(body: str, parameters: Sequence[str]) -> Expression:
    # The body is not indented, since that would change a string which spans lines.
    return Expression(f"function ({', '.join(parameters)}) {{\n{body}\n}}")


def _written(value: Any) -> str:
    if isinstance(value, Expression):
        return value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_written(str(key))}: {_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
