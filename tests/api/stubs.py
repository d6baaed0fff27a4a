"""Writes the stubs of the packages of built-in kinds: python -m tests.api.stubs

A kind's constructor is made from its fields at run time, so type checkers and editors cannot see it. Each
stub stands beside an `__init__.py` that only re-exports, and so hides no code from our own mypy run. It
declares every built-in kind anew on top of its public base class, and passes the other names through.
"""

import ast
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from nofluke import checks, gates, mutants, targets, variations
from nofluke.core.kinds import Kind

PACKAGES = (checks, gates, mutants, targets, variations)

PREAMBLE = """\
# Generated from the kinds' fields by `make generated` (python -m tests.api.stubs). Do not edit.

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, dataclass_transform

{imports}

__all__ = {names}

def _field(*, default: Any = ..., alias: str = ..., kw_only: bool = True) -> Any: ...

# A user's subclass would inherit the constructors below, which know nothing of the fields that it adds.
# This makes type checkers derive its constructor from the fields instead. Those are typed `… | Any`, so
# that they read as their parsed type and still take every spelling, such as "90%".
@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(_field,))
class _DerivesConstructors: ...

# jedi would derive the constructors below too, in place of reading them. It does not follow a quoted alias.
_Extensible: TypeAlias = "_DerivesConstructors"
"""
NAMES_IN_PREAMBLE = {"Any", "Callable", "Mapping", "Path", "Sequence"}


def stub_path(package: ModuleType) -> Path:
    return Path(package.__file__).with_suffix(".pyi")


def stub_text(package: ModuleType) -> str:
    exported = {name: getattr(package, name) for name in package.__all__}
    kinds = {name: value for name, value in exported.items() if is_kind(value)}
    imports = sorted(line for name, line in imports_of(package).items() if name in exported.keys() - kinds)
    if package is checks:
        imports.insert(0, "from nofluke import Case, Result, Trial")
    names = "".join(f'    "{name}",\n' for name in package.__all__)
    preamble = PREAMBLE.format(imports="\n".join(imports), names=f"[\n{names}]")
    bases = [value for value in exported.values() if isinstance(value, type) and not is_kind(value)]
    return "\n".join([preamble, *(class_text(name, kind, bases) for name, kind in kinds.items())])


def is_kind(value: object) -> bool:
    """Whether a suite can name this class, unlike a base class or a helper."""
    return isinstance(value, type) and issubclass(value, Kind) and bool(value.kind)


def imports_of(package: ModuleType) -> dict[str, str]:
    """For each name that the package's `__init__.py` passes on, a line that imports it alone."""
    lazy_paths = (path.split(":") for path in getattr(package, "_OTHER_NAMES", ()))
    lines = {name: f"from {module} import {name}" for module, name in lazy_paths}
    for statement in ast.parse(inspect.getsource(package)).body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                lines[alias.asname or alias.name] = f"from {statement.module} import {ast.unparse(alias)}"
    return lines


def class_text(name: str, kind: type[Kind], bases: list[type]) -> str:
    base = next(ancestor for ancestor in kind.__mro__ if ancestor in bases)
    lines = [*field_lines(kind), *constructor_lines(kind), *judge_lines(kind)]
    return f"class {name}({base.__name__}, _Extensible):\n" + "".join(f"    {line}\n" for line in lines)


def field_lines(kind: type[Kind]):
    for name, field in kind.model_fields.items():
        settings = []
        if not field.is_required():
            settings.append("default=...")
        if field.alias:
            settings.append(f'alias="{field.alias}"')
        if name == kind.value_field:
            settings.append("kw_only=False")
        value = "..." if settings == ["default=..."] else f"_field({', '.join(settings)})"
        members = dict.fromkeys([*union_members(field.annotation), "Any"])
        yield f"{name}: {' | '.join(members)} = {value}"


def constructor_lines(kind: type[Kind]):
    yield "def __init__("
    yield "    self,"
    is_past_star = False
    for parameter in inspect.signature(kind).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not is_past_star:
            yield "    *,"
            is_past_star = True
        yield f"    {parameter.name}: {type_text(parameter.annotation)}{default_text(parameter)},"
    yield ") -> None: ..."


def judge_lines(kind: type[Kind]):
    """`Check.judge` may or may not be async. A subclass that calls `super().judge` must know which."""
    if not issubclass(kind, checks.Check):
        return
    if inspect.iscoroutinefunction(kind.judge):
        yield "async def judge(self, case: Case, trial: Trial) -> Result: ..."
    elif type_text(get_type_hints(kind.judge)["return"], known={"Result"}) == "Result":
        yield "def judge(self, case: Case, trial: Trial) -> Result: ..."


def default_text(parameter: inspect.Parameter) -> str:
    default = parameter.default
    if default is parameter.empty:
        return ""
    is_accepted_none = default is None and {"None", "Any"} & set(union_members(parameter.annotation))
    is_plain = type(default) in (bool, int, float, str)
    return f" = {default!r}" if is_accepted_none or is_plain else " = ..."


def union_members(annotation: Any) -> list[str]:
    """The text of each alternative of a type, sorted so that every version of Python writes the same."""
    if hasattr(annotation, "__metadata__"):
        return union_members(annotation.__origin__)
    if get_origin(annotation) not in (Union, UnionType):
        return [type_text(annotation)]
    members = {text for member in get_args(annotation) for text in union_members(member)}
    return sorted(members, key=lambda text: (text == "None", "[" in text, text))


def type_text(annotation: Any, known: set[str] = NAMES_IN_PREAMBLE) -> str:
    """A type as source code. A class that the stub does not import is written as Any."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType) or hasattr(annotation, "__metadata__"):
        return " | ".join(union_members(annotation))
    if origin is Literal:
        return re.sub(r"^typing\.", "", repr(annotation))
    if origin is Callable:
        return "Callable[..., Any]"
    if annotation is ...:
        return "..."
    if annotation is type(None):
        return "None"
    named = origin or annotation
    if named.__module__ != "builtins" and named.__name__ not in known:
        return "Any"
    if not arguments:
        return named.__name__
    return f"{named.__name__}[{', '.join(map(type_text, arguments))}]"


if __name__ == "__main__":
    for package in PACKAGES:
        stub_path(package).write_text(stub_text(package))
