"""Learns the secrets that users' code loads by itself, from variables that it sets or a `.env` file.

A run reads the environment for secrets when it starts. Code that calls `load_dotenv()` or asks a vault gets
its keys later, and they must be hidden from reports and from the store too.
"""

import os
from pathlib import Path
from typing import Any

from nofluke.capture.audit_events import listening
from nofluke.core.secrets import Secrets
from nofluke.core.workspace import Workspace

_LARGEST_ENV_FILE = 1 << 20  # bytes


def is_env_file(name: str) -> bool:
    """Whether a file's name is like `.env`, `.env.local` or `prod.env`."""
    return name.startswith(".env") or name.endswith(".env")


def watch_for_secrets(workspace: Workspace) -> None:
    """Adds such secrets to the workspace's from now until it closes. A second call does nothing."""

    def start() -> None:
        listener = _SecretsListener(workspace.secrets)
        workspace.cleanup.enter_context(listening(["os.putenv", "open"], listener))

    workspace.shared(_SecretsListener, start)


class _SecretsListener:
    """Handles the audit events `os.putenv(name, value)` and `open(path, mode, flags)`."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._handled: set[object] = set()  # a world sets every variable again for each trial

    def __call__(self, event: str, args: tuple[Any, ...]) -> None:
        if args in self._handled:
            return
        if event == "os.putenv":
            name, value = args
            self._handled.add(args)
            self._secrets.add_found({os.fsdecode(name): os.fsdecode(value)})
            return

        path = args[0]
        if isinstance(path, int):  # a file descriptor
            return
        path = os.fsdecode(path)
        if is_env_file(os.path.basename(path)):  # noqa: PTH119 - this runs for every file that is opened
            self._add_secrets_in(Path(path))
            self._handled.add(args)

    def _add_secrets_in(self, env_file: Path) -> None:
        """Reads the file itself, since pydantic-settings reads one without setting any variable."""
        from dotenv import dotenv_values

        # Only a regular file: a pipe can be read just once, and the user's code needs it.
        if env_file.is_file() and env_file.stat().st_size <= _LARGEST_ENV_FILE:
            self._secrets.add_found(dotenv_values(env_file))
