"""What the targets and checks of one run share."""

import os
import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from nofluke.core.errors import SuiteError
from nofluke.core.personal_data import PERSONAL
from nofluke.core.places import suggest
from nofluke.core.secrets import Secrets
from nofluke.core.user_code.calls import UserCalls

T = TypeVar("T")


class Workspace:
    def __init__(
        self, root: Path, *, announce: Callable[[str], None] = lambda _: None, share_loop: bool = True
    ) -> None:
        self.root = root.resolve()
        self.starting_folder = Path.cwd()  # users' code may change the current one
        self.started = time.time()
        self.announce = announce
        self.suite_file = ""  # its name; suites in one folder keep their labels apart by it
        self.timeout = 60.0  # the suite's, for one call
        self.has_own_redaction = False
        self.will_call = True  # False under `nofluke plan`, which needs no key
        self.secrets = Secrets()
        self.secrets.add_named(os.environ)
        self.user_calls = UserCalls(share_loop=share_loop)
        self.cleanup = AsyncExitStack()
        self.cleanup.callback(self._return_to_starting_folder)
        self.cleanup.callback(self.user_calls.close)
        self.warnings: list[str] = []
        self._shared: dict[Hashable, Any] = {}

    def _return_to_starting_folder(self) -> None:
        if self.starting_folder.is_dir():
            os.chdir(self.starting_folder)

    def warn(self, message: str) -> None:
        """Adds a warning to the run's report. A file can be read several times, so repeats are dropped."""
        if message not in self.warnings:
            self.warnings.append(message)

    def file(self, name: str) -> Path:
        """An existing file or folder, named relative to the suite."""
        path = self.root / Path(name).expanduser()
        if not path.exists():
            beside = [entry.name for entry in path.parent.glob("*") if not entry.name.startswith(".")]
            hint = suggest(path.name, beside)
            raise SuiteError(
                f'there is no file "{name}". '
                + (hint if hint.startswith("Did") else "Paths are relative to the suite file.")
            )
        return path

    def adopt(self, timeout: float, redaction: Mapping[str, str] | None) -> None:
        """A suite's settings."""
        self.timeout, self.has_own_redaction = timeout, redaction is not None
        self.secrets.redact(redaction or {})

    def redact_by_default(self) -> None:
        """Real users' text is coming."""
        if not self.has_own_redaction:
            self.secrets.redact(PERSONAL)

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """One of something for the whole run, made on first use."""
        if key not in self._shared:
            self._shared[key] = make()
        found: T = self._shared[key]
        return found


def shown(path: Path) -> str:
    """A path as the user would type it."""
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else str(path)
