"""What a front end asks of the engine."""

import os
from typing import Any

from nofluke.core.report import Report
from nofluke.core.suite import Suite
from nofluke.store.location import Location

PathLike = str | os.PathLike[str]


class Listener:
    """Hears what a job is doing. By default nobody listens."""

    def announce(self, message: str) -> None:
        """Something the user should know before it happens."""

    def progress(self, done: int, expected: int) -> None:
        """Called after every trial."""

    def interrupted(self, report: Report) -> None:
        """The run was cancelled, and this is what it had saved."""


def chosen_options(
    suite: Suite | PathLike | None, store: PathLike | None, choices: dict[str, Any]
) -> dict[str, Any]:
    """The flags that were given, as a run stores them."""
    paths = {
        "suite": None if isinstance(suite, Suite) else suite,
        "store": store and Location.of(os.fspath(store)).name,
    }
    given = {
        key: value
        for key, value in choices.items()
        if value is not None and value is not False and value != []
    }
    return {**given, **{key: str(path) for key, path in paths.items() if path is not None}}
