"""Learns the secrets that users' code loads by itself, from variables that it sets or a `.env` file."""

import os
from pathlib import Path
from typing import Any

from nofluke.capture.audit_events import listening
from nofluke.core.secrets import Secrets
from nofluke.core.workspace import Workspace

_LARGEST_ENV_FILE = 1 << 20


def is_env_file(name: str) -> bool:
    return name.startswith(".env") or name.endswith(".env")


def watch_for_secrets(workspace: Workspace) -> None:
    def start() -> None:
        workspace.cleanup.enter_context(listening(["os.putenv", "open"], _Listener(workspace.secrets)))

    workspace.shared(_Listener, start)


class _Listener:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._seen: set[object] = set()  # a world sets every variable again for each trial

    def __call__(self, event: str, args: tuple[Any, ...]) -> None:
        if args in self._seen or isinstance(args[0], int):
            return
        name = os.fsdecode(args[0])
        if event == "os.putenv":
            self._seen.add(args)
            self._secrets.add_found({name: os.fsdecode(args[1])})
        elif is_env_file(os.path.basename(name)):  # noqa: PTH119 - this runs for every file that is opened
            self._add_file(Path(name))
            self._seen.add(args)

    def _add_file(self, file: Path) -> None:
        """pydantic-settings reads such a file without setting any variable."""
        from dotenv import dotenv_values

        if file.is_file() and file.stat().st_size <= _LARGEST_ENV_FILE:  # a pipe can be read only once
            self._secrets.add_found(dotenv_values(file))
