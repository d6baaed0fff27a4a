"""Lets a package export names without importing their modules until a program asks for one."""

import pkgutil
import sys
from collections.abc import Callable, Iterable
from typing import Any


def lazy_names(package: str, paths: Iterable[str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package that exports these objects, each given as `module:name`.

    Example:
        __getattr__, __dir__ = lazy_names(__name__, ["nofluke.checks.cost:MaxCost"])
    """
    path_of = {path.partition(":")[2]: path for path in paths}
    namespace = vars(sys.modules[package])

    def get_attribute(name: str) -> Any:
        if name not in path_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = pkgutil.resolve_name(path_of[name])
        return namespace[name]

    def list_attributes() -> list[str]:
        return sorted({*namespace, *path_of})

    return get_attribute, list_attributes
