"""The kinds of one family by name, where a built-in kind's module is imported when it is first looked up.

A suite uses a few of the built-in kinds, and importing them all would be felt at every start. So their
package only declares where each is defined. Asking for names imports nothing.
"""

import importlib
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any


class KindRegistry(MutableMapping[str, Any]):
    def __init__(self) -> None:
        self._kinds: dict[str, Any] = {}  # a class, or the name of the module that will register it

    def declare(self, paths: Mapping[str, str]) -> None:
        """Adds kinds that are not imported yet, each given as `module:class`."""
        for name, path in paths.items():
            self._kinds.setdefault(name, path.partition(":")[0])

    def __getitem__(self, name: str) -> Any:
        if isinstance(self._kinds[name], str):
            importlib.import_module(self._kinds[name])  # which puts the class in place of its name
        kind = self._kinds[name]
        if isinstance(kind, str):
            # The module is still being imported, and is asking whether its kind's name is taken.
            raise KeyError(name)
        return kind

    def __contains__(self, name: object) -> bool:
        return name in self._kinds

    def __setitem__(self, name: str, kind: Any) -> None:
        self._kinds[name] = kind

    def __delitem__(self, name: str) -> None:
        del self._kinds[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def with_all_imported(self) -> dict[str, Any]:
        """The classes by name. It is the registry's own dict, so that a program can take a kind out."""
        for module in [kind for kind in self._kinds.values() if isinstance(kind, str)]:
            importlib.import_module(module)
        return self._kinds

    def copy(self) -> dict[str, Any]:
        return dict(self)
