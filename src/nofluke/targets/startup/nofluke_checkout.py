"""Keeps the working tree's code and files from a Python process that runs another commit's target.

Such a process belongs to `baseline: {git: REF}`. An editable install or an absolute path could still lead it
to today's code, which would then be compared with itself. So an import from the working tree gets the
checkout's module, and reading a file of the working tree that differs from the commit's is an error.

`sitecustomize.py` loads this file. Like that one, it must not import nofluke.
"""

import errno
import filecmp
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_OUR_PACKAGE = Path(__file__).resolve().parents[2]


def redirect(working_tree: str, checkout: str) -> None:
    """From now on, this process takes the project's modules from the checkout."""
    redirection = _Redirection(Path(working_tree), Path(checkout))
    # An editable install may have added a folder of the working tree.
    sys.path[:] = [str(redirection.counterpart(entry) or entry) for entry in sys.path]
    sys.meta_path.insert(0, redirection)
    sys.addaudithook(redirection.refuse_todays_file)


class _Redirection:
    def __init__(self, working_tree: Path, checkout: Path) -> None:
        self._working_tree = working_tree
        self._checkout = checkout
        # The project may hold its own Python, and the temporary folder may lie in the working tree.
        pythons = [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]
        own_pythons = [python for python in pythons if working_tree in python.parents]
        self._not_todays = [checkout, _OUR_PACKAGE, *own_pythons]
        self._thread = threading.local()

    def counterpart(self, path: str) -> Path | None:
        """Where a project file of the working tree is in the checkout. None for any other path."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._working_tree) or any(map(real.is_relative_to, self._not_todays)):
            return None
        inside = real.relative_to(self._working_tree)
        return self._checkout / inside if _LIBRARY_FOLDERS.isdisjoint(inside.parts) else None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        """What the other finders find, moved to the checkout if it is in the working tree."""
        if name == _OUR_PACKAGE.name:  # a worker must run the run's nofluke, even if the project has a copy
            return importlib.machinery.PathFinder.find_spec(name, [str(_OUR_PACKAGE.parent)])
        # Only those after this one, since a finder that a library has put in front may ask all the others.
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in finders if hasattr(finder, "find_spec"))
        spec = next((spec for spec in specs if spec is not None), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        committed = self.counterpart(spec.origin)
        if committed is None:
            return spec
        # A module may have become a package since the commit, or the other way round.
        stem = committed.parent if committed.name == "__init__.py" else committed.with_suffix("")
        for file in (committed, stem / "__init__.py", Path(f"{stem}.py")):
            if file.is_file():
                return importlib.util.spec_from_file_location(name, file)
        raise ModuleNotFoundError(f"No module named {name!r}, which only the working tree has", name=name)

    def refuse_todays_file(self, event: str, args: tuple[Any, ...]) -> None:
        """An audit hook. It cannot give the code another file, but it can stop the read."""
        if event != "open" or getattr(self._thread, "is_comparing", False):
            return
        path, _mode, flags = args
        if isinstance(path, int) or flags & (os.O_WRONLY | os.O_RDWR):
            return
        path = os.fsdecode(path)
        committed = self.counterpart(path)
        if committed is None or not committed.is_file() or not Path(path).is_file():
            return
        if committed.suffix == ".pyc":  # the checkout's own cache, which no commit holds
            return
        self._thread.is_comparing = True  # comparing opens both files
        try:
            is_same = filecmp.cmp(path, committed, shallow=False)
        finally:
            self._thread.is_comparing = False
        if not is_same:
            message = "the baseline would read today's file. Name it relative to the code or the suite"
            raise PermissionError(errno.EACCES, message, path)
